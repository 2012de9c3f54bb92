package main

import (
	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/client"
)

func forgetCommand() *cobra.Command {
	return calling(&cobra.Command{
		Use:   "forget NAME",
		Short: "Free the name of an agent that is gone for good",
		Long: `forget withdraws an agent's key, so that a rebuilt or replaced machine can join
under its name. The next apply starts the components there, so be sure that the
old machine runs nothing.`,
		Args: cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, c *client.Client, args []string) error {
		return c.Forget(cmd.Context(), args[0])
	})
}

func endUnmanagedCommand() *cobra.Command {
	return calling(&cobra.Command{
		Use:   "end-unmanaged WAVEFORM",
		Short: "End the components of that name that the domain has no record of",
		Long: `Components that the domain has lost, as after an older copy of its store was put
back, keep running and block changes to their waveform. status lists them.`,
		Args: cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, c *client.Client, args []string) error {
		return c.EndUnmanaged(cmd.Context(), args[0])
	})
}
