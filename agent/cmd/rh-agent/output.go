package main

import (
	"encoding/json"
	"io"
	"strings"
	"text/tabwriter"

	"terraform-provider-rh/internal/api"
)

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
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(aligned, text.String()); err != nil {
		return err
	}
	return aligned.Flush()
}
