package sim

import (
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
)

// The name of each rh_radio begins with that of its usual node. Users change their serials and
// nodes, so one piece of hardware passes between resources while a process has it open.
var radioNames = []string{"a0", "a1", "b0", "c0"}

var (
	// Every radio reaches the first frequency, and only a wide one the second.
	frequencies = []float64{100e6, 2.4e9}
	tunerNames  = []string{"main", "aux"}
)

func radioSpec(name string) *api.RadioSpec {
	wide := api.Tuner{MaxFrequency: new(6e9)}
	return &api.RadioSpec{Name: name, Node: name[:1], Args: "serial=" + name[1:], Tuners: map[string]api.Tuner{"rx0": wide, "rx1": wide}}
}

func (w *world) randomRadio(name string, serial int) *api.RadioSpec {
	spec := radioSpec(name)
	if w.chance(0.3) {
		spec.Node, spec.Args = pick(w, nodeNames...), pick(w, "serial=0", "serial=1")
	}
	if w.chance(0.3) {
		spec.Args += fmt.Sprint(",written=", serial)
	}
	if w.chance(0.3) {
		spec.Tuners = map[string]api.Tuner{"rx0": {MaxFrequency: new(1e9)}}
	}
	return spec
}

func (w *world) randomTuners() map[string]api.TunerRequest {
	requests := map[string]api.TunerRequest{}
	for _, name := range tunerNames[:pick(w, 1, 1, 2)] {
		requests[name] = api.TunerRequest{CenterFrequency: new(pick(w, frequencies...))}
	}
	return requests
}

// radios are the args of those that a process opens, by the name of its request.
type radios map[string]string

func radiosIn(variable func(name string) string) radios {
	return radios{"main": variable("RH_TUNER_MAIN_ARGS"), "aux": variable("RH_TUNER_AUX_ARGS")}
}

func (r radios) are(holding api.Holding) bool {
	variables := holding.Variables()
	held := radiosIn(func(name string) string { return variables[name] })
	return !slices.ContainsFunc(tunerNames, func(name string) bool { return r[name] != held[name] })
}

// takeRadios adds p to the users of the radios that it opens, of whom there must be no other.
func (j *judge) takeRadios(p *process, users map[unit]*process) {
	for _, args := range api.Sorted(p.radios) {
		if args == "" {
			continue
		}
		u := unit{class: "radio " + api.ParseArgs(args)["serial"]}
		if users[u] != nil && users[u] != p {
			j.w.fail("%s opens the %s, which %s has open", p, u.class, users[u])
		}
		users[u] = p
	}
}
