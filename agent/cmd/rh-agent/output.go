package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
)

const outputBufferBytes = 64 << 10

// output is that of a command with the flag --json.
type output struct {
	cmd  *cobra.Command
	json *bool
}

func withJSON(cmd *cobra.Command) output {
	return output{cmd, cmd.Flags().Bool("json", false, "print JSON")}
}

// say prints a line for people, or else the value.
func (o output) say(value any, format string, args ...any) error {
	if *o.json {
		return printJSON(o.cmd.OutOrStdout(), value)
	}
	_, err := fmt.Fprintf(o.cmd.OutOrStdout(), format+"\n", args...)
	return err
}

// tables prints them for people, or else the value. ifEmpty goes to standard error.
func (o output) tables(value any, ifEmpty string, tables ...[][]string) error {
	if *o.json {
		return printJSON(o.cmd.OutOrStdout(), value)
	}
	if !slices.ContainsFunc(tables, func(rows [][]string) bool { return len(rows) > 1 }) {
		o.cmd.PrintErrln(ifEmpty)
	}
	return printTables(o.cmd.OutOrStdout(), tables...)
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printTables leaves out a table that is only a heading.
func printTables(out io.Writer, tables ...[][]string) error {
	oneCell := strings.NewReplacer("\n", " ", "\t", " ")
	var text strings.Builder
	for _, rows := range tables {
		if len(rows) == 1 {
			continue
		}
		if text.Len() > 0 {
			text.WriteString("\n")
		}
		for _, row := range rows {
			for i, cell := range row {
				row[i] = oneCell.Replace(api.Printable(cell))
			}
			text.WriteString(strings.Join(row, "\t") + "\n")
		}
	}
	var padded strings.Builder
	aligned := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(aligned, text.String()) // into memory
	_ = aligned.Flush()
	// An empty last cell leaves padding, which would wrap in a narrow terminal.
	buffered := bufio.NewWriterSize(out, outputBufferBytes)
	for line := range strings.Lines(padded.String()) {
		_, _ = buffered.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return buffered.Flush() // which has the error of any write
}
