package sim

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// firstAnswerWait is how long a new agent holds its launches back for the domain's answer.
const firstAnswerWait = 3 * time.Second

// agent does for the supervisors of a machine what package node does: it passes them the
// domain's orders, and reports on them. A crash loses all of it.
type agent struct {
	life
	machine    *machine
	instances  map[string]*instance
	startOrder supervise.StartOrder
	// listed holds the instances of the latest assignments, and is nil if the latest request failed.
	listed map[string]bool
	// ended holds the acknowledgements of the tombstones that the domain still sends.
	ended  map[string]nodeapi.Ended
	filers []nodeapi.Measurement
	// seatCounts answer the latest queries.
	seatCounts []nodeapi.SeatCount
	// These are as in supervise.Env.
	asked, answered bool
	lastContact     time.Time
	// delivered is set if the domain took the latest report, and so has those facts.
	delivered bool
	facts     model.Facts
}

func (m *machine) startAgent() {
	if m.off || m.agent != nil {
		return
	}
	w := m.w
	a := &agent{life: life{w: w}, machine: m, instances: map[string]*instance{}, ended: map[string]nodeapi.Ended{}, lastContact: w.read(m.skew)}
	m.agent = a
	w.log("the agent of %s starts", m.name)
	var records []supervise.Record
	for _, stored := range api.Sorted(m.records) {
		var r supervise.Record
		w.must(json.Unmarshal(stored, &r))
		records = append(records, r)
	}
	delays := supervise.BootDelays(records, m.boot)
	for _, r := range records {
		a.add(r, delays[r.ID])
	}
	a.after(firstAnswerWait, a.noteAsked)
	a.follow("")
}

func (m *machine) stopAgent() { m.agent.over, m.agent = true, nil }

func (a *agent) add(r supervise.Record, bootDelay time.Duration) {
	in := &instance{agent: a, supervisor: supervise.New(r, bootDelay)}
	a.instances[r.ID] = in
	in.send(supervise.Tick{})
}

func (a *agent) broadcast(event supervise.Event) {
	for _, in := range api.Sorted(a.instances) {
		in.send(event)
	}
}

func (a *agent) noteAsked() {
	if !a.asked {
		a.asked = true
		a.broadcast(supervise.Tick{})
		a.keepReporting()
	}
}

func (a *agent) follow(cursor string) {
	serve := func(l *leader, reply func(nodeapi.Assignments, error)) { l.assignments(a.machine.name, cursor, reply) }
	call(a.w, &a.machine.link, serve, func(work nodeapi.Assignments, err error) {
		if a.over {
			return
		}
		if err != nil {
			a.listed = nil
			a.noteAsked()
			a.after(retryPause, func() { a.follow(cursor) })
			return
		}
		a.apply(work)
		if !a.answered {
			a.answered = true
			a.broadcast(supervise.Tick{})
		}
		a.noteAsked()
		a.follow(work.Cursor)
	})
}

// apply passes the domain's orders to the instances. One that is not mentioned is left alone.
func (a *agent) apply(work nodeapi.Assignments) {
	a.filers, a.machine.listedRadios, a.listed = work.Filers, work.Radios, map[string]bool{}
	a.countSeats(work.SeatQueries)
	maps.DeleteFunc(a.ended, func(id string, _ nodeapi.Ended) bool { return !slices.Contains(work.Tombstones, id) })
	for _, id := range work.Tombstones {
		if in := a.instances[id]; in != nil {
			in.send(supervise.Tombstone{})
		} else {
			a.acknowledge(nodeapi.Ended{ID: id})
		}
	}
	for _, id := range work.Unchanged {
		a.listed[id] = true
	}
	for _, assignment := range a.startOrder.Take(work.Instances, work.Unchanged, a.recordOf) {
		a.listed[assignment.ID] = true
		if in := a.instances[assignment.ID]; in != nil {
			in.send(supervise.Assigned{Assignment: assignment})
		} else {
			a.add(supervise.NewRecord(assignment), 0)
		}
	}
	for id, in := range api.Sorted(a.instances) {
		if !a.listed[id] {
			in.send(supervise.Unlisted{})
		}
	}
}

func (a *agent) recordOf(id string) (supervise.Record, bool) {
	if in := a.instances[id]; in != nil {
		return in.supervisor.Record(), true
	}
	return supervise.Record{}, false
}

func (a *agent) releaseStarts() {
	for _, assignment := range a.startOrder.Release(a.recordOf) {
		if in := a.instances[assignment.ID]; in != nil {
			in.send(supervise.Assigned{Assignment: assignment})
		}
	}
}

func (a *agent) acknowledge(ended nodeapi.Ended) {
	if p := a.machine.processOf(ended.ID); p != nil {
		a.w.fail("a tombstone is acknowledged while %s runs", p)
	}
	delete(a.instances, ended.ID)
	a.ended[ended.ID] = ended
}

func (a *agent) keepReporting() {
	report := a.report()
	serve := func(l *leader, reply func(nodeapi.Receipt, error)) { l.report(a.machine.name, report, reply) }
	call(a.w, &a.machine.link, serve, func(_ nodeapi.Receipt, err error) {
		a.delivered = err == nil
		if a.delivered {
			a.lastContact = a.w.read(a.machine.skew)
		}
		a.after(a.w.between(retryPause, gpp.SamplePeriod), a.keepReporting)
	})
}

func (a *agent) report() nodeapi.Report {
	w := a.w
	report := nodeapi.Report{Made: nodeapi.Moment{Boot: a.machine.boot, BootNumber: a.machine.bootNumber, Uptime: w.now}}
	if facts := a.machine.facts(); !a.delivered || !reflect.DeepEqual(facts, a.facts) {
		report.Facts, a.facts = &facts, facts
	}
	report.SeatCounts = a.seatCounts
	for _, f := range a.filers {
		report.Samples = append(report.Samples, nodeapi.LatencySample{Filer: f.Name, Sequence: uint64(w.now / time.Second), Milliseconds: new(w.weather.filerLatency)})
	}
	for _, ended := range api.Sorted(a.ended) {
		report.Ended = append(report.Ended, ended)
	}
	for id, in := range api.Sorted(a.instances) {
		one := in.supervisor.Report(in.env())
		if !a.listed[id] {
			one.Recovery = in.supervisor.Record().Recovery
		}
		if in.process.alive() {
			one.Cores = new(float64(in.process.cores))
		}
		report.Instances = append(report.Instances, one)
	}
	return report
}
