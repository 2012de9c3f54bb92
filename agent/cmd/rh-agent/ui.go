package main

import (
	"os"

	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/ui"
	"terraform-provider-rh/internal/client"
)

func uiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ui", Short: "Show the domain live in a browser, read-only", Args: cobra.NoArgs}
	listen := cmd.Flags().String("listen", "127.0.0.1:0", "the loopback `HOST:PORT` to serve the page on; port 0 is any that is free")
	open := cmd.Flags().Bool("open", true, "start $BROWSER or xdg-open where there is a desktop; with --open=false, only print the address")
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		server, err := ui.Listen(*listen)
		if err != nil {
			return err
		}
		if err := out.say(map[string]string{"url": server.URL()}, "%s", server.URL()); err != nil {
			return err
		}
		cmd.PrintErrln("rh-agent: serving the page until Ctrl-C. Keep its address to yourself: it reads with your token")
		if *open && ui.HasBrowser() {
			if file, err := ui.OpenBrowser(server.URL()); err != nil {
				cmd.PrintErrf("rh-agent: cannot start a browser: %v. Open the address yourself\n", err)
			} else {
				defer os.Remove(file)
			}
		}
		return server.Serve(cmd.Context(), c)
	})
}
