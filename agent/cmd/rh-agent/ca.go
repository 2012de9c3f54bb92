package main

import (
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/client"
)

func caCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ca",
		Short: "Print the domain's CA certificate, for Prometheus or curl",
		Long:  "It is no secret. Whichever agent they call, they must expect the server name " + client.DomainName + ".",
		Args:  cobra.NoArgs,
	}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		authority, err := c.Authority(cmd.Context())
		if err != nil {
			return err
		}
		return out.say(authority, "%s", strings.TrimSpace(authority.Certificate))
	})
}
