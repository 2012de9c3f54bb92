package main

import (
	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/client"
)

func forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget NAME",
		Short: "Lock an agent out, and free its name",
		Long: `forget withdraws an agent's certificate, so that a rebuilt or replaced machine can
join under its name. The next apply starts its components there or elsewhere, so
be sure that the old machine runs nothing. If that had the join token, rotate it.`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: completing(nodeNames),
	}
	out, force := withJSON(cmd), cmd.Flags().Bool("force", false, "even if it is connected")
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		if err := c.Forget(cmd.Context(), args[0], *force); err != nil {
			return err
		}
		return out.say(map[string]string{"forgotten": args[0]}, "%s is forgotten.", args[0])
	})
}

func endUnmanagedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "end-unmanaged WAVEFORM",
		Short: "End the components of that name that the domain has no record of",
		Long: `Components that the domain has lost, as after a restore of an older backup, keep
running, and status lists them. To keep them, import the waveform by its name.`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: completing(unmanagedNames),
	}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		if err := c.EndUnmanaged(cmd.Context(), args[0]); err != nil {
			return err
		}
		return out.say(map[string]string{"ended": args[0]}, "The unmanaged components of %s have ended.", args[0])
	})
}
