//go:build linux

package main

import (
	"context"
	"fmt"
	"time"
)

const (
	planNodes = 50
	smallPlan = 100
	largePlan = 1000
	// growthAllowance is for noise, as growth compares four timings.
	growthAllowance = 1.25
)

// comparison is one plan with our provider, and with the one that does nothing.
type comparison struct{ ours, null cost }

func (c comparison) ratio() float64 { return c.ours.wall.Seconds() / c.null.wall.Seconds() }

// cpuRatio holds steadier on a machine that is shared.
func (c comparison) cpuRatio() float64 { return c.ours.cpu.Seconds() / c.null.cpu.Seconds() }

// benchPlan measures what the provider and the domain add to Terraform's own time.
func benchPlan(ctx context.Context, o options, out *report) error {
	smallFirst, smallEmpty, err := measurePlans(ctx, o, smallPlan, 3)
	if err != nil {
		return err
	}
	// A long plan evens out the noise by itself.
	largeFirst, largeEmpty, err := measurePlans(ctx, o, largePlan, 1)
	if err != nil {
		return err
	}
	out.row("\twaveforms\ttime\tCPU\tnull provider's time\tCPU")
	reportPlan(out, "first plan", smallFirst, largeFirst)
	reportPlan(out, "empty plan", smallEmpty, largeEmpty)
	return nil
}

func reportPlan(out *report, name string, small, large comparison) {
	size := func(waveforms int, c comparison) {
		out.row("%s\t%d\t%.2f s\t%.2f s\t%.2f s\t%.2f s", name, waveforms, c.ours.wall.Seconds(), c.ours.cpu.Seconds(), c.null.wall.Seconds(), c.null.cpu.Seconds())
		out.atMost(fmt.Sprintf("%s of %d against the null provider", name, waveforms), 2, c.ratio())
	}
	size(smallPlan, small)
	size(largePlan, large)
	growth := func(from, to time.Duration) string { return fmt.Sprintf("%.1f times", to.Seconds()/from.Seconds()) }
	out.row("%s\tgrowth\t%s\t%s\t%s\t%s", name, growth(small.ours.wall, large.ours.wall), growth(small.ours.cpu, large.ours.cpu),
		growth(small.null.wall, large.null.wall), growth(small.null.cpu, large.null.cpu))
	out.atMost(name+", growth against the null provider's", growthAllowance, large.ratio()/small.ratio())
	out.atMost(name+", the same in CPU time", growthAllowance, large.cpuRatio()/small.cpuRatio())
}

func measurePlans(ctx context.Context, o options, waveforms, repeats int) (first, empty comparison, err error) {
	progress("planning %d waveforms", waveforms)
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return first, empty, err
	}
	defer cleanUp(&err)
	d, err := startDomain(ctx, dir, o.agent)
	if err != nil {
		return first, empty, err
	}
	fleet, err := d.simulate(ctx, planNodes)
	if err != nil {
		return first, empty, err
	}
	defer fleet.Stop()
	ours, err := newWorkspace(d, o.terraform, o.provider)
	if err != nil {
		return first, empty, err
	}
	null, err := newWorkspace(d, o.terraform, o.nullProvider)
	if err != nil {
		return first, empty, err
	}

	first, err = comparePlans(ctx, ours, null, repeats, fmt.Sprintf("Plan: %d to add", waveforms), func(w *workspace, repeat int) error {
		// Under new names, the domain has no earlier answers to recall.
		return w.configure(fmt.Sprintf("r%d", repeat), waveforms)
	})
	if err != nil {
		return first, empty, err
	}
	progress("applying %d waveforms", waveforms)
	if _, err := ours.run(ctx, "Apply complete", "apply", "-auto-approve", "-parallelism=100"); err != nil {
		return first, empty, err
	}
	progress("planning %d waveforms again", waveforms)
	empty, err = comparePlans(ctx, ours, null, repeats, "No changes", func(w *workspace, _ int) error { return w.copyStateFrom(ours) })
	return first, empty, err
}

// comparePlans takes turns, so that the machine's moods fall on both, and returns the medians.
func comparePlans(ctx context.Context, ours, null *workspace, repeats int, expected string, prepare func(w *workspace, repeat int) error) (comparison, error) {
	walls, cpus := map[*workspace][]time.Duration{}, map[*workspace][]time.Duration{}
	for repeat := range repeats {
		for _, w := range []*workspace{ours, null} {
			if err := prepare(w, repeat); err != nil {
				return comparison{}, err
			}
			c, err := w.run(ctx, expected, "plan")
			if err != nil {
				return comparison{}, err
			}
			walls[w], cpus[w] = append(walls[w], c.wall), append(cpus[w], c.cpu)
		}
		progress("  %.1f s with %.1f s of CPU, and the null provider %.1f s with %.1f s",
			walls[ours][repeat].Seconds(), cpus[ours][repeat].Seconds(), walls[null][repeat].Seconds(), cpus[null][repeat].Seconds())
	}
	return comparison{cost{median(walls[ours]), median(cpus[ours])}, cost{median(walls[null]), median(cpus[null])}}, nil
}
