package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func restartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restart WAVEFORM [COMPONENT]",
		Short: "Start a waveform's components afresh, or one component, or one replica",
		Long: `restart goes in the batches and the start order of an update, and waits until all
is up. It stops at the first batch that does not come up, and then fails with the
cause. A job that has finished or failed runs again, even with restart = "never".
Nothing changes for Terraform.`,
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completing(waveformNames, componentsAndReplicas),
	}
	return restarting(cmd, api.Restart{}, "Restarted")
}

const switchHelp = `A REDHAWK component gets a call, and keeps its process and its connections. A plain
program is ended or launched. Until the next apply, which undoes it, a component
stays as it was put, also through crashes and restarts, and the plan shows that.`

func startCommand() *cobra.Command {
	return restarting(switchCommand("start", "Start one component"), api.Restart{Started: new(true)}, "Started")
}

func stopCommand() *cobra.Command {
	return restarting(switchCommand("stop", "Stop one component until the next apply"), api.Restart{Started: new(false)}, "Stopped")
}

func switchCommand(name, short string) *cobra.Command {
	return &cobra.Command{
		Use: name + " WAVEFORM COMPONENT", Short: short, Long: switchHelp,
		Args: cobra.ExactArgs(2), ValidArgsFunction: completing(waveformNames, componentsAndReplicas),
	}
}

// restarting completes a command that sends a request and follows its roll-out. done is as in "Restarted".
func restarting(cmd *cobra.Command, request api.Restart, done string) *cobra.Command {
	cmd.Flags().DurationVar(&request.Timeout, "timeout", 5*time.Minute, "how long it may take, with all waiting")
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		if request.Timeout <= 0 || request.Timeout > api.MaxDuration {
			return misuse(cmd, fmt.Errorf("--timeout must be above zero and at most 24h, and %s is not", request.Timeout))
		}
		request.Waveform = args[0]
		if len(args) == 2 {
			request.Component = args[1]
		}
		// An unset shell variable must not turn the restart of one component into that of all.
		if slices.Contains(args, "") {
			return misuse(cmd, errors.New("a name is empty"))
		}
		told, began := "", time.Now()
		operation, err := c.Restart(cmd.Context(), request, func(waiting string) {
			// A restart that is through in a moment needs no commentary.
			if waiting != told && !*out.json && time.Since(began) > time.Second {
				cmd.PrintErrln(api.Printable("Waiting for " + waiting + "."))
				told = waiting
			}
		})
		for _, w := range operation.Warnings {
			cmd.PrintErrln(api.Printable("Warning: " + w.Summary + ". " + w.Message))
		}
		if err != nil {
			return err
		}
		if operation.Failure != nil {
			return errors.New(operation.Failure.Message)
		}
		name := strings.Join(args, "/")
		return out.say(map[string]string{strings.ToLower(done): name}, "%s %s.", done, name)
	})
}

// componentsAndReplicas offers a component with replicas both as a whole and one by one.
func componentsAndReplicas(status api.Status, args []string) []string {
	names := componentNames(status, args)
	for _, part := range names {
		names = append(names, api.ComponentName(part))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
