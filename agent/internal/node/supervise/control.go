package supervise

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// recheckPeriod is how often a fault is tried again, and an outside name is resolved
// again in case the object behind it has restarted.
const recheckPeriod = 3 * time.Second

// controlState is the progress of a round, which brings a component to the state of its
// Control. A round is a Connect and then a Configure.
type controlState struct {
	// connect and configure are set while that action is still to begin.
	connect, configure bool
	// target is the Control that the latest action worked on.
	target *model.Control
	// stopCause and connectCause are the failures of the latest Connect.
	stopCause, connectCause string
	// peerHung is set if the latest Connect timed out or was cut short.
	peerHung bool
	// recheck is when the next round begins unasked, or zero for never.
	recheck time.Time
}

// Component is the part of a Record that the calls to a component change.
type Component struct {
	Reference   string
	Started     bool
	Session     Session
	Connections map[string]Connection
}

// ComponentState returns that part.
func (r *Record) ComponentState() Component {
	return Component{r.Status.IOR, r.Status.Started, r.Session, r.Connections}
}

func (m *Machine) setComponent(c Component) {
	if !reflect.DeepEqual(c, m.record.ComponentState()) {
		r := m.change()
		r.Status.IOR, r.Status.Started, r.Session, r.Connections = c.Reference, c.Started, c.Session, c.Connections
	}
}

// needsSetUp reports whether the instance has yet to register and be initialized.
func (r *Record) needsSetUp() bool {
	return (r.SpeaksCORBA() || r.Hosted()) && r.Status.IOR == "" && !r.RunsAdoptee()
}

func (m *Machine) setUpDone(d Done) {
	m.setComponent(d.Component)
	switch d.Outcome {
	case aborted:
	case OK:
		m.due, m.out.Ready = m.env.Now.Add(m.record.Policy.SettleTime), true
	case Gone:
		m.run.gone = true
	default:
		m.change().Exit = new(m.abnormalExit(d.Cause))
	}
}

// controlChanged begins a round for a new Control. If only the values of properties have changed,
// they do not wait for a peer that hangs: the connections are left to the next recheck.
func (m *Machine) controlChanged(before *model.Control) {
	r, c := &m.record, &m.control
	if r.Control == nil || before != nil && before.Version == r.Control.Version && slices.Equal(before.Wires, r.Control.Wires) {
		return
	}
	onlyValues := before != nil && slices.Equal(before.Wires, r.Control.Wires) &&
		r.Status.Applied != "" && before.Started == r.Status.Started && r.Control.Started == r.Status.Started
	if onlyValues && !c.connect && (m.action == Connect || c.peerHung) {
		m.cancel(Connect)
		c.configure = true
	} else {
		c.connect = true
	}
}

// peerReady lets the components of one node find each other again while the domain is away.
func (m *Machine) peerReady(id string) {
	touches := func(w model.Wire) bool { return w.Uses.Instance == id || w.Provides.Instance == id }
	if m.record.Control != nil && slices.ContainsFunc(m.record.Control.Wires, touches) {
		m.control.connect = true
		m.cancel(Check)
	}
}

func (m *Machine) reconcileControl() {
	r, c := &m.record, &m.control
	if r.Control == nil || r.Status.IOR == "" || m.action != None {
		return
	}
	if !c.configure && !c.recheck.IsZero() && m.reached(c.recheck) {
		c.connect = true
	}
	c.target = r.Control
	switch {
	case c.connect:
		c.connect = !m.begin(Connect)
	case c.configure:
		c.configure = !m.begin(Configure)
	}
}

func (m *Machine) controlled(action Action, d Done) {
	r, c := &m.record, &m.control
	justStarted := d.Component.Started && !r.Status.Started
	m.setComponent(d.Component)
	if justStarted {
		m.change().Session.StoppedOutside = false
		// Only calls were made to it so far, so it has yet to show that it is ready.
		if r.Policy.Health.ShowsReadiness() {
			r.Checks.Unready, m.health = true, healthState{}
		}
	}
	// Its first start has to settle, like a first launch.
	if r.Status.Started && !r.WasStarted {
		m.change().Status.State, m.due = api.StateSettling, m.env.Now.Add(r.Policy.SettleTime)
	}
	if wasStarted := r.Status.Started || r.WasStarted && c.target.Started; wasStarted != r.WasStarted {
		m.change().WasStarted = wasStarted
	}
	switch {
	case action == Connect && d.Outcome == aborted:
		c.configure, c.peerHung = true, true
	case action == Connect:
		c.configure, c.peerHung, c.stopCause, c.connectCause = true, d.PeerHung, d.Cause, d.ConnectCause
	case d.Outcome != aborted:
		m.endRound(cmp.Or(c.stopCause, d.Cause))
	}
}

// endRound tells the domain that the Control has been acted on, and with what fault.
func (m *Machine) endRound(ownCause string) {
	r, c := &m.record, &m.control
	fault := r.redact(cmp.Or(ownCause, c.connectCause))
	unconnected := ownCause == "" && fault != ""
	if fault != r.Session.Fault {
		m.log("the component's fault has changed", "fault", cmp.Or(fault, "none"))
	}
	if fault != r.Session.Fault || unconnected != r.Session.Unconnected || c.target.Version != r.Status.Applied {
		m.change()
		r.Status.Applied, r.Session.Fault, r.Session.Unconnected = c.target.Version, fault, unconnected
	}
	c.recheck = time.Time{}
	if fault != "" || c.peerHung || slices.ContainsFunc(c.target.Wires, hasOutsideEnd) {
		c.recheck = m.env.Now.Add(recheckPeriod)
	}
}

func hasOutsideEnd(w model.Wire) bool {
	named := func(p model.Plug) bool { return p.Instance == "" && p.Reference != "" }
	return named(w.Uses) || named(w.Provides)
}
