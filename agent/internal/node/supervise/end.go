package supervise

import (
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// endingState is how far this agent has got with a tombstone. A later one starts over.
type endingState struct {
	released, tidied bool
	// deleting is set from the first Delete on. A write would then bring the record back.
	deleting, removed bool
	// retry is when to repeat a Delete that failed.
	retry   time.Time
	killed  bool
	keptDir string
}

// orderEnd takes a tombstone. Nothing else ends a component that runs well.
func (m *Machine) orderEnd() {
	if m.record.Ending {
		return
	}
	m.change().Ending = true
	m.run.site = nil
	if m.action != Stop && m.action != ContinueStop {
		m.cancel(m.action)
	}
}

func (m *Machine) end() {
	switch r, e := &m.record, &m.ending; {
	case r.SpeaksCORBA() && !e.released && r.Status.IOR != "" && m.Report(m.env).State != api.StatePaused:
		m.begin(Release)
	case r.SpeaksCORBA() && !e.released:
		m.begin(Disconnect)
	case m.run.attached:
		m.stop()
	case len(r.ToInspect()) > 0:
		m.releaseAll()
	case !e.tidied:
		m.begin(Tidy)
	case m.reached(e.retry):
		m.begin(Delete)
		e.deleting = e.deleting || m.action == Delete
	}
}

func (m *Machine) endingDone(action Action, d Done) {
	switch e := &m.ending; {
	case action == Release || action == Disconnect:
		e.released = true
	case action == Tidy:
		e.tidied, e.keptDir = true, d.KeptDir
	case d.Outcome == OK:
		e.removed = true
		m.out.Ended = &nodeapi.Ended{ID: m.record.ID, Killed: e.killed, KeptDir: e.keptDir}
	default:
		// The tombstone is not acknowledged yet, as a later agent would take the instance up again.
		if e.retry.IsZero() {
			m.log("cannot remove the component's record, and keeps trying", "error", d.Err)
		}
		e.retry = m.env.Now.Add(writeRetry)
	}
}
