package simulated

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
)

// node takes each instance to its goal at once, but for its settle_time.
type node struct {
	name   string
	line   *nodeclient.Line
	booted time.Time
	// news holds a signal if there is something to report.
	news chan struct{}

	mu        sync.Mutex
	instances map[string]*nodeapi.InstanceReport
	ended     []nodeapi.Ended
	unsent    []api.Event
	lastPID   int
	// sampled is when the loads of the instances were last drawn.
	sampled time.Time
}

func (n *node) announce() {
	select {
	case n.news <- struct{}{}:
	default:
	}
}

func (n *node) apply(work nodeapi.Assignments) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, a := range work.Instances {
		if n.instances[a.ID] == nil {
			n.instances[a.ID] = &nodeapi.InstanceReport{ID: a.ID, Waveform: a.Waveform, Component: a.Component}
		}
		if in := n.instances[a.ID]; in.PID == 0 {
			n.advance(in, a)
		}
	}
	n.ended = nil
	for _, id := range work.Tombstones {
		delete(n.instances, id)
		n.ended = append(n.ended, nodeapi.Ended{ID: id})
		n.announce()
	}
}

func (n *node) advance(in *nodeapi.InstanceReport, a model.Assignment) {
	switch a.Goal {
	case model.GoalFetch:
		n.enter(in, api.StateFetched)
	case model.GoalStage:
		n.enter(in, api.StateStaged)
	case model.GoalRun:
		n.launch(in)
		in.WorkDir = "/var/lib/rh-agent/work/" + a.Waveform + "/" + a.Component
		n.enter(in, api.StateSettling)
		time.AfterFunc(a.Policy.SettleTime, func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.enter(in, api.StateRunning)
		})
	}
}

func (n *node) enter(in *nodeapi.InstanceReport, state api.State) {
	if in.State != state {
		in.State = state
		n.announce()
	}
}

func (n *node) launch(in *nodeapi.InstanceReport) {
	n.lastPID++
	in.PID, in.StartedAt = n.lastPID, time.Now().UTC()
}

func (n *node) crashOne() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, in := range n.instances {
		if in.State != api.StateRunning {
			continue
		}
		n.launch(in)
		in.Crashes, in.Cause = in.Crashes+1, "exited with status 1"
		n.unsent = append(n.unsent, api.Event{
			Key: fmt.Sprint(in.ID, "-", in.PID), Time: time.Now().UTC(), Kind: api.EventAbnormalTermination,
			Waveform: in.Waveform, Component: in.Component, ComponentID: in.ID, Cause: in.Cause,
		})
		n.announce()
		return true
	}
	return false
}

func (n *node) markSent(events int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.unsent = n.unsent[events:]
}

// report has measurements that keep changing, all well within the thresholds.
func (n *node) report() nodeapi.Report {
	n.mu.Lock()
	defer n.mu.Unlock()
	report := nodeapi.Report{Instances: make([]nodeapi.InstanceReport, 0, len(n.instances)), Ended: n.ended, Events: slices.Clone(n.unsent)}
	report.Made = nodeapi.Moment{Boot: n.name, Uptime: time.Since(n.booted)}
	load := &report.Load
	sampleIsDue := time.Since(n.sampled) >= samplePeriod
	if sampleIsDue {
		n.sampled = time.Now()
	}
	for _, in := range n.instances {
		if sampleIsDue && in.State == api.StateRunning {
			in.Cores = new(0.05 * rand.Float64())
		}
		load.ComponentCores += api.Value(in.Cores, 0)
		report.Instances = append(report.Instances, *in)
	}
	load.OtherCores = 0.05 * rand.Float64()
	load.SystemCores, load.Gauges = load.ComponentCores+load.OtherCores, map[string]float64{}
	for _, gauge := range api.Gauges {
		load.Gauges[gauge.Name] = 50 + 10*rand.Float64()
	}
	return report
}
