//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	commitNodes      = 5000
	commitClients    = 8
	commitWaveforms  = 300
	commitReplicas   = 100
	commitPlacements = commitWaveforms * commitReplicas
	// The idle domain is left for idlePeriod, since the nodes that joined first still report at the pace
	// of a small fleet. It is then measured for as long. mostIdleCPU is in percent of one core.
	idlePeriod  = 10 * time.Second
	mostIdleCPU = 8
)

type commitCase struct{ store, strategy string }

// measuresIdle is true of one case, as neither store nor strategy bears on an idle domain.
func (c commitCase) measuresIdle() bool { return c == commitCases[0] }

// Each case in etcd is compared with one before it.
var commitCases = []commitCase{{inBbolt, api.StrategyTogether}, {inBbolt, api.StrategySpread}, {inEtcd, api.StrategyTogether}, {inEtcd, api.StrategySpread}}

type commitResult struct {
	// idle is the agent's CPU while nothing changes, in percent of one core.
	idle float64
	// These count from the first preview, and the CPU times until all run.
	acknowledged, running, agentCPU, benchCPU, etcdCPU time.Duration
	replans, markedDown                                int
}

// benchCommit measures how fast placements are committed durably through the API, and how fast they come to run.
func benchCommit(ctx context.Context, o options, out *report) error {
	out.row("store\tstrategy\tacknowledged\trunning\tCPU for each: domain\tetcd\tnodes and clients\tcores had\tplanned again\tmarked down")
	rates := map[commitCase]float64{}
	for _, c := range commitCases {
		name := c.strategy + " in " + c.store
		progress("committing %d placements on %d nodes, %s", commitPlacements, commitNodes, name)
		r, err := c.measure(ctx, o.agent)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rates[c] = commitPlacements / r.running.Seconds()
		each := func(cpu time.Duration) int64 { return cpu.Microseconds() / commitPlacements }
		out.row("%s\t%s\t%.0f/s\t%.0f/s\t%d µs\t%d µs\t%d µs\t%.1f\t%d\t%d", c.store, c.strategy,
			commitPlacements/r.acknowledged.Seconds(), rates[c], each(r.agentCPU), each(r.etcdCPU), each(r.benchCPU),
			(r.agentCPU+r.etcdCPU+r.benchCPU).Seconds()/r.running.Seconds(), r.replans, r.markedDown)
		if c.measuresIdle() {
			out.atMost("the idle domain's CPU, in % of a core", mostIdleCPU, r.idle)
		}
		if c.store == inBbolt {
			out.atLeast("placements/s until all run, "+name, 10_000, rates[c])
		} else {
			out.atLeast("the same against bbolt, "+name, 0.5, rates[c]/rates[commitCase{inBbolt, c.strategy}])
		}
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
	flags, err := startStore(c.store, dir)
	if err != nil {
		return r, err
	}
	d, err := startDomain(ctx, dir, program, flags...)
	if err != nil {
		return r, err
	}
	fleet, err := d.simulate(ctx, commitNodes)
	if err != nil {
		return r, err
	}
	defer fleet.Stop()
	if c.measuresIdle() {
		wait.For(ctx, idlePeriod)
		r.idle = cpuPercent(ctx, d.process.Pid, idlePeriod)
	}

	began, agentBefore, benchBefore, allBefore := time.Now(), cpuTimeOf(d.process.Pid), cpuTimeOf(os.Getpid()), cpuTime()
	promised, replans, err := submitAll(ctx, d, c.strategy, commitWaveforms)
	if err != nil {
		return r, err
	}
	r.acknowledged, r.replans = time.Since(began), replans
	if err := fleet.AwaitRunning(ctx, commitPlacements); err != nil {
		return r, err
	}
	r.running, r.agentCPU, r.benchCPU = time.Since(began), cpuTimeOf(d.process.Pid)-agentBefore, cpuTimeOf(os.Getpid())-benchBefore
	r.etcdCPU = max(0, cpuTime()-allBefore-r.agentCPU)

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
	if d, err = startDomain(ctx, dir, program, append(flags, "--down-after", patience.String())...); err != nil {
		return r, err
	}
	return r, readBack(ctx, d, promised)
}
