//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/simulated"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	soakNodes     = 1000
	soakWaveforms = 100
	soakReplicas  = 100
	soakSamples   = 20
	crashPeriod   = 50 * time.Millisecond
	updatePeriod  = 5 * time.Second
	// flatGrowth allows for where in the garbage collector's cycle the samples fall.
	flatGrowth = 1.1
)

// soak is a domain under steady churn.
type soak struct {
	domain *domain
	fleet  *simulated.Fleet
	refs   []api.Ref

	crashes, updates, rollbacks int
}

// benchSoak holds a large fleet for a long time, and watches the agent's memory.
func benchSoak(ctx context.Context, o options, out *report) (err error) {
	progress("deploying %d components on %d nodes", soakWaveforms*soakReplicas, soakNodes)
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	s := &soak{refs: make([]api.Ref, soakWaveforms)}
	if s.domain, err = startDomain(ctx, dir, o.agent); err != nil {
		return err
	}
	if s.fleet, err = s.domain.simulate(ctx, soakNodes); err != nil {
		return err
	}
	defer s.fleet.Stop()
	for i := range s.refs {
		if err := s.restart(ctx, i); err != nil {
			return err
		}
	}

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
	out.atMost("nodes marked down", 0, float64(markedDown))
	out.atLeast("components running at the end", soakWaveforms*soakReplicas, float64(s.fleet.Running()))
	return nil
}

// restart deploys a waveform with a new variable, which starts all its replicas anew.
func (s *soak) restart(ctx context.Context, index int) (err error) {
	spec := replicated(waveformName(index), api.StrategySpread, soakReplicas)
	*spec = spec.WithComponents(func(c api.Component) api.Component {
		c.Env = map[string]string{"REVISION": fmt.Sprint(s.refs[index].Revision)}
		return c
	})
	s.refs[index], err = s.domain.rollOut(ctx, spec, s.refs[index])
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
