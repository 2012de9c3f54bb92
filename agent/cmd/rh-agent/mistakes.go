package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// explainMisuse has every mistake in a command line end with the right form.
func explainMisuse(root *cobra.Command) {
	root.SetFlagErrorFunc(misuse)
	for _, cmd := range root.Commands() {
		explainMisuse(cmd)
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if err := check(cmd, args); err != nil {
					return misuse(cmd, wrongArguments(cmd, args))
				}
				return misuse(cmd, cmd.ValidateRequiredFlags())
			}
		}
	}
}

func wrongArguments(cmd *cobra.Command, args []string) error {
	switch {
	case cmd.ValidArgs != nil:
		return fmt.Errorf("%s takes one of: %s", cmd.Name(), strings.Join(cmd.ValidArgs, ", "))
	case len(args) == 0:
		return fmt.Errorf("%s needs an argument", cmd.Name())
	}
	return fmt.Errorf("wrong number of arguments for %s: %q", cmd.Name(), args)
}

func misuse(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nUsage: %s\nRun '%s --help' for more.", err, cmd.UseLine(), cmd.CommandPath()) //nolint:revive // shown as it is
}

// withAdvice adds what the domain cannot know: how to go on from the command line.
func withAdvice(err error) error {
	var advice string
	switch {
	case api.HasCode(err, api.CodeNotFound):
		advice = "Run 'rh-agent status' to see what there is."
	case api.HasCode(err, api.CodeForbidden):
		advice = "Give another token with --token-file or RH_TOKEN_FILE."
	case errors.Is(err, client.ErrUnreachable):
		advice = "To call another agent, use --endpoint or RH_ENDPOINT."
	case errors.Is(err, fs.ErrPermission):
		advice = "Run this as a user who has access to it."
	default:
		return err
	}
	return fmt.Errorf("%w\n%s", err, advice)
}
