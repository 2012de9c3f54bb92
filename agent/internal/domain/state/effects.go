package state

import (
	"log/slog"
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Effects is what the core asks its caller to do, apart from writes. It gathers until TakeEffects is called.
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

// TakeEffects returns the effects that have gathered, and forgets them.
func (db *DB) TakeEffects() Effects {
	if len(db.referencesChanged) > 0 {
		db.wakeWired()
		clear(db.referencesChanged)
	}
	effects := db.Effects
	db.Effects = Effects{}
	if len(db.wakeups) > 0 {
		for node, urgent := range api.Sorted(db.wakeups) {
			effects.Wakeups = append(effects.Wakeups, Wakeup{node, urgent})
		}
		db.wakeups = map[string]bool{}
	}
	return effects
}

// Log adds a line to the effects.
func (db *DB) Log(level slog.Level, message string, args ...any) {
	db.Effects.Log = append(db.Effects.Log, LogLine{level, message, args})
}

// The functions that wake nodes are not exported. They are called from where records
// change, so that code outside this package has only to put the record.

// wake is for a change that may concern any of a node's instances.
func (db *DB) wake(node string) { db.wakeups[node], db.wokenAt[node] = true, db.tick() }

// wakeForLists is for a change to a node's tombstones or bundles, which alters the assignment of no instance.
func (db *DB) wakeForLists(node string) { db.wakeups[node] = true }

func (db *DB) wakeAll() {
	for node := range db.Sessions {
		db.wake(node)
	}
}

// wakeWired wakes the nodes that may have to connect anew, as a component has
// got or lost its reference. Its peers are in its own waveform, or in one with outer links.
func (db *DB) wakeWired() {
	maps.Copy(db.referencesChanged, db.withOuterLinks)
	for name := range db.referencesChanged {
		w := db.Waveforms.Rows[name]
		if w == nil {
			continue
		}
		for _, in := range w.Instances {
			if in.Wanted != nil && len(in.Wanted.Links) > 0 {
				db.wakeups[in.Node], w.changedAt = true, db.Clock+1
			}
		}
	}
	db.tick()
}

// hasOuterLinks reports whether a CORBA connection of w ends outside it.
func (w *Waveform) hasOuterLinks() bool {
	if slices.ContainsFunc(w.Versions(), func(v *Version) bool { return slices.ContainsFunc(v.Spec.Links(), isOuterLink) }) {
		return true
	}
	if w.Current == nil || w.Current.Spec.Assembly == nil {
		return false
	}
	// A restore drops a roll-out, and its instances keep the connections that they had been told to make.
	for _, in := range w.Instances {
		if in.Wanted != nil && slices.ContainsFunc(in.Wanted.Links, isOuterLink) {
			return true
		}
	}
	return false
}

func isOuterLink(l api.Link) bool {
	isOuter := func(end api.End) bool { return end.Waveform != "" || end.Request != "" || end.IsService() }
	return isOuter(l.Uses) || isOuter(l.Provides)
}

// PutInstance stores a change to one instance of w, and has its node told.
func (db *DB) PutInstance(w *Waveform, in *Instance) {
	db.Waveforms.Put(w.Name, w)
	db.wakeups[in.Node] = db.wakeups[in.Node] || !w.BeingCreated()
	if in.Job != nil {
		db.invalidateNode(in.Node) // A job is charged only while it has a slot.
	}
	if in.Ending && (in.SpeaksCORBA() || in.Status.IOR != "") {
		db.referencesChanged[w.Name] = true
	}
}
