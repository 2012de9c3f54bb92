package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func flowsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "flows [WAVEFORM]", Short: "Show what each connection carries, and where data has stopped", Args: cobra.MaximumNArgs(1)}
	out := withJSON(cmd)
	cmd.ValidArgsFunction = completing(waveformNames)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		var waveform string
		if len(args) == 1 {
			waveform = args[0]
		}
		flows, err := c.Flows(cmd.Context(), waveform)
		if err != nil {
			return err
		}
		return out.tables(flows, "There is no connection to measure. Run 'rh-agent status' to see what there is.", flowRows(flows))
	})
}

// flowRows has a row for each connection, and below one with several paths a row for each of those.
func flowRows(flows []api.Flow) [][]string {
	rows := [][]string{{"WAVEFORM", "CONNECTION", "PROTOCOL", "FROM", "TO", "STATE", "RATE", "BACKLOG", "NOTES"}}
	for _, f := range flows {
		if len(f.Paths) == 1 {
			from, to := f.Paths[0].From, f.Paths[0].To
			rows = append(rows, flowRow(f.FlowReading, f.Waveform, f.Connection, f.Protocol, flowEnd(f.From, from.Address), flowEnd(f.To, to.Address)))
			continue
		}
		rows = append(rows, flowRow(f.FlowReading, f.Waveform, f.Connection, f.Protocol, flowEnd(f.From, ""), flowEnd(f.To, "")))
		for _, p := range f.Paths {
			rows = append(rows, flowRow(p.FlowReading, "", "", "", flowEnd(p.From.Part, p.From.Address), flowEnd(p.To.Part, p.To.Address)))
		}
	}
	return rows
}

func flowEnd(name, address string) string { return cmp.Or(strings.TrimSpace(name+" "+address), "-") }

func flowRow(r api.FlowReading, names ...string) []string {
	rate, backlog := "-", "-"
	if r.BytesPerSecond != nil {
		rate = decimalBytes(*r.BytesPerSecond) + "/s"
	}
	if r.BacklogBytes != nil {
		backlog = decimalBytes(float64(*r.BacklogBytes))
	}
	if r.QueueDepth != nil {
		backlog = fmt.Sprintf("%.0f %%", 100**r.QueueDepth)
	}
	return append(names, string(r.State), rate, backlog, strings.Join(flowNotes(r), "; "))
}

func flowNotes(r api.FlowReading) (notes []string) {
	if r.Note != "" {
		notes = append(notes, r.Note)
	}
	if api.Value(r.Drops, 0) > 0 {
		notes = append(notes, fmt.Sprintf("%d dropped", *r.Drops))
	}
	if r.SecondsSinceFlush != nil {
		notes = append(notes, fmt.Sprintf("flushed %.0f s ago", *r.SecondsSinceFlush))
	}
	for _, stream := range r.Streams {
		kind := "real"
		if stream.Complex {
			kind = "complex"
		}
		notes = append(notes, fmt.Sprintf("%.40q at %.0f %s samples/s", stream.ID, stream.SampleRate, kind))
	}
	return notes
}

func decimalBytes(bytes float64) string {
	units := []string{"B", "kB", "MB", "GB"}
	for len(units) > 1 && bytes >= 999.5 {
		bytes, units = bytes/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", bytes, units[0])
}
