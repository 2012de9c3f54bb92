package node

import (
	"context"
	"math/rand/v2"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/wait"
)

const (
	surveyPeriod = 10 * time.Second
	// floodCheck is how often a log is looked at while it keeps passing its bound.
	floodCheck = 10 * time.Millisecond
)

// keepMeasuring samples the machine and the components. Nothing that fails here
// stops it: the failure goes into the report.
func (n *Node) keepMeasuring(ctx context.Context) {
	sampler, m := n.Machine.NewSampler(n.Facts.Hardware.CPUCores), newMeter()
	var surveyed time.Time
	var surveyErr error
	// The count begins at random, so that nodes that start together do not report together.
	for ticks, count := time.Tick(gpp.SamplePeriod), rand.N(1000); ctx.Err() == nil; count++ {
		now, facts := time.Now(), n.currentFacts()
		if now.Sub(surveyed) >= surveyPeriod {
			surveyed, surveyErr = now, Survey(n.Machine, &facts)
		} else if mounts, err := n.Machine.Mounts(); err == nil {
			facts.Mounts = mounts
		}

		facts.Unconfined = n.isolation.unconfinedWaveforms()

		load := n.sample(ctx, now, sampler, m)
		if disk, err := n.cache.files.Disk(); err != nil {
			load.Errors["disk"] = err.Error()
		} else {
			load.Disk = &disk
		}
		if surveyErr != nil {
			load.Errors["topology"] = surveyErr.Error()
		}

		n.mu.Lock()
		earlier := n.load.Errors
		n.load = load
		if count%n.reportEvery == 0 {
			n.requestReport()
		}
		n.mu.Unlock()
		for name, failure := range load.Errors {
			if earlier[name] == "" {
				n.Log.Warn("a measurement failed", "measurement", name, "error", failure)
			}
		}
		n.changeFacts(func(own *model.Facts) {
			facts.Slots, facts.AbsentDevices, facts.Radios = own.Slots, own.AbsentDevices, own.Radios // Others keep these.
			*own = facts
		})

		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// sample measures once, and gives each instance its reading.
func (n *Node) sample(ctx context.Context, now time.Time, sampler *host.Sampler, m *meter) nodeapi.Load {
	usages, usageErr := n.tracker.Measure()
	threads := 0
	for _, usage := range usages {
		threads += usage.Threads
	}
	instances := n.allInstances()
	var jobs []*process.Process
	for _, in := range instances {
		in.mu.Lock()
		r := in.machine.Record()
		if r.Idle() {
			m.forgetRecent(in.process)
		}
		if r.Policy.Job && in.process != nil && !usages[in.process].Paused {
			jobs = append(jobs, in.process)
		}
		in.mu.Unlock()
	}
	load, readings := m.add(now, sampler.Sample(now, threads), usages)
	if usageErr != nil {
		load.Errors["processes"] = usageErr.Error()
	}
	n.jobLoads.Sample(jobs, n.filerPaths())
	paused := map[process.Identity]bool{}
	for p, usage := range usages {
		if usage.Paused {
			paused[p.Identity] = true
		}
	}
	for _, in := range instances {
		hasProcess := in.takeReading(readings, paused)
		if hasProcess {
			in.enforceShare(now)
			in.boundLog(ctx)
		}
	}
	err := n.tracker.Balance()
	if err != nil {
		n.Log.Error("cannot weigh the components against each other", "error", err)
	}
	return load
}

// takeReading keeps the latest sample, and reports whether the instance has a process.
func (in *instance) takeReading(readings map[*process.Process]reading, paused map[process.Identity]bool) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.reading = readings[in.process]
	if r := in.machine.Record(); r.Hosted() {
		in.reading.Paused = paused[process.Identity(r.HostProcess)]
	}
	return in.process != nil
}

// boundLog trims the log of a process that release 0.1.0 launched, which the keeper does not
// bound. It follows one that floods its log more closely than the samples do.
func (in *instance) boundLog(ctx context.Context) {
	trimmed, err := in.output.Trim()
	if err != nil && !in.trimFailed {
		in.node.logAbout(in.record(), "cannot cut the log down", "error", err)
	}
	in.trimFailed = err != nil
	if !trimmed {
		return
	}
	followed := in.flooding.Swap(true)
	if followed {
		return
	}
	in.node.running.Go(func() {
		defer in.flooding.Store(false)
		for last := time.Now(); ctx.Err() == nil && time.Since(last) < 2*gpp.SamplePeriod; wait.For(ctx, floodCheck) {
			trimmed, _ := in.output.Trim()
			if trimmed {
				last = time.Now()
			}
		}
	})
}
