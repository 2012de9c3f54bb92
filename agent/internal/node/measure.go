package node

import (
	"context"
	"math/rand/v2"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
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
	mounts := n.Machine.WatchMounts()
	defer mounts.Close()
	var surveyed time.Time
	var surveyErr error
	// The count begins at random, so that nodes that start together do not report together.
	for count := rand.N(1000); ctx.Err() == nil; count++ {
		now := time.Now()
		switch {
		case now.Sub(surveyed) >= surveyPeriod:
			surveyed = now
			n.refreshFacts(func(facts *model.Facts) { surveyErr = Survey(n.Machine, facts) })
		case mounts.Changed() || len(n.isolation.unconfined) > 0:
			n.refreshFacts(func(facts *model.Facts) {
				if listed, err := n.Machine.Mounts(); err == nil {
					facts.Mounts = listed
				}
			})
		}

		load, news := n.sample(ctx, now, sampler, m)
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
		if count%n.pace.QuietEvery == 0 || count%n.pace.ReportEvery == 0 && (news || loadIsNews(load, n.reportedLoad)) {
			n.requestReport()
		}
		n.mu.Unlock()
		for name, failure := range load.Errors {
			if earlier[name] == "" {
				n.Log.Warn("a measurement failed", "measurement", name, "error", failure)
			}
		}

		// A load is not taken over less than half a period, as the kernel counts in hundredths of a second.
		pause := wait.UntilBeat(gpp.SamplePeriod)
		if time.Since(now)+pause < gpp.SamplePeriod/2 {
			pause += gpp.SamplePeriod
		}
		wait.For(ctx, pause)
	}
}

// refreshFacts has read fill in some of the facts, which it does without the lock.
func (n *Node) refreshFacts(read func(*model.Facts)) {
	facts := n.currentFacts()
	read(&facts)
	facts.Unconfined = n.isolation.unconfinedWaveforms()
	n.changeFacts(func(own *model.Facts) {
		facts.Slots, facts.AbsentDevices, facts.Radios = own.Slots, own.AbsentDevices, own.Radios // Others keep these.
		*own = facts
	})
}

// totals is what one sample finds of all instances together.
type totals struct {
	cores   float64
	threads int
	// jobs are those that run, and paused the components that have been stopped.
	jobs   []*process.Process
	paused map[process.Identity]bool
	// news is set if the domain should hear of the sample at once.
	news bool
}

// sample measures once, and gives each instance its reading.
func (n *Node) sample(ctx context.Context, now time.Time, sampler *host.Sampler, m *meter) (load nodeapi.Load, news bool) {
	scanErr := n.tracker.Scan()
	sum := totals{paused: map[process.Identity]bool{}}
	var guests []*instance
	for _, in := range n.allInstances() {
		in.mu.Lock()
		r, p := in.machine.Record(), in.process
		in.mu.Unlock()
		if r.Hosted() {
			guests = append(guests, in)
		} else if p != nil {
			in.measure(ctx, now, p, &r, &sum)
		}
		// The queue is steered by what jobs report, and a suspended one is resumed if the domain seems to be away.
		sum.news = sum.news || r.Policy.Job && !r.Status.State.Over()
	}
	for _, in := range guests {
		in.mu.Lock()
		in.reading.Paused = sum.paused[process.Identity(in.machine.Record().HostProcess)]
		in.mu.Unlock()
	}
	n.jobLoads.Sample(sum.jobs, n.filerPaths())
	err := n.tracker.Balance()
	if err != nil {
		n.Log.Error("cannot weigh the components against each other", "error", err)
	}

	load = m.add(sampler.Sample(now, sum.threads), sum.cores)
	if scanErr != nil {
		load.Errors["processes"] = scanErr.Error()
	}
	return load, sum.news
}

// measure samples an instance's process, adds it to the totals, and holds it to its bounds.
func (in *instance) measure(ctx context.Context, now time.Time, p *process.Process, r *supervise.Record, sum *totals) {
	if in.meter.process != p {
		in.meter = componentMeter{process: p}
	}
	if r.Idle() { // Samples from before its start would lower its load after it.
		in.meter.window = gpp.Window{}
	}
	usage, hasRun := p.Measure(now)
	var read reading
	if usage.Processes > 0 {
		read = in.meter.add(now, usage)
		in.enforceShare(now, p, r, read)
	}
	if hasRun && !p.IsOwnChild() {
		in.boundLog(ctx)
	}

	sum.cores, sum.threads = sum.cores+read.cores, sum.threads+read.Threads
	if read.Paused {
		sum.paused[p.Identity] = true
	} else if r.Policy.Job {
		sum.jobs = append(sum.jobs, p)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.process == p {
		in.reading = read
	}
	sum.news = sum.news || in.reading.isNews(&in.reported)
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
