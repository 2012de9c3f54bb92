//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	besideNodes    = 50
	baselinePeriod = 5 * time.Second
	probePause     = 5 * time.Millisecond
	// terraformParallelism is how many resources Terraform plans at once.
	terraformParallelism = 10
)

// slowPlans are the slowest of their kinds. The first spends its time searching, and the second in the domain's steps.
var slowPlans = []struct {
	name   string
	spec   func() api.WaveformSpec
	period time.Duration
}{
	{"longest search", unsettledWaveform, 20 * time.Second},
	{"largest waveform", largestWaveform, 5 * time.Second},
}

// unsettledWaveform asks to colour a random graph with a few too few nodes, which no search settles within its budget.
func unsettledWaveform() api.WaveformSpec {
	const components, nodes = 200, 20
	random := mathrand.New(mathrand.NewPCG(1, 1))
	spec := api.WaveformSpec{Components: map[string]api.Component{}}
	for n := range nodes {
		spec.Nodes = append(spec.Nodes, fmt.Sprintf("node-%05d", n))
	}
	for i := range components {
		c := api.Component{Command: component}
		for other := range i {
			if random.IntN(2) == 0 {
				c.NotWith = append(c.NotWith, fmt.Sprint("c", other))
			}
		}
		spec.Components[fmt.Sprint("c", i)] = c
	}
	return spec
}

// largestWaveform has all the components and connections that a waveform may.
func largestWaveform() api.WaveformSpec {
	spec := api.WaveformSpec{Components: map[string]api.Component{}, Connections: map[string]api.Connection{}}
	for i := range api.MaxComponents {
		spec.Components[fmt.Sprint("c", i)] = api.Component{Command: component, Needs: api.Needs{CPUCores: new(0.1)}}
	}
	for i := range api.MaxConnections {
		from, hop := i%api.MaxComponents, 1+i/api.MaxComponents
		spec.Connections[fmt.Sprint("link", i)] = api.Connection{From: fmt.Sprintf("c%d.out%d", from, hop), To: fmt.Sprintf("c%d.in%d", (from+hop)%api.MaxComponents, hop)}
	}
	return spec
}

// benchBeside times heartbeats and status on an idle domain, and while it plans without a pause.
func benchBeside(ctx context.Context, o options, out *report) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	d, err := startDomain(ctx, dir, o.agent)
	if err != nil {
		return err
	}
	fleet, err := d.simulate(ctx, besideNodes)
	if err != nil {
		return err
	}
	defer fleet.Stop()
	if _, err := d.rollOut(ctx, replicated("standing", api.StrategySpread, 100), api.Ref{}); err != nil {
		return err
	}
	status := func(ctx context.Context) error {
		_, err := d.Status(ctx)
		return err
	}
	out.row("beside\ta heartbeat's median\t99th percentile\tstatus's median\t99th percentile")
	measure := func(name string, period time.Duration, load func(context.Context) error) (heartbeat99, status99 float64, err error) {
		progress("%s", name)
		times, err := probeBeside(ctx, period, load, fleet.Heartbeat, status)
		if err != nil {
			return 0, 0, err
		}
		out.row("%s\t%.2f ms\t%.2f ms\t%.2f ms\t%.2f ms", name, median(times[0]), percentile99(times[0]), median(times[1]), percentile99(times[1]))
		return percentile99(times[0]), percentile99(times[1]), nil
	}
	idleHeartbeat, idleStatus, err := measure("nothing", baselinePeriod, func(context.Context) error { return nil })
	if err != nil {
		return err
	}
	for _, plan := range slowPlans {
		for _, shape := range planShapes {
			name := plan.name + ", " + shape.name
			heartbeat, status, err := measure(name, plan.period, func(ctx context.Context) error { return d.keepPlanning(ctx, shape, plan.spec()) })
			if err != nil {
				return err
			}
			out.atMost(name+": a heartbeat against the idle one", 2, heartbeat/idleHeartbeat)
			out.atMost(name+": status against the idle one", 2, status/idleStatus)
		}
	}
	return nil
}

// planShape is how many Terraform runs there are at a time, and how many waveforms each plans at once.
type planShape struct {
	name            string
	runs, waveforms int
}

var planShapes = []planShape{{"one", 1, 1}, {"ten in one run", 1, terraformParallelism}, {"ten runs", terraformParallelism, 1}}

// keepPlanning repeats plans until ctx ends.
func (d *domain) keepPlanning(ctx context.Context, shape planShape, spec api.WaveformSpec) error {
	operator, err := d.newClient()
	if err != nil {
		return err
	}
	var runs errgroup.Group
	for range shape.runs {
		runs.Go(func() (err error) {
			for err == nil {
				var previews errgroup.Group
				run := rand.Text()
				for range shape.waveforms {
					previews.Go(func() error {
						// Under a new name, the domain has no earlier answer to recall.
						w := spec
						w.Name = rand.Text()
						proposal := api.Proposal{Kind: api.KindWaveform, Name: w.Name, Spec: api.Spec{Waveform: &w}}
						_, err := operator.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: run, Applying: new(false)})
						if api.HasCode(err, api.CodeNoFit) {
							return nil
						}
						return err
					})
				}
				err = previews.Wait()
			}
			return err
		})
	}
	if err := runs.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// probeBeside returns the milliseconds that each call of each probe took. A call does not wait
// for the one before, or a long delay would count only once.
func probeBeside(ctx context.Context, length time.Duration, load func(context.Context) error, probes ...func(context.Context) error) ([][]float64, error) {
	period, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	var calls errgroup.Group
	calls.Go(func() error { return load(period) })
	var mu sync.Mutex
	times := make([][]float64, len(probes))
	for i := 0; wait.For(period, probePause); i = (i + 1) % len(probes) {
		calls.Go(func() error {
			began := time.Now()
			err := probes[i](ctx)
			took := time.Since(began)
			mu.Lock()
			defer mu.Unlock()
			times[i] = append(times[i], milliseconds(took))
			return err
		})
	}
	return times, errors.Join(calls.Wait(), ctx.Err())
}

func percentile99(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*99/100]
}
