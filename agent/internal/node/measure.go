package node

import (
	"context"
	"math/rand/v2"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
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
	// Counting from anywhere keeps nodes that start together out of step.
	for ticks, count := time.Tick(gpp.SamplePeriod), rand.N(1000); ctx.Err() == nil; count++ {
		now, facts := time.Now(), n.currentFacts()
		if now.Sub(surveyed) >= surveyPeriod {
			surveyed, surveyErr = now, Survey(n.Machine, &facts)
		} else if mounts, err := n.Machine.Mounts(); err == nil {
			facts.Mounts = mounts
		}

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
		for name, failure := range load.Errors {
			if n.load.Errors[name] == "" {
				n.Log.Warn("a measurement failed", "measurement", name, "error", failure)
			}
		}
		if n.load = load; count%n.reportEvery == 0 {
			n.announce()
		}
		n.mu.Unlock()
		n.changeFacts(func(own *api.Facts) { facts.Slots = own.Slots; *own = facts })

		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// sample measures once, and gives each owner its reading.
func (n *Node) sample(ctx context.Context, now time.Time, sampler *host.Sampler, m *meter) api.Load {
	usages, usageErr := n.tracker.Measure()
	threads := 0
	for _, usage := range usages {
		threads += usage.Threads
	}
	owners := n.allOwners()
	var jobs []*process.Process
	for _, o := range owners {
		o.mu.Lock()
		if r := &o.record; r.SpeaksCORBA() && !r.IsHost() && !r.Status.Started {
			m.forgetRecent(o.process)
		}
		if o.record.Policy.Job && o.process != nil {
			jobs = append(jobs, o.process)
		}
		o.mu.Unlock()
	}
	load, readings := m.add(now, sampler.Sample(now, threads), usages)
	if usageErr != nil {
		load.Errors["processes"] = usageErr.Error()
	}
	for _, p := range jobs {
		r := readings[p]
		r.ioRate = m.ioRate(p)
		readings[p] = r
	}
	paused := map[process.Identity]bool{}
	for p, usage := range usages {
		if usage.Paused {
			paused[p.Identity] = true
		}
	}
	for _, o := range owners {
		if o.takeReading(readings, paused) {
			o.boundLog(ctx)
		}
	}
	return load
}

// takeReading reports whether the owner has a process.
func (o *owner) takeReading(readings map[*process.Process]reading, paused map[process.Identity]bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reading = readings[o.process]; o.record.Hosted() {
		o.reading.Paused = paused[o.record.HostProcess]
	}
	return o.process != nil
}

// boundLog trims the log, and follows a component that floods it more closely
// than the samples do.
func (o *owner) boundLog(ctx context.Context) {
	trimmed, err := o.output.Trim()
	if err != nil && !o.trimFailed {
		o.log("cannot cut the log down", "error", err)
	}
	if o.trimFailed = err != nil; !trimmed || o.flooding.Swap(true) {
		return
	}
	o.node.running.Go(func() {
		defer o.flooding.Store(false)
		for last := time.Now(); ctx.Err() == nil && time.Since(last) < 2*gpp.SamplePeriod; wait.For(ctx, floodCheck) {
			if trimmed, _ := o.output.Trim(); trimmed {
				last = time.Now()
			}
		}
	})
}
