//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// report prints the figures, and then each target with whether it holds.
func report(out io.Writer, ours, theirs []result) error {
	lines := []string{"\tcomponents\tidle RSS\tidle PSS\tper component\tCPU\tstart\tstop\tcrash noticed"}
	for _, r := range slices.Concat(ours[:1], theirs, ours[1:]) {
		lines = append(lines, fmt.Sprintf("%s\t%d\t%.1f MiB\t%.1f MiB\t%.3f MiB\t%.2f %%\t%.2f s\t%.2f s\t%.0f ms",
			r.name, r.count, r.idleRSS, r.idlePSS, r.perComponent, r.cpu, r.start.Seconds(), r.stop.Seconds(), milliseconds(r.notice)))
	}

	lines = append(lines, "", "target\tat most\tmeasured\t")
	target := func(name string, most, measured float64) {
		verdict := "holds"
		if measured > most {
			verdict = "MISSED"
		}
		lines = append(lines, fmt.Sprintf("%s\t%v\t%.3f\t%s", name, most, measured, verdict))
	}
	us, large := ours[0], ours[len(ours)-1]
	target("idle RSS, MiB", 25, us.idleRSS)
	target("memory per component, MiB", 0.1, us.perComponent)
	target("crash noticed, ms", 50, milliseconds(us.notice))
	for _, them := range theirs {
		target("start time against "+them.name, 0.1, us.start.Seconds()/them.start.Seconds())
	}
	if len(theirs) > 0 {
		target("CPU against "+theirs[0].name, 0.1, us.cpu/theirs[0].cpu)
	}
	growth := float64(large.count) / float64(us.count)
	grown := fmt.Sprintf(", %d components against %d", large.count, us.count)
	target("memory"+grown, growth, growth*large.perComponent/us.perComponent)
	target("CPU"+grown, growth, large.cpu/us.cpu)
	target("start time"+grown, growth, large.start.Seconds()/us.start.Seconds())
	target("stop time"+grown, growth, large.stop.Seconds()/us.stop.Seconds())

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, strings.Join(lines, "\n")+"\n"); err != nil {
		return err
	}
	return table.Flush()
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
