package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// A REDHAWK component has one build, whose entry point spells its program, and one property.
const (
	buildKey  = "cpp"
	frequency = "frequency"
)

// xUsesY is the link that a REDHAWK waveform has if it has both components.
var xUsesY = []api.Link{{Key: "data", ID: "data", Uses: api.End{Component: "x", Port: "out"}, Provides: api.End{Component: "y", Port: "in"}}}

// asREDHAWK turns a component with a command into one that the provider could have read from a SAD.
func asREDHAWK(c api.Component) api.Component {
	code := api.Code{EntryPoint: strings.Join(c.Command, "/")}
	c.Program = &api.Program{ID: "id", Registers: true, Resource: true, Builds: map[string]api.Build{buildKey: {Code: code}}}
	c.Command, c.Implementations = nil, []api.Implementation{{ID: buildKey, Key: buildKey}}
	return tuned(c, 0)
}

// tuned returns a REDHAWK component with another frequency, which needs no restart.
func tuned(c api.Component, value int) api.Component {
	c.Program = new(*c.Program)
	c.Program.Properties = []api.Property{{ID: frequency, Shape: api.ShapeSimple, Type: "long", Configured: true, Tunable: true, Value: json.RawMessage(strconv.Itoa(value))}}
	return c
}

func commandOf(c api.Component) []string {
	if c.Program != nil {
		return strings.Split(c.Program.Builds[buildKey].EntryPoint, "/")
	}
	return c.Command
}

func commandToLaunch(r supervise.Record) []string {
	if r.Launch != nil {
		return strings.Split(r.Launch.Code.EntryPoint, "/")
	}
	return r.Command
}

// servant is what the calls to a REDHAWK component have left in its process.
type servant struct {
	// registrar is the agent that launched it, and with which alone it can register.
	registrar *agent
	// setUpFailed lets its node end it without an order.
	setUpFailed bool
	started     bool
	frequency   string
	// peer is the reference that its uses port is connected to, or "".
	peer string
	// parentPID is that of the composite device that it is a part of, or 0.
	parentPID int
}

func (p *process) reference() string { return fmt.Sprint("IOR:", p.pid) }

// control stands in for the Control of the driver sca.
func (in *instance) control(action supervise.Action, r supervise.Record) supervise.Done {
	w, p := in.w, in.process
	done := supervise.Done{Component: r.ComponentState()}
	failure := func(cause string) supervise.Done {
		if action == supervise.SetUp {
			p.setUpFailed = true
		}
		done.Outcome, done.Cause, done.Err = supervise.Error, cause, errors.New(cause)
		return done
	}
	switch {
	case action == supervise.Disconnect:
	case !p.alive() && action == supervise.SetUp:
		done.Outcome = supervise.Gone
	case !p.alive():
		return failure("does not answer")
	case action == supervise.SetUp && p.registrar != in.agent:
		return failure("was being set up when its agent ended")
	case action != supervise.Release && w.chance(w.weather.messageFaults/4):
		w.struck("a call to a component fails", p.String())
		return failure("did not answer in time")
	case action == supervise.SetUp:
		w.Work["REDHAWK components set up"]++
		done.Component.Reference = p.reference()
	case action == supervise.Connect:
		p.started = p.started && r.Control.Started
		done.Component.Started, done.ConnectCause = p.started, in.rewire(r.Control.Wires)
	case action == supervise.Configure:
		p.frequency, p.started = string(r.Control.Values[frequency]), p.started || r.Control.Started
		done.Component.Started, done.Component.Session.Configured = p.started, true
		done.Component.Session.Values = maps.Clone(r.Control.Values)
	case action == supervise.Release:
		w.judge.stopping(p)
		p.end(supervise.Exit{Success: true, Cause: "was released"})
	}
	return done
}

// rewire connects the component's port as the wires say, and returns why it could not, or "".
// A peer on the same node is found without the domain, and one that is down is left for the next round.
func (in *instance) rewire(wires []model.Wire) string {
	in.process.peer = ""
	for _, wire := range wires {
		reference := wire.Provides.Reference
		if local := in.instances[wire.Provides.Instance]; local != nil {
			reference = local.supervisor.Record().Status.IOR
		}
		if wire.Provides.Gone || reference != "" && in.w.withReference(reference) == nil {
			return "could not make connection " + wire.ID
		}
		in.process.peer = reference
	}
	return ""
}

func (w *world) withReference(reference string) *process {
	for _, p := range w.owned() {
		if p.reference() == reference {
			return p
		}
	}
	return nil
}

// disobedience describes how a REDHAWK component differs from a spec in its state or its frequency, or is empty.
func (p *process) disobedience(spec *api.WaveformSpec) string {
	program := spec.Component(p.owner.part).Program
	if program == nil || p.started == spec.IsStarted() && p.frequency == string(program.Properties[0].Value) {
		return ""
	}
	return fmt.Sprintf("%s has started=%t and the frequency %q, and not %t and %s", p, p.started, p.frequency, spec.IsStarted(), program.Properties[0].Value)
}

// unconnected describes a REDHAWK component that is not connected as a spec says to a peer which runs, or is empty.
func (w *world) unconnected(spec *api.WaveformSpec) string {
	parts := map[string]*process{}
	for _, p := range w.owned() {
		if p.owner.waveform == spec.Name {
			parts[p.owner.part] = p
		}
	}
	for _, l := range spec.Links() {
		uses, provides := parts[l.Uses.Component], parts[l.Provides.Component]
		if uses != nil && provides != nil && uses.peer != provides.reference() {
			return fmt.Sprintf("%s is connected to %q, and not to %s", uses, uses.peer, provides)
		}
	}
	return ""
}
