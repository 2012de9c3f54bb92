package supervise

import (
	"cmp"
	"encoding/json"
	"time"

	"terraform-provider-rh/internal/api"
)

// How long it is until the next try: to get files from the domain, to make a launch that
// was postponed, and to load a shared library whose host was not ready.
const (
	fetchRetry  = 250 * time.Millisecond
	launchRetry = 500 * time.Millisecond
	hostRetry   = 100 * time.Millisecond
)

func (m *Machine) filesDone(action Action, d Done) {
	switch {
	case d.Outcome == aborted:
	case d.Outcome == Later:
		m.due = m.env.Now.Add(fetchRetry)
	case d.Outcome != OK:
		m.takenPorts = d.TakenPorts
		m.fail(d.Cause)
	case action == Fetch:
		m.change().Status.State = api.StateFetched
	default:
		m.change().Status.State = api.StateStaged
	}
}

// fail gives up on an instance that has no process.
func (m *Machine) fail(cause string) {
	m.log("component failed", "cause", cause)
	status := &m.change().Status
	status.State, status.Cause = api.StateFailed, cause
}

func (m *Machine) launchFirst() {
	switch {
	case m.record.Adopt != nil && m.record.Boot == "":
		m.begin(Adopt)
	case m.mayLaunch():
		m.begin(Prepare)
	}
}

// mayLaunch makes a new agent ask the domain first, since the instance may have been moved
// meanwhile. After a reboot that is likely of one that the domain replaces by itself,
// so such an instance waits for an answer however long it takes.
func (m *Machine) mayLaunch() bool {
	if m.record.Policy.Replaceable && m.record.Boot != m.env.Boot {
		return m.env.Answered
	}
	return m.env.Asked
}

func (m *Machine) prepared(d Done) {
	switch {
	case d.Outcome == aborted || m.record.Ending || m.env.ShuttingDown:
	case d.Outcome == OK:
		m.run.site = &d.Site // flush puts the launch on record, and launchRecorded makes it.
	case d.Outcome == Later && d.Cause == "":
		m.due = m.env.Now.Add(hostRetry)
		if m.record.Status.State != api.StateRestarting {
			m.change().Status.State = api.StateRestarting
		}
	case d.Outcome == Later:
		m.postpone(d.Cause, d.Err)
	case d.Outcome == Impossible:
		m.fail(d.Cause)
	default:
		m.launchFailed(d.Cause)
	}
}

// launchRecorded is the only place that orders a launch. As the launch is on record by then,
// an agent that dies is followed by one that looks for the process and does not start a second.
func (m *Machine) launchRecorded(err error) {
	site := *m.run.site
	m.run.site = nil
	if err != nil {
		m.postpone("is waiting to be launched, as "+err.Error(), err)
		return
	}
	m.record.markLaunched(site, m.env.Boot)
	m.action, m.out.Start = Launch, Launch
}

func (r *Record) markLaunched(site Site, boot string) {
	if r.Status.State == api.StateWaiting {
		r.Status.Cause = ""
	}
	if r.awaitsFirstLaunch() {
		r.Status.State = api.StateSettling
	} else {
		r.Status.State = api.StateRunning
	}
	r.Checks.Unready = r.Policy.Health.Enabled()
	if r.Policy.Health.Notify {
		r.Checks.WatchdogPeriod = r.Policy.Health.Interval
	}
	r.Launched, r.Boot, r.FirstLaunchPostponed = true, boot, false
	r.Cgroup, r.LogOffset, r.HostProcess = site.Cgroup, site.LogOffset, site.Host
}

func (r *Record) awaitsFirstLaunch() bool {
	return r.Status.State == api.StateStaged || r.FirstLaunchPostponed
}

// postpone is for an obstacle that passes by itself, such as a mount that comes late
// after a reboot. It uses up no restart.
func (m *Machine) postpone(cause string, err error) {
	m.due = m.env.Now.Add(launchRetry)
	if m.record.Status.State == api.StateWaiting && m.record.Status.Cause == cause {
		return
	}
	m.log("launch postponed", "cause", cause, "error", err)
	r := m.change()
	r.FirstLaunchPostponed = r.awaitsFirstLaunch()
	r.Status.State, r.Status.Cause, r.Status.Log = api.StateWaiting, cause, ""
}

func (m *Machine) launched(d Done) {
	if d.Outcome != OK {
		m.launchFailed(d.Cause)
		return
	}
	if d.Process.PID != 0 && !m.muted() {
		m.log("component launched", "pid", d.Process.PID)
	}
	m.beginRun(d.Process, 0)
}

func (m *Machine) launchFailed(cause string) {
	m.finishRun(m.abnormalExit("could not be launched: "+cause), Done{})
}

func (m *Machine) beginRun(process ProcessID, age time.Duration) {
	m.run = runState{attached: true}
	m.control = controlState{connect: true}
	m.due = m.env.Now.Add(m.record.Policy.SettleTime)
	r := m.change()
	if r.Status.StartedAt.After(m.env.Now) { // The clock has been set back since an earlier agent launched it.
		r.Status.StartedAt = time.Time{}
	}
	r.Process, r.Status.StartedAt = process, cmp.Or(r.Status.StartedAt, m.env.Now.Add(-age).UTC())
}

// probed ends the settle time. A process that had ended by then has not settled,
// even if its Exit comes later.
func (m *Machine) probed(d Done) {
	switch d.Outcome {
	case OK:
		m.change().Status.State = api.StateRunning
	case Gone:
		m.run.gone = true
	}
}

// adopted takes the place of the first launch. If the process has ended since it was
// checked, that is an exit like any other.
func (m *Machine) adopted(d Done) {
	if d.Outcome != OK && d.Outcome != Gone {
		m.fail("cannot be taken over: " + d.Cause)
		return
	}
	m.log("component adopted", "pid", m.record.Adopt.PID)
	m.record = m.record.Adopted(d.Site.LogOffset)
	m.beginRun(m.record.Process, d.Age)
	m.out.Ready = true
}

// Adopted returns the record as it is once the process that Adopt names has been taken over.
func (r Record) Adopted(logOffset int64) Record {
	r.Status.State, r.Launched, r.Boot, r.LogOffset = api.StateRunning, true, r.Adopt.Boot, logOffset
	if r.Hosted() {
		r.HostProcess = r.Adoptee()
	} else {
		r.Process = r.Adoptee()
	}
	if r.SpeaksCORBA() {
		r.Status.IOR, r.Status.Started, r.WasStarted = r.Adopt.Reference, r.Adopt.Started, r.Adopt.Started
		r.Session = Session{Adopted: true, Presumed: r.Adopt.Links, Configured: true, Values: map[string]json.RawMessage{}}
		for _, p := range r.Launch.Properties {
			r.Session.Values[p.ID] = p.Value
		}
	}
	return r
}

// Adoptee returns the process that Adopt names.
func (r *Record) Adoptee() ProcessID { return ProcessID{PID: r.Adopt.PID, Start: r.Adopt.Start} }

// RunsAdoptee reports whether the instance's process is still the one that was adopted.
func (r *Record) RunsAdoptee() bool {
	return r.Adopt != nil && r.Boot == r.Adopt.Boot && r.Process == r.Adoptee()
}
