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

// LogEvents logs the events up to a sequence number, once they are stored.
func (db *DB) LogEvents(upTo uint64) {
	for ; db.LastLogged < upTo; db.LastLogged++ {
		if event := db.Events.Rows[EventKey(db.LastLogged+1)]; event != nil {
			db.Log(slog.LevelInfo, event.Message, "event", event.Kind)
		}
	}
}

// EmitDeployment adds an event about a roll-out. news is a sentence without its subject.
func (db *DB) EmitDeployment(w *Waveform, news string) {
	db.Emit(api.Event{Kind: api.EventDeployment, Waveform: w.Name, ApplicationID: w.Ref.ID, Message: "waveform " + w.Name + " " + news})
}
