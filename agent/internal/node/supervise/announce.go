package supervise

import (
	"fmt"
	"time"

	"terraform-provider-rh/internal/api"
)

// An instance may cause eventBurst events of a sort at once, and after that one in each
// eventPeriod. Otherwise a night's crash loop would push all other events out of the domain.
const (
	eventBurst  = 5
	eventPeriod = 10 * time.Minute
)

// eventLimit is a token bucket.
type eventLimit struct {
	// full is when the whole burst is allowed again.
	full time.Time
	// skipped counts the events that were left out since the last that was not.
	skipped int
}

// emitWithin emits an event, unless the limit has been reached.
func (m *Machine) emitWithin(limit *eventLimit, kind api.EventKind, cause string) {
	if limit.full.Before(m.env.Now) {
		limit.full = m.env.Now
	}
	if limit.full.Sub(m.env.Now) > (eventBurst-1)*eventPeriod {
		limit.skipped++
		return
	}
	if limit.skipped > 0 {
		cause += fmt.Sprintf(" (and %d more since the last such event)", limit.skipped)
	}
	limit.full, limit.skipped = limit.full.Add(eventPeriod), 0
	m.emit(kind, cause)
}

// announceExit tells the domain at once that a run is over, and returns the exit.
func (m *Machine) announceExit(kind api.EventKind, exit Exit) Exit {
	if afterExit(m.record.Policy, m.record.onTrial(), exit.Success).Over() {
		m.exitEvents = eventLimit{} // An instance's last exit is always told.
	}
	m.emitWithin(&m.exitEvents, kind, exit.Cause)
	return exit
}

// muted reports whether the latest exit got no event. What follows from it then gets none either, and no line in the agent's log.
func (m *Machine) muted() bool { return m.exitEvents.skipped > 0 }

// announceTrouble tells of a condition that lasts, and announceRecovery of its end.
func (m *Machine) announceTrouble(kind api.EventKind, cause string) {
	m.emitWithin(&m.troubleEvents, kind, cause)
}

func (m *Machine) announceRecovery(cause string) {
	if m.troubleEvents.skipped == 0 {
		m.emit(api.EventRecovered, cause)
	}
}
