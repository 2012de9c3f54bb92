//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
)

const compared = 100

var scaled = []int{300, 1000}

// benchSupervision measures what it costs to run components, beside Nomad's raw_exec driver.
func benchSupervision(ctx context.Context, o options, out *report) error {
	var failure error
	take := func(name string, s supervisor, count int) result {
		if failure != nil {
			return result{}
		}
		progress("measuring %s with %d components", name, count)
		r, err := measure(ctx, s, count)
		r.name = name
		if err != nil {
			failure = fmt.Errorf("%s: %w", name, err)
		}
		return r
	}

	ours := []result{take("rh-agent", &agent{path: o.agent}, compared)}
	var theirs []result
	if o.nomad != "" {
		theirs = append(theirs, take("Nomad", &nomad{path: o.nomad, logs: true}, compared), take("Nomad, logs off", &nomad{path: o.nomad}, compared))
	}
	for _, count := range scaled {
		ours = append(ours, take("rh-agent", &agent{path: o.agent}, count))
	}
	if failure != nil {
		return failure
	}
	reportSupervision(out, ours, theirs)
	return nil
}

func reportSupervision(out *report, ours, theirs []result) {
	out.row("\tcomponents\tidle RSS\tidle PSS\tidle anonymous\tper component\tCPU\tstart\tstop\tcrash noticed")
	for _, r := range slices.Concat(ours[:1], theirs, ours[1:]) {
		out.row("%s\t%d\t%.1f MiB\t%.1f MiB\t%.1f MiB\t%.3f MiB\t%.2f %%\t%.2f s\t%.2f s\t%.0f ms",
			r.name, r.count, r.idle.rss, r.idle.pss, r.idle.anonymous, r.perComponent, r.cpu, r.start.Seconds(), r.stop.Seconds(), milliseconds(r.notice))
	}

	us, large := ours[0], ours[len(ours)-1]
	out.atMost("idle RSS, MiB", 25, us.idle.rss)
	out.atMost("memory per component, MiB", 0.1, us.perComponent)
	out.atMost("crash noticed, ms", 50, milliseconds(us.notice))
	for _, them := range theirs {
		out.atMost("start time against "+them.name, 0.1, us.start.Seconds()/them.start.Seconds())
	}
	if len(theirs) > 0 {
		out.atMost("CPU against "+theirs[0].name, 0.1, us.cpu/theirs[0].cpu)
	}
	growth := float64(large.count) / float64(us.count)
	grown := fmt.Sprintf(", %d components against %d", large.count, us.count)
	out.atMost("memory"+grown, growth, growth*large.perComponent/us.perComponent)
	out.atMost("CPU"+grown, growth, large.cpu/us.cpu)
	out.atMost("start time"+grown, growth, large.start.Seconds()/us.start.Seconds())
	out.atMost("stop time"+grown, growth, large.stop.Seconds()/us.stop.Seconds())
}
