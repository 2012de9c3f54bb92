package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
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
	cmd.AddCommand(caRotateCommand(), caRetireCommand())
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		authority, err := c.Authority(cmd.Context())
		if err != nil {
			return err
		}
		tellOfReplacement(cmd, authority)
		return out.say(authority, "%s", strings.TrimSpace(authority.Certificate))
	})
}

func caRotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Replace the CA, and print the new operator token",
		Long: `Replace the CA, and print the new operator token. No component restarts.

Nodes get new certificates by themselves, also those that are off now. The agents that hold the
domain write four new built-in tokens. All earlier tokens work until the grace period ends, so
create the named ones again by then.`,
		Args: cobra.NoArgs,
	}
	grace := period(7 * day)
	cmd.Flags().Var(&grace, "grace", "how long the old CA's tokens keep working, as in 12h or 30d; 0 ends them at once")
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		authority, operator, err := c.ReplaceAuthority(cmd.Context(), time.Duration(grace))
		if err != nil {
			return err
		}
		cmd.PrintErrln("The CA was replaced. Create the named tokens again, and make a new backup. rh-agent ca tells which nodes have yet to follow.")
		authority.NodesOnFormerCA = nil // None has had the time.
		tellOfReplacement(cmd, authority)
		return out.say(struct {
			api.Authority
			Token string `json:"token"`
		}{authority, operator.Text()}, "%s", operator.Text())
	})
}

func caRetireCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "retire", Short: "End the grace period of the former CA, and so its tokens", Args: cobra.NoArgs}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		authority, err := c.RetireFormers(cmd.Context())
		if err != nil {
			return err
		}
		tellOfReplacement(cmd, authority)
		return out.say(authority, "Only the tokens of the present CA work.")
	})
}

// tellOfReplacement says on standard error what is left to do of a replacement of the CA.
func tellOfReplacement(cmd *cobra.Command, authority api.Authority) {
	if !authority.FormerUntil.IsZero() {
		cmd.PrintErrf("The former CA and its tokens work until %s, or until rh-agent ca retire.\n", localTime(authority.FormerUntil))
	}
	if nodes := authority.NodesOnFormerCA; len(nodes) > 0 {
		cmd.PrintErrf("These nodes trust the former CA until they next reach the domain: %s.\n", api.Printable(strings.Join(nodes, ", ")))
	}
}

func rotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate ROLE",
		Short: "Replace a built-in token, and print the new one",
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
