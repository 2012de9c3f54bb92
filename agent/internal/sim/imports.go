package sim

import (
	"time"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// importStray starts a process by hand, and has a new waveform take it over.
func (u *user) importStray(a *apply) {
	w, m := u.w, pick(u.w, u.w.machines...)
	a.stray = m.spawn(program{behaviour: runs, written: a.serial}.command())
	m.strays[a.stray.pid] = a.stray
	request := api.FindRequest{ID: api.ImportID{Node: m.name, PIDs: []int{a.stray.pid}}.String(), Claim: a.key()}
	ask(u, a, func(c *core.Core, _ *schedule.Attempt) (api.Found, error) {
		inquiry, err := c.Find(request)
		w.must(err)
		return inquiry.Conclude(w.answer(inquiry.Queries))
	}, func(found api.Found) {
		request.Seal = found.Seal
		spec := found.Waveform
		spec.Name, spec.OnNodeLoss = u.name, onNodeLoss(u.name)
		a.Waveform, a.Takeover = &spec, &api.Takeover{FindRequest: request, Spec: api.Spec{Waveform: &found.Waveform}}
		u.plan(a)
	})
}

// inspectTakeover has the nodes look again at the processes that a proposal is to take over, if any.
func (w *world) inspectTakeover(c *core.Core, p api.Proposal) (api.Proposal, error) {
	if p.Takeover == nil {
		return p, nil
	}
	inquiry, err := c.InspectTakeover(p)
	w.must(err)
	p.Takeover, err = inquiry.Conclude(w.answer(inquiry.Queries))
	return p, err
}

// answer has the nodes search for processes.
func (w *world) answer(queries map[string]nodeapi.Query) map[string]nodeapi.Answer {
	answers := map[string]nodeapi.Answer{}
	for _, m := range w.machines {
		if query, asked := queries[m.name]; asked {
			answers[m.name] = m.search(query.Search.PIDs[0])
		}
	}
	return answers
}

func (m *machine) search(pid int) nodeapi.Answer {
	if m.agent == nil || m.cut {
		return nodeapi.Answer{Failure: "the node does not answer"}
	}
	sighting := api.Sighting{ProcessID: api.ProcessID{Boot: m.boot, PID: pid, Start: 1}, Name: "x", WorkingDir: "/", Refusal: "does not exist"}
	if p := m.withPID(pid); p != nil {
		sighting.Command, sighting.Refusal = p.command(), ""
	}
	return nodeapi.Answer{Sightings: []api.Sighting{sighting}}
}

// endUnmanaged ends what the domain has lost of the user's waveform.
func (u *user) endUnmanaged(a *apply) {
	u.w.judge.ordered(a)
	ask(u, a, func(c *core.Core, _ *schedule.Attempt) (struct{}, error) {
		return struct{}{}, c.EndUnmanaged(u.name)
	}, func(struct{}) { u.awaitEnd(a) })
}

func (u *user) awaitEnd(a *apply) {
	ask(u, a, func(c *core.Core, _ *schedule.Attempt) (bool, error) { return c.IsEnding(u.name), nil }, func(ending bool) {
		if ending {
			u.w.after(time.Second, func() { u.awaitEnd(a) })
			return
		}
		u.finish(nil)
	})
}
