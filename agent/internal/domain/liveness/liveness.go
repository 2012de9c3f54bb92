// Package liveness decides which nodes are down, and whether it may instead be the
// domain that is cut off.
package liveness

import (
	"fmt"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Monitor watches the nodes' reports.
type Monitor struct {
	*state.DB
	// listeningSince is when the domain last began to take reports without a gap. aloneAt is the last time at which it heard
	// from at most one node.
	listeningSince, lastUpkeep, aloneAt time.Time
}

// The bounds of how long a node may go unheard before it is down.
const (
	DefaultDownAfter = 10 * time.Second
	LeastDownAfter   = 3 * time.Second
)

// longestTick is the longest pause between two ticks after which the domain can still be sure that it has missed no
// report.
const longestTick = 4 * gpp.SamplePeriod

// WatchNodes marks down the nodes that have been silent while the domain listened.
func (mon *Monitor) WatchNodes() {
	now := mon.Now
	if now.Sub(mon.lastUpkeep) > longestTick {
		mon.listeningSince = now // The domain's process was paused or starved, so it may have missed reports.
	}
	mon.lastUpkeep = now
	if !mon.HasListened() {
		return
	}
	heard, fading := 0, 0
	for _, s := range mon.AllNodes() {
		if now.Sub(s.Session.Heard) < mon.DownAfter/2 {
			heard++
		} else if s.Agent != nil && (!s.Agent.Down || s.Agent.Doubted) {
			fading++
		}
	}
	// If at most one node is heard, that is probably the one on the domain's own machine.
	cutOff := heard <= 1 && fading >= 2
	if heard <= 1 {
		mon.aloneAt = now
	}
	for _, s := range mon.AllNodes() {
		switch a := s.Agent; {
		case a == nil:
		case !a.Down && now.Sub(s.Session.Heard) >= mon.DownAfter:
			a.Down, a.Doubted = true, cutOff
			mon.Agents.Put(s.Name, a)
			mon.Emit(api.Event{Kind: api.EventNodeDown, Node: s.Name, Message: fmt.Sprintf("%s is down: it has not reported for %s", s.Name, mon.DownAfter)})
		// Other nodes have been heard again for long enough, so this one is really down.
		case a.Doubted && now.Sub(mon.aloneAt) >= mon.DownAfter:
			a.Doubted = false
			mon.Agents.Put(s.Name, a)
		}
		if s.Down() {
			mon.markInstancesDown(s.Name)
		}
	}
}

// HasListened is false for a while after the domain was away, when silence says nothing of a node.
func (mon *Monitor) HasListened() bool { return mon.Now.Sub(mon.listeningSince) >= mon.DownAfter }

func (mon *Monitor) markInstancesDown(node string) {
	for _, w := range mon.WaveformsOn(node) {
		for _, in := range w.InstancesOn(node) {
			mon.MarkDown(w, in)
		}
	}
}

// HeardFrom takes note of a report, and says when the node is to be heard again.
func (mon *Monitor) HeardFrom(node string, onLine bool) nodeapi.Receipt {
	l, receipt := mon.Session(node), ReceiptFor(len(mon.Agents.Rows), mon.DownAfter, onLine)
	if mon.IsWatched(node) { // A watch ends with a report, which must not be put off.
		receipt.QuietEvery = receipt.ReportEvery
	}
	if l.Reported.IsZero() || !mon.Connected(node) {
		mon.Effects.NodeReturned = true
	}
	l.Reported, l.Heard, l.ReportDue = mon.Now, mon.Now, mon.Now.Add(time.Duration(receipt.QuietEvery)*gpp.SamplePeriod)
	if a := mon.Agents.Rows[node]; a != nil && a.Down {
		a.Down, a.Doubted = false, false
		mon.Agents.Put(node, a)
		mon.Emit(api.Event{Kind: api.EventNodeUp, Node: node, Message: node + " reports again"})
		mon.markUnfetchedPending(node)
	}
	return receipt
}

// Heartbeat counts as a sign of life only until the node's next report is due. So a node whose line is
// alive but whose reports have stopped is marked down too.
func (mon *Monitor) Heartbeat(node string, at time.Time) {
	if l := mon.Session(node); at.After(l.Heard) && at.Before(l.ReportDue) {
		l.Heard = at
	}
}

// markUnfetchedPending is for a node that is back. Its first report may not list the instances that it
// had yet to fetch. They must not count as down meanwhile, or plans would be refused, and a
// rollback would end without waiting for them.
func (mon *Monitor) markUnfetchedPending(node string) {
	for _, w := range mon.WaveformsOn(node) {
		for _, in := range w.InstancesOn(node) {
			if in.Status.State == api.StateNodeDown && in.LastHeard == api.StatePending {
				mon.SetStatus(in, api.InstanceStatus{State: api.StatePending})
			}
		}
	}
}

// DescribeDoubt warns users if nodes are silent but the domain itself may be cut off, so that it replaces nothing.
// Otherwise it returns "".
func (mon *Monitor) DescribeDoubt() string {
	doubted := map[string]bool{}
	for _, s := range mon.AllNodes() {
		if s.Down() && !s.Lost() {
			doubted[s.Name] = true
		}
	}
	if len(doubted) == 0 {
		return ""
	}
	return "All other nodes fell silent together (" + state.JoinKeys(doubted) + "), so it may be the domain that is cut off. " +
		"Nothing on them is replaced until another node is heard, or they are fenced."
}

// StartListening is for when the domain begins to take reports.
func (mon *Monitor) StartListening() { mon.listeningSince, mon.lastUpkeep = mon.Now, mon.Now }
