package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "token (create | list | revoke)",
		Short:     "Create, list and revoke named tokens",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"create", "list", "revoke"},
		// Without Run, cobra would answer a wrong word with the help and a success.
		Run: func(*cobra.Command, []string) {},
	}
	cmd.AddCommand(tokenCreateCommand(), tokenListCommand(), tokenRevokeCommand())
	return cmd
}

func tokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Create a token, and print it",
		Long:  "Create a token, and print it. The domain keeps only a hash, so it cannot be shown again.",
		Args:  cobra.ExactArgs(1),
	}
	var scope api.Scope
	var ttl period
	cmd.Flags().StringVar((*string)(&scope.Role), "role", "", "`ROLE` of the token: operator, planner, viewer or join")
	cmd.Flags().StringVar(&scope.Prefix, "prefix", "", "`TEXT` that begins every name that it may change, plan or read the logs of (default all names)")
	cmd.Flags().StringVar(&scope.Node, "node", "", "the only `NAME` under which a join token lets an agent join")
	cmd.Flags().Var(&ttl, "ttl", "how long it lasts, as in 90m, 12h or 30d (default until it is revoked)")
	cobra.CheckErr(cmd.MarkFlagRequired("role"))
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		// A shell variable that is not set must not lift a limit.
		for flag, empty := range api.Sorted(map[string]bool{"prefix": scope.Prefix == "", "node": scope.Node == "", "ttl": ttl == 0}) {
			if empty && cmd.Flags().Changed(flag) {
				return misuse(cmd, errors.New("--"+flag+" is empty or zero. For a token without that limit, leave the flag out"))
			}
		}
		created, secret, err := c.CreateToken(cmd.Context(), args[0], scope, time.Duration(ttl))
		if err != nil {
			return err
		}
		return out.say(struct {
			api.Token
			Text string `json:"token"`
		}{created, secret.Text()}, "%s", secret.Text())
	})
}

func tokenListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens, without their secrets", Args: cobra.NoArgs}
	all := cmd.Flags().BoolP("all", "a", false, "also list those that have expired or been revoked")
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		tokens, err := c.Tokens(cmd.Context())
		if err != nil {
			return err
		}
		tokens = slices.DeleteFunc(tokens, func(t api.Token) bool { return !*all && t.State != api.TokenActive })
		rows := [][]string{{"NAME", "ROLE", "PREFIX", "STATE", "EXPIRES", "NOTE"}}
		for _, t := range tokens {
			expires := "never"
			if !t.Expires.IsZero() {
				expires = localTime(t.Expires)
			}
			rows = append(rows, []string{t.Name, string(t.Role), cmp.Or(t.Prefix, "-"), string(t.State), expires, tokenNote(t)})
		}
		return out.tables(tokens, "", rows)
	})
}

func tokenNote(t api.Token) string {
	note := "built in"
	if !t.BuiltIn {
		note = fmt.Sprintf("created by %s at %s", t.CreatedBy, localTime(t.Created))
	}
	if t.Node != "" {
		note = "for the node " + t.Node + ", " + note
	}
	if t.FormerCA {
		note += ", of the former CA"
	}
	if t.RevokedBy != "" {
		note += fmt.Sprintf(", revoked by %s at %s", t.RevokedBy, localTime(t.Revoked))
	}
	return note
}

func localTime(t time.Time) string { return t.Local().Format(time.RFC3339) }

func tokenRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke NAME", Short: "End a token at once", Args: cobra.ExactArgs(1)}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		if err := c.RevokeToken(cmd.Context(), args[0]); err != nil {
			return err
		}
		return out.say(map[string]string{"revoked": args[0]}, "The token %s no longer works.", args[0])
	})
}
