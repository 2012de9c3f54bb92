package main

import (
	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/attach"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func attachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach",
		Short: "Serve the domain to REDHAWK's Python tools on this machine",
		Long: `While it runs, redhawk.attach() finds the domain, under any name. A script reads
properties and connects its own sinks with a planner's token, and with an
operator's also sets properties, starts and stops. It cannot create or release
anything. Only the processes of the user who runs it are served.`,
		Args: cobra.NoArgs,
	}
	listen := cmd.Flags().String("listen", "127.0.0.1:2809", "the loopback `ADDRESS:PORT` of the naming service; port 0 is any that is free")
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		warn := func(message string) { cmd.PrintErrln("rh-agent:", api.Printable(message)) }
		listener, err := attach.Listen(*listen, warn)
		if err != nil {
			return err
		}
		ready := func() error {
			location := listener.Addr().String()
			return out.say(map[string]string{"location": location}, "Serving until Ctrl-C. In Python: redhawk.attach(location=%q)", location)
		}
		return attach.Serve(cmd.Context(), listener, c, ready, warn)
	})
}
