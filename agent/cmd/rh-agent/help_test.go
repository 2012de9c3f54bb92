package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryCommandHasAGroupExamplesAndJSON(t *testing.T) {
	for _, cmd := range rootCommand().Commands() {
		if cmd.Name() == "completion" {
			continue
		}
		if cmd.Name() != "version" {
			assert.NotEmpty(t, cmd.GroupID, cmd.Name())
			assert.Contains(t, cmd.Example, cmd.CommandPath())
		}
		if cmd.Name() != "serve" && cmd.Name() != "token" {
			assert.NotNil(t, cmd.Flag("json"), cmd.Name())
		}
	}
}

func TestMistakesSayWhatToDoNext(t *testing.T) {
	t.Setenv("SDRROOT", "")
	for line, want := range map[string]string{
		"stats":                               "Did you mean this?\n\tstart\n\tstatus",
		"status --jsno":                       "Run 'rh-agent status --help'",
		"status a b":                          "Usage: rh-agent status",
		"completion csh":                      "one of: bash, fish, powershell, zsh",
		"logs":                                "Usage: rh-agent logs WAVEFORM [COMPONENT]",
		"token":                               "one of: create, list, revoke",
		"token delete x":                      "one of: create, list, revoke",
		"token create x":                      "Usage: rh-agent token create NAME --role ROLE",
		"token create x --ttl soon":           "as in 90m, 12h or 30d",
		"rotate admin":                        "one of: operator, planner, viewer, join",
		"serve":                               "Usage: rh-agent serve --data-dir DIR",
		"serve --data-dir x --log-format xml": "text or json",
		"inspect a b":                         "go with --hcl",
		"inspect a --hcl --json":              "either --hcl or --json",
		"inspect /waveforms/none.sad.xml":     "set --sdrroot",
	} {
		root := rootCommand()
		root.SetOut(io.Discard)
		root.SetArgs(strings.Fields(line))
		assert.ErrorContains(t, root.Execute(), want, line)
	}
}
