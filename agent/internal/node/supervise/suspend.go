package supervise

import (
	"reflect"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// suspensionPoll is how often a suspension is checked, and the first pause after a failed command.
const suspensionPoll = time.Second

// suspensionState is the progress of one pass over the steps of a suspension.
type suspensionState struct {
	// due is when the next pass begins.
	due time.Time
	// signalled is set once the job has had SIGSTOP, and checked once this pass has seen to that.
	signalled, checked bool
	// tried lists the pools whose release_command has run in this pass. pool is that of the latest command.
	tried []string
	pool  string
	// failing has the commands whose latest run failed.
	failing map[licenseCommand]commandFailures
	// resumed is when the job last had SIGCONT.
	resumed time.Time
}

// licenseCommand is the release_command or the acquire_command of a pool.
type licenseCommand struct {
	action Action
	pool   string
}

// commandFailures is how often a command has failed in a row, and when it may run again.
type commandFailures struct {
	count int
	retry time.Time
}

func (m *Machine) backsOff(action Action, pool string) bool {
	return m.env.Now.Before(m.suspension.failing[licenseCommand{action, pool}].retry)
}

func (m *Machine) countFailure(command licenseCommand, failed bool) {
	s := &m.suspension
	if !failed {
		delete(s.failing, command)
		return
	}
	if s.failing == nil {
		s.failing = map[licenseCommand]commandFailures{}
	}
	count := s.failing[command].count + 1
	s.failing[command] = commandFailures{count, m.env.Now.Add(model.CommandPause(suspensionPoll, count))}
}

func (s *Suspended) allReleased() bool {
	return s != nil && len(s.Order.Licenses) > 0 && len(s.Released) == len(s.Order.Licenses)
}

// correctedBy returns the suspension's order, with the licence commands replaced by those of a later order.
func (s *Suspended) correctedBy(later model.Suspension) model.Suspension {
	order := s.Order
	order.Env, order.Licenses = later.Env, slices.Clone(order.Licenses)
	for i, loan := range order.Licenses {
		for _, now := range later.Licenses {
			if now.Pool == loan.Pool {
				order.Licenses[i].ReleaseCommand, order.Licenses[i].AcquireCommand = now.ReleaseCommand, now.AcquireCommand
			}
		}
	}
	return order
}

// reconcileSuspension suspends or resumes a job, as the domain has ordered.
func (m *Machine) reconcileSuspension() {
	r := &m.record
	if r.Suspended != nil && r.Suspension != nil {
		order := r.Suspended.correctedBy(*r.Suspension)
		if !reflect.DeepEqual(order, r.Suspended.Order) {
			m.changeSuspended().Order = order
			m.suspension.failing = nil // A corrected command is tried at once.
		}
	}
	ordered := r.Suspension != nil && !r.Suspension.Lifted && !r.Status.State.Over()
	switch {
	case !ordered && r.Suspended == nil, !m.reached(m.suspension.due):
	// A suspended job is resumed if the domain has been away too long, unless it has released its licences.
	case ordered && (r.Suspended.allReleased() || m.env.Now.Sub(m.env.LastContact) < r.Suspension.Patience):
		m.suspend()
	case r.Suspended != nil:
		m.resume()
	default:
		m.endPass()
	}
}

// unlisted resumes a suspended job that the domain has forgotten, since no order to resume it will ever come. A job that
// has released its licences stays suspended until an apply takes it up, because another may have them by now.
func (m *Machine) unlisted() {
	if r := &m.record; r.Suspension != nil && !r.Suspended.allReleased() {
		m.change().Suspension, m.suspension.due = nil, time.Time{}
	}
}

func (m *Machine) endPass() {
	s := &m.suspension
	s.due, s.checked, s.tried = m.env.Now.Add(suspensionPoll), false, nil
	m.reached(s.due)
}

func (m *Machine) suspend() {
	r, s := &m.record, &m.suspension
	if r.Suspended == nil {
		m.log("job suspended", "pid", r.Process.PID)
		m.changeSuspended().Order = *r.Suspension
		*s = suspensionState{resumed: s.resumed}
	}
	// The signal is sent again if somebody has continued the job.
	if m.run.attached && !s.checked && (!s.signalled || !m.env.Paused) {
		m.begin(Suspend)
		return
	}
	for _, loan := range r.Suspended.Order.Licenses {
		if slices.Contains(r.Suspended.Released, loan.Pool) || slices.Contains(s.tried, loan.Pool) || m.backsOff(ReleaseLicenses, loan.Pool) {
			continue
		}
		if !slices.Contains(r.Suspended.Begun, loan.Pool) {
			m.changeSuspended().Begun = with(r.Suspended.Begun, loan.Pool)
		}
		m.beginCommand(ReleaseLicenses, loan)
		return
	}
	m.endPass()
}

// resume leaves the job stopped until it has all its licences again.
func (m *Machine) resume() {
	r := &m.record
	for _, loan := range r.Suspended.Order.Licenses {
		if !slices.Contains(r.Suspended.Begun, loan.Pool) || r.Status.State.Over() {
			continue
		}
		if m.backsOff(AcquireLicenses, loan.Pool) {
			m.endPass()
		} else {
			m.beginCommand(AcquireLicenses, loan)
		}
		return
	}
	if m.run.attached {
		m.begin(Resume)
	} else {
		m.resumed()
	}
}

func (m *Machine) resumed() {
	m.log("job resumed", "pid", m.record.Process.PID)
	m.change().Suspended = nil
	m.suspension = suspensionState{resumed: m.env.Now}
}

func (m *Machine) beginCommand(action Action, loan model.Loan) {
	m.begin(action)
	if m.out.Start == action {
		m.out.Loan, m.suspension.pool = loan, loan.Pool
	}
}

func (m *Machine) suspensionDone(action Action, d Done) {
	switch s := &m.suspension; {
	case action == Suspend:
		s.signalled, s.checked = true, true
	case action == Resume:
		m.resumed()
	case d.Outcome != aborted:
		m.commandDone(action, s.pool, d)
	}
}

func (m *Machine) commandDone(action Action, pool string, d Done) {
	before := *m.record.Suspended
	m.countFailure(licenseCommand{action, pool}, d.Outcome != OK)
	if d.Cause != before.Failure {
		m.log("the result of the job's licence commands has changed", "failure", d.Cause)
		m.changeSuspended().Failure = d.Cause
	}
	switch {
	case action == ReleaseLicenses && d.Outcome == OK:
		m.changeSuspended().Released = with(before.Released, pool)
	case action == ReleaseLicenses:
		m.suspension.tried = with(m.suspension.tried, pool)
	case d.Outcome != OK && slices.Contains(before.Released, pool):
		m.endPass()
	default:
		// If the release failed too, the job most likely has the licences still, and need not wait.
		s := m.changeSuspended()
		s.Begun, s.Released = without(s.Begun, pool), without(s.Released, pool)
	}
}

// changeSuspended returns a copy to change, as earlier copies of the record share the old one.
func (m *Machine) changeSuspended() *Suspended {
	r := m.change()
	r.Suspended = new(api.Value(r.Suspended, Suspended{}))
	return r.Suspended
}

func with(pools []string, pool string) []string { return append(without(pools, pool), pool) }

func without(pools []string, pool string) []string {
	return slices.DeleteFunc(slices.Clone(pools), func(other string) bool { return other == pool })
}
