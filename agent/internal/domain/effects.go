package domain

import (
	"log/slog"

	"terraform-provider-rh/internal/api"
)

// Effects is what the steps since it was last taken ask of the world outside, other than writes.
type Effects struct {
	// Wakeups are in the order of their nodes.
	Wakeups []Wakeup
	Log     []LogLine
	// NodeReturned is set if a node has reported for the first time, or after a silence.
	NodeReturned bool
}

// Wakeup says that a node's assignments may have changed.
type Wakeup struct {
	Node string
	// Urgent is false if only a create has changed them. That can wait, as it has stopped nothing.
	Urgent bool
}

// LogLine is a line for the agent's log, in the terms of log/slog.
type LogLine struct {
	Level   slog.Level
	Message string
	Args    []any
}

// takeEffects returns the effects that have gathered, and forgets them.
func (d *Core) takeEffects() Effects {
	if d.referencesChanged {
		d.wakeWired()
		d.referencesChanged = false
	}
	effects := d.effects
	d.effects = Effects{}
	if len(d.wakeups) > 0 {
		for node, urgent := range api.Sorted(d.wakeups) {
			effects.Wakeups = append(effects.Wakeups, Wakeup{node, urgent})
		}
		d.wakeups = map[string]bool{}
	}
	return effects
}

// log adds a line to the effects.
func (d *Core) log(level slog.Level, message string, args ...any) {
	d.effects.Log = append(d.effects.Log, LogLine{level, message, args})
}

// The functions that wake nodes are not exported. They are called from where records
// change, so that code outside this package has only to put the record.

func (d *Core) wake(node string) { d.wakeups[node] = true }

func (d *Core) wakeAll() {
	for node := range d.links {
		d.wake(node)
	}
}

// wakeWired wakes the nodes that may have to connect anew, as a component has
// got or lost its reference.
func (d *Core) wakeWired() {
	for name := range d.withLinks {
		for _, in := range d.waveforms.rows[name].Instances {
			if in.Wanted != nil && len(in.Wanted.Links) > 0 {
				d.wake(in.Node)
			}
		}
	}
}

// putInstance stores a change to one instance of w, and has its node told.
func (d *Core) putInstance(w *waveform, in *instance) {
	d.waveforms.put(w.Name, w)
	d.wakeups[in.Node] = d.wakeups[in.Node] || !w.beingCreated()
	if in.Job != nil {
		d.unsettle(in.Node) // A job is charged only while it has a slot.
	}
	if in.Ending && in.Status.IOR != "" {
		d.referencesChanged = true
	}
}

// beingCreated reports whether the waveform's first roll-out is still going forwards.
func (w *waveform) beingCreated() bool { return w.Current == nil && w.Rollout.mayFail() }
