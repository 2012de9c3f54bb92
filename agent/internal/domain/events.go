package domain

import (
	"fmt"
	"log/slog"
	"slices"

	"terraform-provider-rh/internal/api"
)

// eventsPerAnswer keeps an answer small; the caller asks again for the rest.
const eventsPerAnswer = 1_000

// eventKey sorts in the store as the numbers do.
func eventKey(sequence uint64) string { return fmt.Sprintf("%020d", sequence) }

// emit adds an event to the next commit, and drops the oldest if there are too many.
func (d *Core) emit(event api.Event) {
	d.lastEvent++
	event.Sequence, event.Message = d.lastEvent, api.Printable(event.Message)
	if event.Time.IsZero() {
		event.Time = d.Now.UTC()
	}
	if n := d.nodes.rows[event.Node]; n != nil {
		event.DeviceID = n.Ref.ID
	}
	d.events.put(eventKey(event.Sequence), &event)
	if event.Sequence > api.MaxEvents {
		d.events.delete(eventKey(event.Sequence - api.MaxEvents))
	}
}

// logEvents is for after their commit.
func (d *Core) logEvents(upTo uint64) {
	for ; d.lastLogged < upTo; d.lastLogged++ {
		if event := d.events.rows[eventKey(d.lastLogged+1)]; event != nil {
			d.log(slog.LevelInfo, event.Message, "event", event.Kind)
		}
	}
}

func (d *Core) emitDeployment(w *waveform, news string) {
	d.emit(api.Event{Kind: api.EventDeployment, Waveform: w.Name, ApplicationID: w.Ref.ID, Message: "waveform " + w.Name + " " + news})
}

var nodesKinds = []api.EventKind{api.EventAbnormalTermination, api.EventForcedKill, api.EventProgrammed}

// takeEvents keeps a node's events, each once, and only the kinds that are its to tell.
func (d *Core) takeEvents(node string, events []api.Event) {
	for _, e := range events {
		if d.eventKeys[e.Key] || !slices.Contains(nodesKinds, e.Kind) {
			continue
		}
		event := api.Event{
			Key: e.Key, Time: e.Time, Kind: e.Kind, Node: node, Waveform: e.Waveform, Component: e.Component, ComponentID: e.ComponentID,
			Cause: fmt.Sprintf("%.500s", e.Cause), Message: fmt.Sprintf("%s of %s on %s %.500s", e.Component, e.Waveform, node, e.Cause),
		}
		if w, _ := d.instanceOn(node, e.Waveform, e.ComponentID); w != nil {
			event.ApplicationID = w.Ref.ID
		}
		d.emit(event)
	}
}

// LastEvent returns the sequence number of the newest event that is stored.
func (d *Core) LastEvent() uint64 { return d.lastLogged }

// Events returns the first of the stored events after a sequence number.
func (d *Core) Events(after uint64) []api.Event {
	events := []api.Event{}
	oldest := d.lastEvent - uint64(len(d.events.rows)) + 1
	for sequence := max(after+1, oldest); sequence <= d.lastLogged && len(events) < eventsPerAnswer; sequence++ {
		if event := d.events.rows[eventKey(sequence)]; event != nil {
			events = append(events, *event)
		}
	}
	return events
}
