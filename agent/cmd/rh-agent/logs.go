package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logs WAVEFORM [COMPONENT]", Short: "Show the output of a component, or of all in a waveform", Args: cobra.RangeArgs(1, 2)}
	var query api.LogQuery
	cmd.Flags().BoolVarP(&query.Wait, "follow", "f", false, "wait for more")
	cmd.Flags().IntVarP(&query.Lines, "lines", "n", -1, "begin with the last `N` lines, or with all for -1")
	cmd.Flags().StringVar(&query.Node, "node", "", "the `NODE` to read from, for a component that is gone or has moved")
	format := withJSON(cmd)
	cmd.Flag("json").Usage = "print a line of JSON for each line"
	cmd.ValidArgsFunction = completing(waveformNames, componentNames)
	completeFlag(cmd, "node", completingFlag(nodeNames))
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		query.Waveform = args[0]
		out := &lockedWriter{Writer: cmd.OutOrStdout()}
		if len(args) == 2 {
			query.Component = args[1]
			return copyLog(cmd, c, query, out, lineFormat(query, *format.json, false))
		}
		components, err := componentsOf(cmd.Context(), c, query.Waveform)
		var copies errgroup.Group
		if !query.Wait {
			copies.SetLimit(1) // one after another
		}
		for _, component := range components {
			own := query
			own.Component = component
			copies.Go(func() error {
				if err := copyLog(cmd, c, own, out, lineFormat(own, *format.json, true)); !api.HasCode(err, api.CodeNotFound) {
					return err
				}
				return nil // it has not been launched
			})
		}
		return errors.Join(err, copies.Wait())
	})
}

func componentsOf(ctx context.Context, c *client.Client, waveform string) ([]string, error) {
	metrics, err := c.Metrics(ctx, waveform, api.MetricsFilter{})
	return slices.Sorted(maps.Keys(metrics.Components)), err
}

// lineFormat returns nil where text can be passed on without a wait for the end of its line.
func lineFormat(query api.LogQuery, asJSON, amongOthers bool) func(line string) string {
	switch {
	case asJSON:
		return func(line string) string {
			encoded, _ := json.Marshal(map[string]string{"waveform": query.Waveform, "component": query.Component, "text": line})
			return string(encoded)
		}
	case amongOthers:
		return func(line string) string { return query.Component + " | " + line }
	}
	return nil
}

func copyLog(cmd *cobra.Command, c *client.Client, query api.LogQuery, out io.Writer, format func(line string) string) error {
	f := follower{cmd: cmd, enabled: query.Wait}
	// partial is a last line that may yet be finished, and left how much is to be
	// read of a log that is not followed, however fast it grows.
	partial, left := "", int64(math.MaxInt64)
	for {
		chunk, err := c.Log(cmd.Context(), query)
		if err != nil && f.recovers(err) {
			continue
		}
		if chunk.Gap {
			_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "rh-agent: a part of the log of %s was cut off before it could be read\n", query.Component)
		}
		left = min(left-int64(len(chunk.Text)), chunk.Remaining)
		last := err != nil || left <= 0 && !query.Wait

		var text strings.Builder
		lines := partial + string(chunk.Text)
		partial = ""
		for line := range strings.Lines(lines) {
			switch {
			case format == nil:
				text.WriteString(api.Printable(line))
			case !strings.HasSuffix(line, "\n") && !last && len(line) < api.MaxArgumentBytes:
				partial = line
			default:
				text.WriteString(format(strings.TrimSuffix(api.Printable(line), "\n")) + "\n")
			}
		}
		if _, writeErr := io.WriteString(out, text.String()); writeErr != nil || last {
			return f.outcome(errors.Join(err, writeErr))
		}
		query.After, f.waiting = &chunk.End, false
	}
}

// lockedWriter keeps the lines of several logs whole.
type lockedWriter struct {
	io.Writer
	mu sync.Mutex
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.Writer.Write(p)
}
