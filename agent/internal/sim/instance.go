package sim

import (
	"encoding/json"
	"time"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// instance carries out what one supervisor asks for. Each write and action takes effect
// some time before the supervisor hears of it, so a crash can fall between the two.
type instance struct {
	*agent
	supervisor *supervise.Machine
	// process is the one that is being watched, or nil.
	process *process
	wake    time.Time
}

func (in *instance) env() supervise.Env {
	return supervise.Env{
		Now: in.w.read(in.machine.skew), Boot: in.machine.boot, Paused: in.process.alive() && in.process.paused,
		Asked: in.asked, Answered: in.answered, LastContact: in.lastContact,
	}
}

func (in *instance) send(event supervise.Event) {
	w, env := in.w, in.env()
	out := in.supervisor.Step(env, event)
	if record := out.Save; record != nil {
		in.after(w.moment(), func() {
			in.releaseStarts()
			encoded, err := json.Marshal(record)
			w.must(err)
			saved := supervise.Saved{Err: in.write(record.ID, encoded)}
			in.after(w.moment(), func() { in.send(saved) })
		})
	}
	if action := out.Start; action != supervise.None {
		in.start(action, in.supervisor.Record())
	}
	if out.Ready {
		ready := supervise.PeerReady{ID: in.supervisor.Record().ID}
		in.after(w.moment(), func() { in.broadcast(ready) })
	}
	if out.Ended != nil {
		in.acknowledge(*out.Ended)
	}
	if wake := out.Wake; !wake.IsZero() && !wake.Equal(in.wake) {
		in.after(wake.Sub(env.Now), func() {
			if wake.Equal(in.wake) {
				in.wake = time.Time{}
				in.send(supervise.Tick{})
			}
		})
	}
	in.wake = out.Wake
}

// write stores a record, or with nil deletes it.
func (in *instance) write(id string, record []byte) error {
	switch m := in.machine; {
	case in.w.chance(in.w.weather.writeFaults):
		in.w.struck("a write of a node fails", m.name)
		return errDisk
	case record == nil:
		delete(m.records, id)
	default:
		m.records[id] = record
	}
	return nil
}

func (in *instance) start(action supervise.Action, r supervise.Record) {
	w := in.w
	delay := w.moment()
	if action == supervise.Stop && w.chance(0.3) {
		delay = w.between(0, 4*time.Second) // The process takes its time to exit.
	}
	in.after(delay, func() {
		w.log("%s: %s %s/%s, %s", in.machine.name, action, r.Waveform, r.Component, r.ID)
		done, p := in.perform(action, r)
		in.after(w.moment(), func() {
			in.watch(p)
			in.send(done)
		})
	})
}

// watch has the supervisor told of the exit of p, unless another has taken its place by then.
func (in *instance) watch(p *process) {
	if p == in.process {
		return
	}
	in.process = p
	if p == nil {
		return
	}
	p.onExit = func() {
		in.after(in.w.moment(), func() {
			if in.process == p {
				in.send(*p.exit)
			}
		})
	}
	if !p.alive() {
		p.onExit()
	}
	if p.parentPID != 0 {
		in.followParent(p)
	}
}

// perform gives an action its effect. It returns the result, and the process to watch from then on.
func (in *instance) perform(action supervise.Action, r supervise.Record) (supervise.Done, *process) {
	w, m, p := in.w, in.machine, in.process
	switch action {
	case supervise.Tidy:
	case supervise.Fetch:
		return m.fetch(r), p
	case supervise.Prepare:
		absent := m.absentHardware(r)
		if absent != "" {
			w.Work["launches that waited for hardware"]++
			return supervise.WaitFor(absent), p
		}
		if r.Parent() != (api.End{}) {
			return in.findParent(r), p
		}
		return m.programSlot(r), p
	case supervise.SetUp, supervise.Connect, supervise.Configure, supervise.Release, supervise.Disconnect:
		return in.control(action, r), p
	case supervise.Inspect:
		return in.inspectDevice(), p
	case supervise.Allocate, supervise.Deallocate:
		return in.callDevice(r), p
	case supervise.Stage:
		if r.Adopt != nil && m.withPID(r.Adopt.PID) == nil {
			return supervise.Done{Outcome: supervise.Error, Cause: "cannot be taken over: it is gone"}, p
		}
	case supervise.Launch:
		p = m.spawn(commandToLaunch(r))
		p.bundle, p.units, p.sockets, p.registrar = r.Bundle, unitsIn(w, r.Variable), socketsOf(r), in.agent
		p.devicePaths, p.radios = r.DevicePaths(), radiosIn(r.Variable)
		if len(r.Tuners) > 0 {
			w.Work["launches with a radio"]++
		}
		p.parentPID = r.HostProcess.PID
		w.judge.launched(p, r)
		p.startUp(r)
		return supervise.Done{Process: p.id()}, p
	case supervise.Adopt:
		w.judge.adopted(m.strays[r.Adopt.PID], r)
		return attach(m.withPID(r.Adopt.PID), supervise.ProcessID{})
	case supervise.Attach:
		if r.Boot != m.boot {
			return attach(nil, supervise.ProcessID{})
		}
		return attach(m.processOf(r.ID), r.Process)
	case supervise.Check:
		return p.check(), p
	case supervise.Probe:
		if !p.alive() {
			return supervise.Done{Outcome: supervise.Gone}, p
		}
	case supervise.Suspend, supervise.Resume:
		w.Work["jobs suspended or resumed"]++
		p.paused = action == supervise.Suspend
	case supervise.ReleaseLicenses, supervise.AcquireLicenses:
		if p != nil {
			p.released, w.judge.usageChanged = action == supervise.ReleaseLicenses, true
		}
	case supervise.Stop, supervise.ContinueStop:
		if p.alive() {
			w.judge.stopping(p)
			p.end(supervise.Exit{Cause: "was stopped"})
		}
		return supervise.Done{Absent: m.absentHardware(r)}, nil
	case supervise.Delete:
		// An adoption that was never recorded leaves the process as it was found.
		if found := m.processOf(r.ID); found != nil && r.Adopt != nil && r.Boot == "" {
			found.owner = nil
		}
		err := in.write(r.ID, nil)
		if err != nil {
			return supervise.Failure(err), p
		}
	default:
		w.fail("the action %q is not simulated", action)
	}
	return supervise.Done{}, p
}

// attach is the result of a search for a process, which is nil if there is none. As with the real
// driver, the result then has the ID on record, by which the supervisor tells a lost process from a launch that was never made.
func attach(p *process, onRecord supervise.ProcessID) (supervise.Done, *process) {
	if p == nil {
		return supervise.Done{Outcome: supervise.Gone, Process: onRecord}, &process{exit: &supervise.Exit{Cause: "was lost"}}
	}
	return supervise.Done{Process: p.id()}, p
}
