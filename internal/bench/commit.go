//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bench/simulated"
	"terraform-provider-rh/internal/client"
)

const (
	commitClients    = 8
	commitWaveforms  = 300
	commitReplicas   = 100
	commitPlacements = commitWaveforms * commitReplicas
)

type commitCase struct {
	nodes     int
	heartbeat time.Duration
	strategy  string
}

// The larger fleet reports as often in all as the smaller: at the real period, its
// heartbeats alone would take all of a small machine.
var commitCases = []commitCase{
	{1000, simulated.RealHeartbeat, api.StrategyTogether},
	{1000, simulated.RealHeartbeat, api.StrategySpread},
	{5000, 5 * simulated.RealHeartbeat, api.StrategyTogether},
	{5000, 5 * simulated.RealHeartbeat, api.StrategySpread},
}

type commitResult struct {
	// All four count from the first preview, and the CPU times until all run.
	acknowledged, running, agentCPU, benchCPU time.Duration
	replans, markedDown                       int
}

// benchCommit measures how fast placements are committed durably through the API.
func benchCommit(ctx context.Context, o options, out *report) error {
	out.row("nodes\theartbeat\tstrategy\tacknowledged\trunning\tagent CPU\tnodes' and clients' CPU\tplanned again\tmarked down\tread back")
	for _, c := range commitCases {
		name := fmt.Sprintf("%s on %d nodes", c.strategy, c.nodes)
		progress("committing %d placements, %s", commitPlacements, name)
		r, err := c.measure(ctx, o.agent)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rate := commitPlacements / r.acknowledged.Seconds()
		progress("  %.0f a second, with %.1f s of the agent's CPU", rate, r.agentCPU.Seconds())
		out.row("%d\t%s\t%s\t%.0f/s\t%.0f/s\t%.1f s\t%.1f s\t%d\t%d\t%d", c.nodes, c.heartbeat, c.strategy,
			rate, commitPlacements/r.running.Seconds(), r.agentCPU.Seconds(), r.benchCPU.Seconds(), r.replans, r.markedDown, commitPlacements)
		out.atLeast("placements/s, "+name, 10_000, rate)
	}
	return nil
}

func (c commitCase) measure(ctx context.Context, program string) (r commitResult, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return r, err
	}
	defer cleanUp(&err)
	d, err := startDomain(ctx, dir, program)
	if err != nil {
		return r, err
	}
	fleet, err := d.simulate(ctx, c.nodes, c.heartbeat)
	if err != nil {
		return r, err
	}
	defer fleet.Stop()

	began, agentBefore, benchBefore := time.Now(), cpuTimeOf(d.process.Pid), cpuTimeOf(os.Getpid())
	promised, replans, err := submitAll(ctx, d, c.strategy)
	if err != nil {
		return r, err
	}
	r.acknowledged, r.replans = time.Since(began), replans
	if err := fleet.AwaitRunning(ctx, commitPlacements); err != nil {
		return r, err
	}
	r.running, r.agentCPU, r.benchCPU = time.Since(began), cpuTimeOf(d.process.Pid)-agentBefore, cpuTimeOf(os.Getpid())-benchBefore

	// With the nodes gone, all that the next agent knows is from its store.
	err = kill(d.process)
	fleet.Stop()
	if err != nil {
		return r, err
	}
	if r.markedDown, err = d.nodesMarkedDown(); err != nil {
		return r, err
	}
	if d, err = startDomain(ctx, dir, program); err != nil {
		return r, err
	}
	return r, readBack(ctx, d, promised)
}

func waveformName(index int) string { return fmt.Sprintf("w%04d", index) }

// submitAll returns the acknowledged placements, in the order of the waveforms' names.
func submitAll(ctx context.Context, d *domain, strategy string) ([]api.Placement, int, error) {
	promised := make([]api.Placement, commitWaveforms)
	var taken, replans atomic.Int64
	clients, ctx := errgroup.WithContext(ctx)
	for range commitClients {
		clients.Go(func() error {
			operator, err := d.newClient()
			for i := int(taken.Add(1)) - 1; err == nil && i < len(promised); i = int(taken.Add(1)) - 1 {
				promised[i], err = submit(ctx, operator, replicated(waveformName(i), strategy, commitReplicas), &replans)
			}
			return err
		})
	}
	err := clients.Wait()
	return promised, int(replans.Load()), err
}

// submit plans again if another client has taken the room, which a preview does not hold.
func submit(ctx context.Context, operator *client.Client, spec *api.WaveformSpec, replans *atomic.Int64) (api.Placement, error) {
	for {
		change, err := planChange(ctx, operator, spec, api.Ref{})
		if err != nil {
			return nil, err
		}
		if _, err := operator.Submit(ctx, rand.Text(), change); !api.HasCode(err, api.CodeNoFit) {
			return change.Placement, err
		}
		replans.Add(1)
	}
}

// readBack fails unless the domain has every component as running where it was promised.
func readBack(ctx context.Context, d *domain, promised []api.Placement) error {
	status, err := d.Status(ctx)
	if err != nil {
		return err
	}
	if len(status.Waveforms) != len(promised) {
		return fmt.Errorf("%d of %d waveforms are there after kill -9", len(status.Waveforms), len(promised))
	}
	for i, w := range status.Waveforms {
		running := api.Placement{}
		for _, c := range w.Components {
			if c.State == api.StateRunning {
				running[c.Name] = c.Node
			}
		}
		if len(w.Components) != commitReplicas || !maps.Equal(running, promised[i]) {
			return errors.New("after kill -9, waveform " + w.Name + " is not running as it was acknowledged")
		}
	}
	return nil
}
