package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func eventsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "events", Short: "Show what has happened, and then what happens", Args: cobra.NoArgs}
	follow := cmd.Flags().BoolP("follow", "f", true, "wait for more; with --follow=false, exit after the last")
	after := cmd.Flags().Uint64("after", 0, "begin after the event with this sequence `NUMBER`")
	out := withJSON(cmd)
	cmd.Flag("json").Usage = "print a line of JSON for each event"
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		f := follower{cmd: cmd, enabled: *follow}
		for {
			events, err := c.Events(cmd.Context(), *after, *follow)
			if err != nil && f.recovers(err) {
				continue
			}
			if err != nil || len(events) == 0 && !*follow {
				return f.outcome(err)
			}
			for _, event := range events {
				if err := printEvent(cmd.OutOrStdout(), event, *out.json); err != nil {
					return err
				}
				*after = event.Sequence
			}
			f.waiting = false
		}
	})
}

func printEvent(out io.Writer, event api.Event, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(out).Encode(event)
	}
	if event.By != "" {
		event.Message += " (by " + event.By + ")"
	}
	_, err := fmt.Fprintf(out, "%s  %-20s  %s\n", event.Time.Local().Format("2006-01-02T15:04:05.000Z07:00"), event.Kind, strings.ReplaceAll(api.Printable(event.Message), "\n", " "))
	return err
}
