package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/logview"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "logs WAVEFORM [COMPONENT]", Short: "Show the output of a component and its replicas, or of a whole waveform", Args: cobra.RangeArgs(1, 2),
	}
	var query api.LogQuery
	var raw bool
	cmd.Flags().BoolVarP(&query.Wait, "follow", "f", false, "wait for more")
	cmd.Flags().IntVarP(&query.Lines, "lines", "n", -1, "begin with the last `N` lines of each log, or with all for -1")
	cmd.Flags().StringVar(&query.Node, "node", "", "the `NODE` to read from, for a component that is gone or has moved")
	cmd.Flags().BoolVar(&raw, "raw", false, "print only the output, without times and without marks for launches and exits")
	format := withJSON(cmd)
	cmd.Flag("json").Usage = "print a line of JSON for each line"
	cmd.ValidArgsFunction = completing(waveformNames, componentNames)
	completeFlag(cmd, "node", completingFlag(nodeNames))
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		query.Waveform = args[0]
		components, labelled, err := logsToShow(cmd.Context(), c, query, args[1:])
		if err != nil {
			return err
		}
		// Several logs are merged by their times, even if those are not shown.
		query.Times = !raw || labelled
		printer := logPrinter{out: bufio.NewWriterSize(cmd.OutOrStdout(), outputBufferBytes), waveform: query.Waveform, raw: raw, json: *format.json, labelled: labelled}
		view := logview.View{
			Read: c.Log, Query: query, Components: components, SkipMissing: labelled, Print: printer.print,
			WholeLines: labelled || printer.json || !raw && !query.Wait,
			Warn:       func(message string) { _, _ = fmt.Fprintln(cmd.ErrOrStderr(), "rh-agent:", api.Printable(message)) },
		}
		if labelled {
			view.List = func(ctx context.Context) []string {
				// If the domain does not answer, the next round asks again.
				components, labelled, _ := logsToShow(ctx, c, query, args[1:])
				if !labelled {
					return nil
				}
				return components
			}
		}
		return (&follower{cmd: cmd}).outcome(view.Show(cmd.Context()))
	})
}

// logsToShow returns the components or replicas that the arguments after the waveform stand
// for. labelled is false if the user has named just one log.
func logsToShow(ctx context.Context, c *client.Client, query api.LogQuery, args []string) (components []string, labelled bool, err error) {
	if len(args) == 0 {
		components, err = componentsOf(ctx, c, query.Waveform)
		return components, true, err
	}
	// If this fails, so does the reading of the log, which then waits or says why.
	answer, _ := c.Log(ctx, api.LogQuery{Waveform: query.Waveform, Component: args[0], Node: query.Node, ListReplicas: true})
	if len(answer.Replicas) > 0 {
		return answer.Replicas, true, nil
	}
	return args, false, nil
}

func componentsOf(ctx context.Context, c *client.Client, waveform string) ([]string, error) {
	metrics, err := c.Metrics(ctx, waveform, api.MetricsFilter{})
	return slices.Sorted(maps.Keys(metrics.Components)), err
}

type logPrinter struct {
	out                 *bufio.Writer
	waveform            string
	raw, json, labelled bool
	// midLine is set while the last line that was printed has no end.
	midLine bool
	// shownTime is lastTime as text. Lines that were written together share it.
	lastTime  time.Time
	shownTime string
}

func (p *logPrinter) print(lines []logview.Line) error {
	for _, line := range lines {
		if p.raw {
			line.Time = time.Time{}
		}
		switch text := api.Printable(line.Text); {
		case line.Mark && p.raw:
		case p.json:
			encoded, _ := json.Marshal(struct {
				Waveform  string    `json:"waveform"`
				Component string    `json:"component"`
				Time      time.Time `json:"time,omitzero"`
				Mark      bool      `json:"mark,omitempty"`
				Text      string    `json:"text"`
			}{p.waveform, line.Component, line.Time, line.Mark, strings.TrimSuffix(text, "\n")})
			_, _ = p.out.Write(append(encoded, '\n'))
		default:
			_, _ = p.out.WriteString(p.prefix(line))
			_, _ = p.out.WriteString(text)
			p.midLine = !strings.HasSuffix(text, "\n")
		}
	}
	return p.out.Flush() // which has the error of any write
}

func (p *logPrinter) prefix(line logview.Line) (prefix string) {
	if p.midLine && !line.Mark {
		return ""
	}
	if p.midLine {
		prefix = "\n"
	}
	if !line.Time.IsZero() {
		if !line.Time.Equal(p.lastTime) {
			p.lastTime, p.shownTime = line.Time, line.Time.Format("2006-01-02T15:04:05.000Z07:00 ")
		}
		prefix += p.shownTime
	}
	if p.labelled {
		prefix += line.Component + " | "
	}
	if line.Mark {
		prefix += "rh-agent: "
	}
	return prefix
}
