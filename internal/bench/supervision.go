//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// The numbers of components at which rh-agent is compared with Nomad, and with itself.
const compared, scaled = 100, 1000

// supervision is all that the part measures.
type supervision struct {
	ours, wakeful, large result
	nomads               []result
	// floor is the time that a bare loop takes to start the larger number.
	floor time.Duration
}

// benchSupervision measures what it costs to run components, beside Nomad's raw_exec driver.
func benchSupervision(ctx context.Context, o options, out *report) error {
	var all supervision
	var failure error
	take := func(name string, s supervisor, count int, until depth) result {
		if failure != nil {
			return result{}
		}
		progress("measuring %s with %d components", name, count)
		r, err := measure(ctx, s, count, until)
		r.name = name
		if err != nil {
			failure = fmt.Errorf("%s: %w", name, err)
		}
		return r
	}

	all.floor, failure = timeBareStart(ctx, scaled)
	all.ours = take("rh-agent", &agent{path: o.agent, command: component}, compared, untilIdle)
	all.wakeful = take("rh-agent, wakeful components", &agent{path: o.agent, command: wakefulComponent}, compared, untilCPU)
	all.large = take("rh-agent", &agent{path: o.agent, command: component}, scaled, untilStopped)
	if o.nomad != "" {
		all.nomads = []result{
			take("Nomad", &nomad{path: o.nomad, logs: true}, compared, untilIdle),
			take("Nomad, logs off", &nomad{path: o.nomad}, compared, untilIdle),
		}
	}
	if failure != nil {
		return failure
	}
	all.addFigures(out)
	all.addTargets(out)
	return nil
}

func (all supervision) addFigures(out *report) {
	atCompared := slices.Concat([]result{all.ours}, all.nomads)
	out.row("\tcomponents\tper component\tCPU\tstart\tstop\tcrash noticed")
	for _, r := range append(atCompared, all.large) {
		out.row("%s\t%d\t%.3f MiB\t%.2f %%\t%.2f s\t%.2f s\t%.0f ms", r.name, r.count, r.perComponent, r.cpu, r.start.Seconds(), r.stop.Seconds(), milliseconds(r.notice))
	}
	out.row("%s\t%d\t%.3f MiB\t%.2f %%\t\t\t", all.wakeful.name, all.wakeful.count, all.wakeful.perComponent, all.wakeful.cpu)
	out.row("a bare loop of fork and exec\t%d\t\t\t%.2f s\t\t", scaled, all.floor.Seconds())

	out.row("\nidle again\tRSS\tPSS\tanonymous")
	for _, r := range atCompared {
		out.row("%s\t%.1f MiB\t%.1f MiB\t%.1f MiB", r.name, r.idle.rss, r.idle.pss, r.idle.anonymous)
	}
	if all.nomads != nil {
		out.row("\nrh-agent against\tidle RSS\tper component\tCPU\tCPU, ours wakeful\tstart\tstop\tcrash noticed")
	}
	for _, them := range all.nomads {
		us := all.ours
		out.row("%s\t%.3f\t%.4f\t%.3f\t%.3f\t%.3f\t%.3f\t%.3f", them.name, us.idle.rss/them.idle.rss, us.perComponent/them.perComponent, us.cpu/them.cpu,
			all.wakeful.cpu/them.cpu, us.start.Seconds()/them.start.Seconds(), us.stop.Seconds()/them.stop.Seconds(), us.notice.Seconds()/them.notice.Seconds())
	}
}

func (all supervision) addTargets(out *report) {
	us, large := all.ours, all.large
	out.atMost("idle RSS, MiB", 25, us.idle.rss)
	out.atMost("memory per component, MiB", 0.1, us.perComponent)
	out.atMost("crash noticed, ms", 50, milliseconds(us.notice))
	for _, them := range all.nomads {
		out.atMost("start time against "+them.name, 0.1, us.start.Seconds()/them.start.Seconds())
		out.atMost("CPU against "+them.name, 0.25, us.cpu/them.cpu)
	}
	out.atMost(fmt.Sprintf("CPU with %d components, %% of a core", scaled), 1.6, large.cpu)
	const growth = scaled / compared
	grown := fmt.Sprintf(", %d components against %d", scaled, compared)
	out.atMost("memory"+grown, growth, growth*large.perComponent/us.perComponent)
	out.atMost("start time"+grown, growth, large.start.Seconds()/us.start.Seconds())
	out.atMost("stop time"+grown, growth, large.stop.Seconds()/us.stop.Seconds())
	out.atMost(fmt.Sprintf("start time of %d against the bare loop", scaled), 2, large.start.Seconds()/all.floor.Seconds())
}
