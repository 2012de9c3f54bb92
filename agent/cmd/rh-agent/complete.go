package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// completionWait is as long as a person waits at a tab.
const completionWait = 2 * time.Second

// completing offers, for each argument in turn, names that the domain has.
func completing(lists ...func(api.Status, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		c, err := client.FromSettings(client.Settings{Endpoint: cmd.Flag("endpoint").Value.String(), TokenFile: cmd.Flag("token-file").Value.String()})
		if err != nil || len(args) >= len(lists) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionWait)
		defer cancel()
		status, _ := c.Status(ctx)
		return lists[len(args)](status, args), cobra.ShellCompDirectiveNoFileComp
	}
}

// completingFlag is completing for the value of a flag.
func completingFlag(list func(api.Status, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completing(func(status api.Status, _ []string) []string { return list(status, args) })(cmd, nil, typed)
	}
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

func oneOf(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// addCompletionCommand adds cobra's, which by itself takes an unknown shell for a call for help.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, err := root.Find([]string{"completion"})
	cobra.CheckErr(err)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	for _, shell := range cmd.Commands() {
		cmd.ValidArgs = append(cmd.ValidArgs, shell.Name())
	}
}

// completeNoFiles keeps the shell from offering files where none is wanted.
func completeNoFiles(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !strings.Contains(cmd.Use, "FILE") {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
}

func unmanagedNames(status api.Status, _ []string) (names []string) {
	for _, n := range status.Nodes {
		for _, c := range n.Unmanaged {
			names = append(names, c.Waveform)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func nodeNames(status api.Status, _ []string) (names []string) {
	for _, n := range status.Nodes {
		names = append(names, n.Name)
	}
	return names
}

func waveformNames(status api.Status, _ []string) (names []string) {
	for _, w := range status.Waveforms {
		names = append(names, w.Name)
	}
	return names
}

func componentNames(status api.Status, args []string) (names []string) {
	for _, w := range status.Waveforms {
		for _, c := range w.Components {
			if len(args) == 0 || w.Name == args[0] {
				names = append(names, c.Name)
			}
		}
	}
	return names
}
