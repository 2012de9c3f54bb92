package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/internal/api"
)

// user manages one resource as Terraform would: it refreshes, plans, applies, and waits
// for the outcome. All users work at the same time.
type user struct {
	w *world
	link
	kind api.Kind
	// config is the last configuration that was applied with success.
	config api.Spec
	// state is what Terraform remembers of a waveform.
	state terraformState
	// apply is the one under way, or nil.
	apply *apply
}

// terraformState has the parts of a state that matter after a restore. It is zero if there is no state.
type terraformState struct {
	id                   string
	placement, displaced api.Placement
}

// apply is one run of Terraform, or of rh-agent restart.
type apply struct {
	serial int
	began  time.Duration
	api.Change
	// stray is the process that it is to import, if any.
	stray *process
	// restart is set for rh-agent restart, and suspended has the promises that hold again once it has succeeded.
	restart   *api.Restart
	suspended map[string]string
	// unheard holds the nodes that had not reported since a restore when it was accepted.
	unheard map[string]bool
	// warnedDegraded is set if it has succeeded with a warning that the waveform is degraded.
	warnedDegraded bool
	// then is told the outcome.
	then func(error)
}

func (a *apply) key() string { return fmt.Sprint("apply", a.serial) }

var errInterrupted = errors.New("the apply was interrupted")

func newUsers(w *world) (users []*user) {
	add := func(kind api.Kind, names ...string) {
		for _, name := range names {
			users = append(users, &user{w: w, link: link{name: name}, kind: kind})
		}
	}
	add(api.KindWaveform, waveformNames...)
	add(api.KindWaveform, deviceName)
	add(api.KindReservation, reservationName)
	add(api.KindFiler, filerName)
	add(api.KindLicense, licenseName)
	add(api.KindSecret, secretName)
	add(api.KindRadio, radioNames...)
	add(api.KindNode, nodeNames...)
	return users
}

// keepWorking makes one random change after another, until the storm is over.
func (u *user) keepWorking() {
	w := u.w
	if !w.weather.stormy {
		return
	}
	if u.config.Node != nil && w.chance(0.1) {
		u.fence(u.keepWorking)
		return
	}
	u.run(u.decide, func(err error) {
		pause := 4 * time.Second
		if (u.kind != api.KindWaveform || u.name == deviceName) && err == nil && !u.config.Empty() {
			pause = time.Minute
		}
		w.after(w.between(0, pause), u.keepWorking)
	})
}

func (u *user) decide(a *apply) {
	switch w := u.w; {
	case u.name == deviceName:
		a.Waveform = deviceSpec(a.serial)
		u.plan(a)
	case a.Prior.ID != "" && w.chance(0.12):
		u.submit(a)
	case a.Prior.ID != "" && u.kind == api.KindWaveform && w.chance(0.1):
		u.restart(a, pick(w, "", "x", "y"))
	case a.Reclaim != "" && w.chance(0.2):
		u.endUnmanaged(a)
	case a.Prior.ID == "" && a.Reclaim == "" && u.kind == api.KindWaveform && w.chance(0.25):
		u.importStray(a)
	default:
		a.Spec = u.edit(a.serial)
		u.plan(a)
	}
}

// run refreshes the user's state, and lets act go on from there.
func (u *user) run(act func(*apply), then func(error)) {
	a := &apply{serial: u.w.nextSerial(), began: u.w.now, then: then}
	u.apply = a
	ask(u, a, u.refresh, func(refreshed api.Change) {
		a.Change = refreshed
		act(a)
	})
}

// refresh returns a change that lacks only its spec and its plan. A resource that the
// domain has, or has lost in a restore, is imported by its name.
func (u *user) refresh(c *core.Core, _ *schedule.Attempt) (api.Change, error) {
	resource, _ := c.Read(u.kind, u.name) // One that does not exist has the zero Ref.
	change := api.Change{Proposal: api.Proposal{Kind: u.kind, Name: u.name, Prior: resource.Ref}, Timeout: 30 * time.Second}
	if u.kind != api.KindWaveform {
		return change, nil
	}
	if resource.Waveform != nil && !resource.Waveform.IsStarted() {
		delete(u.w.judge.promised, u.name) // After a restore it may run, and a rollback would stop it.
	}
	change.Repair = api.RepairsIn(resource.Revisions)
	if resource.ID != "" {
		if resource.ID == u.state.id {
			change.Displaced = api.Displaced(u.state.displaced, u.state.placement, resource.Placement)
			u.state.placement, u.state.displaced = resource.Placement, change.Displaced
		}
		return change, nil
	}
	_, err := c.FindForgotten(u.name, slices.Sorted(maps.Values(u.state.placement)))
	switch {
	case err == nil:
		change.Reclaim, change.Displaced = fmt.Sprint("claim", u.w.nextSerial()), u.state.placement
	case api.HasCode(err, api.CodeNotFound):
		u.state, err = terraformState{}, nil
	}
	return change, err
}

