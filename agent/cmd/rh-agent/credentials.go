package main

import (
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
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

func rotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate ROLE",
		Short: "Replace a token, and print the new one",
		Long:  "The old token stops working at once. The agents that hold the domain write the new one into their data directories.",
		Args:  cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	for _, role := range token.Roles {
		cmd.ValidArgs = append(cmd.ValidArgs, string(role))
	}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		next, err := c.Rotate(cmd.Context(), token.Role(args[0]))
		if err != nil {
			return err
		}
		return out.say(map[string]string{"role": args[0], "token": next.Text()}, "%s", next.Text())
	})
}
