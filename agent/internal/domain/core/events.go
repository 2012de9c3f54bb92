package core

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// eventsPerAnswer keeps an answer small; the caller asks again for the rest.
const eventsPerAnswer = 1_000

var nodesKinds = []api.EventKind{
	api.EventAbnormalTermination, api.EventExited, api.EventCrashLoop, api.EventUnhealthy, api.EventRecovered, api.EventGaveUp,
	api.EventForcedKill, api.EventOverMemory, api.EventProgrammed, api.EventNotServed,
}

// takeEvents keeps each of a node's events once, if it is of a kind that nodes may report.
func (c *Core) takeEvents(node string, events []api.Event) {
	for _, e := range events {
		if c.State.EventKeys[e.Key] || !slices.Contains(nodesKinds, e.Kind) {
			continue
		}
		event := api.Event{
			Key: e.Key, Time: e.Time, Kind: e.Kind, Node: node, Waveform: e.Waveform, Component: e.Component, ComponentID: e.ComponentID,
			Cause: fmt.Sprintf("%.500s", e.Cause), Message: fmt.Sprintf("%s of %s on %s %.500s", e.Component, e.Waveform, node, e.Cause),
		}
		if w, _ := c.State.InstanceOn(node, e.Waveform, e.ComponentID); w != nil {
			event.ApplicationID = w.Ref.ID
		}
		c.State.Emit(event)
	}
}

// LastEvent returns the sequence number of the newest event that is stored.
func (c *Core) LastEvent() uint64 { return c.State.LastLogged }

// Events returns the first of the stored events after a sequence number.
func (c *Core) Events(after uint64) []api.Event {
	events := []api.Event{}
	oldest := c.State.LastEvent - uint64(len(c.State.Events.Rows)) + 1
	for sequence := max(after+1, oldest); sequence <= c.State.LastLogged && len(events) < eventsPerAnswer; sequence++ {
		if event := c.State.Events.Rows[state.EventKey(sequence)]; event != nil {
			events = append(events, *event)
		}
	}
	return events
}
