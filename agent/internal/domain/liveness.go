package domain

import (
	"fmt"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// The bounds of how long a node may go unheard before it is down.
const (
	DefaultDownAfter = 10 * time.Second
	LeastDownAfter   = 3 * time.Second
)

// longestTick is the longest gap between upkeeps in which the domain counts as having listened.
const longestTick = 4 * gpp.SamplePeriod

// watchNodes marks down the nodes that have been silent while the domain listened.
func (d *Core) watchNodes() {
	now := d.Now
	if now.Sub(d.lastUpkeep) > longestTick {
		d.listeningSince = now // it was stopped, or starved
	}
	d.lastUpkeep = now
	if !d.hasListened() {
		return
	}
	heard, fading := 0, 0
	for _, s := range d.allSites() {
		if now.Sub(s.link.heard) < d.downAfter/2 {
			heard++
		} else if s.agent != nil && (!s.agent.Down || s.agent.Doubted) {
			fading++
		}
	}
	// The one that is still heard would be the domain's own.
	cutOff := heard <= 1 && fading >= 2
	if heard <= 1 {
		d.aloneAt = now
	}
	for _, s := range d.allSites() {
		switch a := s.agent; {
		case a == nil:
		case !a.Down && now.Sub(s.link.heard) >= d.downAfter:
			a.Down, a.Doubted = true, cutOff
			d.agents.put(s.name, a)
			d.emit(api.Event{Kind: api.EventNodeDown, Node: s.name, Message: fmt.Sprintf("%s is down: it has not reported for %s", s.name, d.downAfter)})
		// Others are heard again, and this one has had the time to follow.
		case a.Doubted && now.Sub(d.aloneAt) >= d.downAfter:
			a.Doubted = false
			d.agents.put(s.name, a)
		}
		if s.down() {
			d.markInstancesDown(s.name)
		}
	}
}

// hasListened is false for a while after the domain was away, when silence says nothing of a node.
func (d *Core) hasListened() bool { return d.Now.Sub(d.listeningSince) >= d.downAfter }

func (d *Core) markInstancesDown(node string) {
	for _, w := range d.waveformsOn(node) {
		for _, in := range w.instancesOn(node) {
			d.markDown(w, in)
		}
	}
}

// markDown stands until the node's next report. The reference stays, as the
// component's peers may well reach it.
func (d *Core) markDown(w *waveform, in *instance) {
	if status := in.Status; !status.State.Over() && status.State != api.StateNodeDown {
		in.LastHeard, status.State, status.Cause, status.Log = status.State, api.StateNodeDown, "is out of reach, as its node is down", ""
		d.setStatus(in, status)
		d.waveforms.put(w.Name, w)
	}
}

// heardFrom takes note of a report.
func (d *Core) heardFrom(node string) {
	l := d.link(node)
	if !l.reported || !d.connected(node) {
		d.effects.NodeReturned = true
	}
	l.reported, l.heard = true, d.Now
	if a := d.agents.rows[node]; a != nil && a.Down {
		a.Down, a.Doubted = false, false
		d.agents.put(node, a)
		d.emit(api.Event{Kind: api.EventNodeUp, Node: node, Message: node + " reports again"})
	}
}

func (d *Core) connected(node string) bool {
	l := d.links[node]
	return l != nil && d.Now.Sub(l.heard) < d.downAfter
}

// doubt tells of nodes whose silence is not acted on, or is empty.
func (d *Core) doubt() string {
	doubted := map[string]bool{}
	for _, s := range d.allSites() {
		if s.down() && !s.lost() {
			doubted[s.name] = true
		}
	}
	if len(doubted) == 0 {
		return ""
	}
	return "All other nodes fell silent together (" + joinKeys(doubted) + "), so it may be the domain that is cut off. " +
		"Nothing on them is replaced until another node is heard, or they are fenced."
}

// heartbeatsPerSecond is what a large fleet is asked to keep to, as far as downAfter allows.
const heartbeatsPerSecond = 500

// reportEvery returns after how many samples a node is to report. A node may miss two such reports before it is down.
func reportEvery(nodes int, downAfter time.Duration) int {
	period := min(time.Duration(nodes)*time.Second/heartbeatsPerSecond, downAfter/3)
	return max(1, int(period/gpp.SamplePeriod))
}

// startListening is for when the domain begins to take reports.
func (d *Core) startListening() { d.listeningSince, d.lastUpkeep = d.Now, d.Now }
