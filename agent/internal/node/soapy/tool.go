// Package soapy finds and probes a node's radios with SoapySDR's command, SoapySDRUtil.
//
// SoapySDR has no lock between processes. A probe opens its radio, and many drivers open all
// their radios just to list them. So the Watcher decides when the command may run at all.
package soapy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

const (
	program     = "SoapySDRUtil"
	findTimeout = 10 * time.Second
	// probeTimeout allows for a radio whose firmware is loaded when it is first opened.
	probeTimeout = time.Minute
)

var errNotInstalled = errors.New(program + " is on neither the node's PATH nor the agent's (Debian has it in soapysdr-tools)")

// tool runs SoapySDRUtil as the components' user, so that it sees the radios that they can open.
type tool struct {
	account process.Account
	env     map[string]string
}

// newTool adds to a node's env the agent's own PATH and settings for SoapySDR.
func newTool(account process.Account, nodeEnv map[string]string) tool {
	env := map[string]string{"HOME": "/"} // UHD needs one.
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "SOAPY_SDR_") {
			env[name] = value
		}
	}
	env = api.MergeEnv(env, nodeEnv)
	env["PATH"] = strings.Trim(nodeEnv["PATH"]+":"+os.Getenv("PATH"), ":")
	return tool{account, env}
}

func (t tool) run(ctx context.Context, timeout time.Duration, option string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not end within %s", timeout))
	defer cancel()
	output, err := process.RunTool(ctx, t.account, []string{program, option}, t.env)
	switch {
	case errors.Is(err, process.ErrNotOnPath):
		return "", errNotInstalled
	case err != nil:
		return "", fmt.Errorf("%s %s failed: %w", program, option, err)
	}
	return output, nil
}

// find lists the radios that args match, or all if args is empty.
func (t tool) find(ctx context.Context, args string) ([]api.AttachedRadio, error) {
	output, err := t.run(ctx, findTimeout, strings.TrimSuffix("--find="+args, "="))
	if process.ExitedWith(err, 1) { // That is how it says that there is none.
		return nil, nil
	}
	return parseFind(output), err
}

// drivers lists those that are installed. It opens no radio.
func (t tool) drivers(ctx context.Context) ([]string, error) {
	output, err := t.run(ctx, findTimeout, "--info")
	return parseDrivers(output), err
}

// probe opens a radio, and returns its tuners.
func (t tool) probe(ctx context.Context, args string) (map[string]api.Tuner, error) {
	output, err := t.run(ctx, probeTimeout, "--probe="+args)
	if err != nil {
		return nil, err
	}
	return parseProbe(output)
}
