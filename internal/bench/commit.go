//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"terraform-provider-rh/internal/api"
)

const (
	commitClients    = 8
	commitWaveforms  = 300
	commitReplicas   = 100
	commitPlacements = commitWaveforms * commitReplicas
)

type commitCase struct {
	nodes    int
	strategy string
}

var commitCases = []commitCase{{1000, api.StrategyTogether}, {1000, api.StrategySpread}, {5000, api.StrategyTogether}, {5000, api.StrategySpread}}

type commitResult struct {
	// idle is the agent's CPU under heartbeats alone, in percent of one core.
	idle float64
	// These count from the first preview, and the CPU times until all run.
	acknowledged, running, agentCPU, benchCPU time.Duration
	replans, markedDown                       int
}

// benchCommit measures how fast placements are committed durably through the API.
func benchCommit(ctx context.Context, o options, out *report) error {
	out.row("nodes\tstrategy\tidle CPU\tacknowledged\trunning\tagent CPU\tbench CPU\tcores had\tplanned again\tmarked down\tread back")
	for _, c := range commitCases {
		name := fmt.Sprintf("%s on %d nodes", c.strategy, c.nodes)
		progress("committing %d placements, %s", commitPlacements, name)
		r, err := c.measure(ctx, o.agent)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rate := commitPlacements / r.acknowledged.Seconds()
		progress("  %.0f a second, with %.1f s of the agent's CPU", rate, r.agentCPU.Seconds())
		out.row("%d\t%s\t%.0f %%\t%.0f/s\t%.0f/s\t%.1f s\t%.1f s\t%.1f\t%d\t%d\t%d", c.nodes, c.strategy, r.idle,
			rate, commitPlacements/r.running.Seconds(), r.agentCPU.Seconds(), r.benchCPU.Seconds(),
			(r.agentCPU+r.benchCPU).Seconds()/r.running.Seconds(), r.replans, r.markedDown, commitPlacements)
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
	fleet, err := d.simulate(ctx, c.nodes)
	if err != nil {
		return r, err
	}
	defer fleet.Stop()
	r.idle = cpuPercent(ctx, d.process.Pid, 5*time.Second)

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
	// Their silence must not change the records before they are read.
	if d, err = startDomain(ctx, dir, program, "--down-after", patience.String()); err != nil {
		return r, err
	}
	return r, readBack(ctx, d, promised)
}
