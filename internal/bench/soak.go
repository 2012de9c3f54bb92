//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/simulated"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	soakNodes      = 10_000
	soakWaveforms  = 1000
	soakComponents = soakWaveforms * commitReplicas
	soakSamples    = 20
	crashPeriod    = 50 * time.Millisecond
	updatePeriod   = time.Second
	// flatGrowth allows for where in the garbage collector's cycle the samples fall.
	flatGrowth      = 1.1
	mostResidentMiB = 1024
)

// soak is a domain under steady churn.
type soak struct {
	domain *domain
	fleet  *simulated.Fleet

	crashes, updates, rollbacks int
}

// benchSoak holds a large fleet for a long time, and watches the agent's memory.
func benchSoak(store string) func(context.Context, options, *report) error {
	return func(ctx context.Context, o options, out *report) error { return new(soak).run(ctx, store, o, out) }
}

func (s *soak) setUp(ctx context.Context, store, dir, program string) error {
	progress("deploying %d components on %d nodes, in %s", soakComponents, soakNodes, store)
	flags, err := startStore(store, dir)
	if err != nil {
		return err
	}
	s.domain, err = startDomain(ctx, dir, program, flags...)
	if err != nil {
		return err
	}
	s.fleet, err = s.domain.simulate(ctx, soakNodes)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, _, err = submitAll(ctx, s.domain, api.StrategySpread, soakWaveforms)
	if err != nil {
		return err
	}
	return s.fleet.AwaitRunning(ctx, soakComponents)
}

func (s *soak) run(ctx context.Context, store string, o options, out *report) (err error) {
	ctx, stopFleet := context.WithCancel(ctx)
	defer stopFleet()
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	began := time.Now()
	err = s.setUp(ctx, store, dir, o.agent)
	if err != nil {
		return err
	}
	out.row("set up in %s", time.Since(began).Round(time.Second))

	progress("holding them for %s", o.soak)
	var resident []float64
	end := time.Now().Add(o.soak)
	tasks, churning := errgroup.WithContext(ctx)
	tasks.Go(func() error { s.keepCrashing(churning, end); return nil })
	tasks.Go(func() error { return s.keepUpdating(churning, end) })
	tasks.Go(func() (err error) { resident, err = s.watch(churning, o.soak/soakSamples, out); return err })
	if err := tasks.Wait(); err != nil {
		return err
	}
	markedDown, err := s.domain.nodesMarkedDown()
	if err != nil {
		return err
	}
	out.row("%d crashes, %d updates, and %d rolled back for a crash", s.crashes, s.updates, s.rollbacks)
	// The first quarter is left to warming up.
	const quarter = soakSamples / 4
	out.atMost("flat memory: last quarter against second", flatGrowth, median(resident[3*quarter:])/median(resident[quarter:2*quarter]))
	out.atMost("largest resident size in MiB", mostResidentMiB, slices.Max(resident))
	out.atMost("nodes marked down", 0, float64(markedDown))
	out.atLeast("components running at the end", soakComponents, float64(s.fleet.Running()))
	return nil
}

// restart updates a waveform with a new variable, which starts all its replicas anew.
func (s *soak) restart(ctx context.Context, index int) error {
	spec := replicated(waveformName(index), api.StrategySpread, commitReplicas)
	prior, err := s.domain.Read(ctx, api.KindWaveform, spec.Name)
	if err != nil {
		return err
	}
	*spec = spec.WithComponents(func(c api.Component) api.Component {
		c.Env = map[string]string{"REVISION": fmt.Sprint(prior.Revision)}
		return c
	})
	_, err = s.domain.rollOut(ctx, spec, prior.Ref)
	return err
}

func (s *soak) keepCrashing(ctx context.Context, end time.Time) {
	for ; ctx.Err() == nil && time.Now().Before(end); wait.For(ctx, crashPeriod) {
		if s.fleet.CrashOne() {
			s.crashes++
		}
	}
}

func (s *soak) keepUpdating(ctx context.Context, end time.Time) error {
	for i := 0; time.Now().Before(end); i++ {
		switch err := s.restart(ctx, i%soakWaveforms); {
		case errors.Is(err, errRolledBack):
			s.rollbacks++
		case err != nil:
			return err
		default:
			s.updates++
		}
		wait.For(ctx, updatePeriod)
	}
	return nil
}

// watch returns the agent's resident size in MiB at each sample.
func (s *soak) watch(ctx context.Context, period time.Duration, out *report) (resident []float64, err error) {
	agent, err := procfs.NewProc(s.domain.process.Pid)
	if err != nil {
		return nil, err
	}
	out.row("after\tRSS\tof that, anonymous\tCPU")
	for began := time.Now(); len(resident) < soakSamples; {
		cpu := cpuPercent(ctx, agent.PID, period)
		sizes, err := agent.ProcSMapsRollup()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		rss := float64(sizes.Rss) / (1 << 20)
		resident = append(resident, rss)
		out.row("%s\t%.1f MiB\t%.1f MiB\t%.0f %%", time.Since(began).Round(time.Second), rss, float64(sizes.Anonymous)/(1<<20), cpu)
	}
	return resident, nil
}
