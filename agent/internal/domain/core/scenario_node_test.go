package core_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// scriptedNode runs nothing, and reports what a real node would. Like a real one,
// it keeps an instance until a tombstone names it.
type scriptedNode struct {
	facts    model.Facts
	cutOff   bool
	failures *failures
	// heldPorts are those of other programs.
	heldPorts []api.SocketPort
	// seats is a number of free seats, or else why they cannot be counted. counted has the last answer for each pool.
	seats   string
	counted map[string]nodeapi.SeatCount
	// started has when each instance began to run, once seats is set.
	started map[string]time.Time
	// work is what it was last assigned. The maps are by instance ID.
	work      nodeapi.Assignments
	instances map[string]model.Assignment
	states    map[string]api.State
}

func newScriptedNode(name string, cores float64) *scriptedNode {
	return &scriptedNode{failures: newFailures(), instances: map[string]model.Assignment{}, states: map[string]api.State{},
		counted: map[string]nodeapi.SeatCount{}, started: map[string]time.Time{}, facts: model.Facts{
			Protocol: model.Protocol,
			Hardware: api.Hardware{CPUCores: cores, MemoryMB: 1000, OSName: "Linux", ProcessorName: "x86_64"},
			Address:  name + ":7421", Machine: name, Ports: model.PortRange{First: 100, Last: 109},
		}}
}

func (n *scriptedNode) obey(work nodeapi.Assignments) {
	n.work = work
	for _, a := range work.Instances {
		known, has := n.instances[a.ID]
		a.Goal = max(a.Goal, known.Goal)
		if has {
			a.Seen = known.Seen // It counts only when the node first hears of the instance.
		}
		n.instances[a.ID] = a
	}
}

// report also returns a line for each instance whose state has changed.
func (n *scriptedNode) report(now time.Time, finished map[string]bool, latency *float64) (report nodeapi.Report, news []string) {
	report = nodeapi.Report{Facts: &n.facts, Load: nodeapi.Load{Gauges: map[string]float64{api.CPUIdle: 100}}}
	for _, f := range n.work.Filers {
		report.Samples = append(report.Samples, nodeapi.LatencySample{Filer: f.Name, Sequence: uint64(now.Unix()), Milliseconds: latency})
	}
	for _, query := range n.work.SeatQueries {
		if n.counted[query.Pool].ID != query.ID {
			free, err := strconv.ParseInt(n.seats, 10, 64)
			count := nodeapi.SeatCount{ID: query.ID, Pool: query.Pool, Free: free}
			if err != nil {
				count.Error = n.seats
			}
			n.counted[query.Pool], news = count, append(news, fmt.Sprintf("counts %s at %s: %s", query.Pool, now.Format("04:05"), n.seats))
		}
		report.SeatCounts = append(report.SeatCounts, n.counted[query.Pool])
	}
	for _, id := range n.work.Tombstones {
		report.Ended = append(report.Ended, nodeapi.Ended{ID: id})
	}
	for _, id := range slices.Sorted(maps.Keys(n.instances)) {
		a := n.instances[id]
		name := a.Waveform + "/" + a.Component
		if slices.Contains(n.work.Tombstones, id) {
			delete(n.instances, id)
			news = append(news, name+" ended")
			continue
		}
		status := scriptedStatus(a, finished[name] || n.states[id] == api.StateFinished)
		if n.failures.crashing[name] && status.State == api.StateRunning {
			news = append(news, name+" crashed")
		}
		for _, path := range a.DevicePaths() {
			if status.State == api.StateRunning && slices.Contains(n.facts.AbsentDevices, path) {
				status = api.InstanceStatus{State: api.StateWaiting, Cause: "is waiting for " + path}
			}
		}
		status = n.failures.overlay(a, n.states[id], status, now)
		if n.seats != "" && status.State == api.StateRunning {
			n.started[id] = cmp.Or(n.started[id], now)
			status.StartedAt = n.started[id]
		}
		taken := n.checkPorts(a, &status)
		if n.states[id] != status.State {
			n.states[id], news = status.State, append(news, name+" "+string(status.State))
		}
		report.Instances = append(report.Instances, nodeapi.InstanceReport{ID: id, Waveform: a.Waveform, Component: a.Component, InstanceStatus: status, Recovery: a.Recovery, TakenPorts: taken})
	}
	slices.Sort(news)
	return report, news
}

// scriptedStatus knows the commands "crash" and "hang". Any other runs.
func scriptedStatus(a model.Assignment, finished bool) api.InstanceStatus {
	switch {
	case a.Seen == api.StateFailed:
		return api.InstanceStatus{State: api.StateFailed, Cause: "was lost"}
	case a.Goal == model.GoalFetch:
		return api.InstanceStatus{State: api.StateFetched}
	case a.Goal == model.GoalStage:
		return api.InstanceStatus{State: api.StateStaged}
	case len(a.Slots.Needs) > 0 && slices.Contains(a.Slots.Needs[0].Command, "crash"):
		return api.InstanceStatus{State: api.StateFailed, Cause: "could not have its slot programmed"}
	case finished:
		return api.InstanceStatus{State: api.StateFinished}
	case a.Suspension != nil && !a.Suspension.Lifted:
		return api.InstanceStatus{State: api.StateSuspended, Released: len(a.Suspension.Licenses) > 0}
	case a.SpeaksCORBA():
		return linkedStatus(a)
	case a.Command[0] == "crash":
		return api.InstanceStatus{State: api.StateFailed, Cause: "crashed"}
	case a.Command[0] == "hang":
		return api.InstanceStatus{State: api.StateSettling}
	}
	return api.InstanceStatus{State: api.StateRunning}
}
