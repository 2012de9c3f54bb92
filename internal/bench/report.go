//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// report is a part's figures, and each of its targets with whether it holds.
type report struct{ figures, targets []string }

// row adds a line of figures, with tabs between the columns.
func (r *report) row(format string, args ...any) {
	r.figures = append(r.figures, fmt.Sprintf(format, args...))
}

func (r *report) atMost(name string, most, measured float64) {
	r.target(name, "at most", most, measured, measured <= most)
}

func (r *report) atLeast(name string, least, measured float64) {
	r.target(name, "at least", least, measured, measured >= least)
}

func (r *report) target(name, relation string, bound, measured float64, holds bool) {
	verdict := "MISSED"
	if holds {
		verdict = "holds"
	}
	r.targets = append(r.targets, fmt.Sprintf("%s\t%s %v\t%s\t%s", name, relation, bound, figure(measured), verdict))
}

func (r *report) print(out io.Writer, title string) error {
	lines := slices.Concat([]string{"", "== " + title}, r.figures, []string{"", "target\tbound\tmeasured\t"}, r.targets)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, strings.Join(lines, "\n")+"\n\n"); err != nil {
		return err
	}
	return table.Flush()
}

func figure(value float64) string {
	if value >= 1000 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3f", value)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
