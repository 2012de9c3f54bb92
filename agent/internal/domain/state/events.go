package state

import (
	"fmt"
	"log/slog"

	"terraform-provider-rh/internal/api"
)

// EventKey pads a sequence number, so that the store keeps events in order.
func EventKey(sequence uint64) string { return fmt.Sprintf("%020d", sequence) }

// Emit adds an event to the next commit, and drops the oldest if there are too many.
func (db *DB) Emit(event api.Event) {
	db.LastEvent++
	event.Sequence, event.Message = db.LastEvent, api.Printable(event.Message)
	if event.Time.IsZero() {
		event.Time = db.Now.UTC()
	}
	if n := db.Nodes.Rows[event.Node]; n != nil {
		event.DeviceID = n.Ref.ID
	}
	db.Events.Put(EventKey(event.Sequence), &event)
	if event.Sequence > api.MaxEvents {
		db.Events.Delete(EventKey(event.Sequence - api.MaxEvents))
	}
}

// EmitChange is Emit for a change that the Actor has asked for.
func (db *DB) EmitChange(event api.Event) {
	event.By = db.Actor
	db.Emit(event)
}

// LogEvents logs the events up to a sequence number, once they are stored.
func (db *DB) LogEvents(upTo uint64) {
	for ; db.LastLogged < upTo; db.LastLogged++ {
		if event := db.Events.Rows[EventKey(db.LastLogged+1)]; event != nil {
			args := []any{"event", event.Kind}
			if event.By != "" {
				args = append(args, "by", event.By)
			}
			db.Log(slog.LevelInfo, event.Message, args...)
		}
	}
}

// EmitDeployment adds an event about a roll-out. news is a sentence without its subject.
func (db *DB) EmitDeployment(w *Waveform, news string) { db.EmitDeploymentOf(w, w.Rollout, news) }

// EmitDeploymentOf is EmitDeployment for a roll-out that may have ended. The event names who last asked for it.
func (db *DB) EmitDeploymentOf(w *Waveform, r *Rollout, news string) {
	event := api.Event{Kind: api.EventDeployment, Waveform: w.Name, ApplicationID: w.Ref.ID, Message: ResourceKey(w.Kind(), w.Name) + " " + news}
	if r != nil && len(r.Operations) > 0 {
		event.By = api.Value(db.Operations.Rows[r.Operations[len(r.Operations)-1]], Operation{}).By
	}
	db.Emit(event)
}

// EmitResourceChange adds an event about a change that needs no roll-out. news is a sentence without its subject.
func (db *DB) EmitResourceChange(by string, kind api.Kind, name, news string) {
	event := api.Event{Kind: api.EventChange, By: by, Resource: ResourceKey(kind, name), Message: ResourceKey(kind, name) + " " + news}
	switch kind {
	case api.KindNode:
		event.Node = name
	case api.KindFiler:
		event.Filer = name
	case api.KindWaveform, api.KindDevice:
		event.Waveform, event.ApplicationID = name, db.Ref(api.KindWaveform, name).ID
	default:
	}
	db.Emit(event)
}