func (u *user) plan(a *apply) {
	w := u.w
	if problems := a.Validate(nil); problems != nil {
		w.fail("the user of %s wrote an invalid configuration: %s", u.name, problems[0].Message)
	}
	ask(u, a, func(c *core.Core, attempt *schedule.Attempt) (api.Preview, error) {
		proposal, err := w.inspectTakeover(c, a.Proposal)
		if err != nil {
			return api.Preview{}, err
		}
		return c.Preview(api.PreviewRequest{Proposal: proposal, Run: a.key(), Applying: new(false)}, attempt)
	}, func(plan api.Preview) {
		a.Placement, a.Holdings, a.Revisions = plan.Placement, plan.Holdings, plan.Revisions
		// Others may change the domain while the user reads the plan.
		w.after(w.between(0, 2*time.Second), func() { u.submit(a) })
	})
}

func (u *user) submit(a *apply) {
	w := u.w
	if u.apply != a {
		return
	}
	if a.Secret != nil {
		a.SecretValue = valueOf(a.Secret.Ref())
	}
	sent, err := json.Marshal(a.Change)
	w.must(err)
	w.log("%s submits %s", a.key(), sent)
	w.judge.ordered(a)
	ask(u, a, func(c *core.Core, _ *schedule.Attempt) (api.Operation, error) {
		operation, repeated := c.Operation(a.key())
		if repeated {
			return operation, nil
		}
		var change api.Change
		w.must(json.Unmarshal(sent, &change))
		var refusal error
		change.Proposal, refusal = w.inspectTakeover(c, change.Proposal)
		if refusal == nil {
			w.upload(change)
			refusal, a.unheard = c.Submit(a.key(), change), maps.Clone(c.State.Unheard)
		}
		if refusal == nil && a.Waveform != nil {
			w.judge.accepted(a)
		}
		operation, _ = c.Operation(a.key())
		return operation, refusal
	}, func(operation api.Operation) { u.await(a, operation) })
}

// await follows an operation that the domain has accepted to its end.
func (u *user) await(a *apply, operation api.Operation) {
	w := u.w
	switch {
	case !operation.Done:
		w.after(time.Second, func() {
			ask(u, a, func(c *core.Core, _ *schedule.Attempt) (api.Operation, error) {
				operation, known := c.Operation(a.key())
				if !known {
					w.fail("the domain accepted %s of %s, and has lost it", a.key(), u.name)
				}
				return operation, nil
			}, func(operation api.Operation) { u.await(a, operation) })
		})
	case operation.Failure != nil:
		w.Work["applies rolled back"]++
		u.finish(errors.New(operation.Failure.Message))
	case a.restart != nil:
		w.Work["restarts"]++
		w.judge.restarted(a)
		u.finish(nil)
	default:
		w.Work[a.describe()]++
		a.warnedDegraded = slices.ContainsFunc(operation.Warnings, func(warning api.Warning) bool { return strings.Contains(warning.Summary, "degraded") })
		w.judge.acknowledged(a, operation.Ref)
		u.config, u.state = a.Spec, terraformState{}
		if a.Waveform != nil {
			u.state = terraformState{operation.Ref.ID, a.Placement, a.Displaced}
		}
		u.finish(nil)
	}
}

func (a *apply) describe() string {
	switch {
	case a.Empty():
		return "destroys"
	case a.Takeover != nil || a.Reclaim != "":
		return "imports"
	case a.Node != nil && api.Value(a.Node.Drain, false):
		return "drains"
	}
	return "applies of a " + string(a.Kind)
}

func (u *user) finish(err error) {
	a := u.apply
	u.apply = nil
	u.w.log("%s of %s ends: %v", a.key(), u.name, cmp.Or(err, errors.New("success")))
	if a.stray != nil && a.stray.owner == nil {
		a.stray.kill()
	}
	a.then(err)
}

// ask repeats a request until the domain answers it. A refusal ends the apply, and
// requests of an apply that has ended are dropped with its connections.
func ask[T any](u *user, a *apply, request func(*core.Core, *schedule.Attempt) (T, error), then func(T)) {
	whileWanted := func(c *core.Core, attempt *schedule.Attempt) (T, error) {
		if u.apply != a {
			return *new(T), errInterrupted
		}
		return request(c, attempt)
	}
	serve := func(l *leader, reply func(T, error)) { serveUser(l, whileWanted, new(schedule.Attempt), reply) }
	call(u.w, &u.link, serve, func(answer T, err error) {
		_, refused := errors.AsType[*api.Error](err)
		switch {
		case u.apply != a:
		case err == nil:
			then(answer)
		case refused:
			u.w.Work["requests refused"]++
			u.finish(err)
		default:
			u.w.after(retryPause, func() { ask(u, a, request, then) })
		}
	})
}
