package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// previewRadio checks a new or changed rh_radio, and says what the change does to its holder.
func (sch *Scheduler) previewRadio(request api.PreviewRequest, attempt *Attempt) (preview api.Preview, err error) {
	if err := sch.checkPrior(request.Proposal); err != nil {
		return preview, err
	}
	sch.run(request.Run).radios[request.Name] = true
	if sch.changesNothing(request, api.Computed{}) {
		return preview, nil
	}
	v, spec, applying := sch.ViewOfRun(request.Run), *request.Radio, api.Value(request.Applying, false)
	if err := v.checkRadio(spec); err != nil && !applying {
		// The other radio may be gone from the configuration, and its destroy yet to be planned.
		if sch.waitForSiblings(request.Run, attempt) {
			return preview, ErrUnfinished
		}
		return preview, err
	}
	// The node has just been asked to probe it; see CheckHardware in package core.
	if failure := sch.RadioFacts(spec).ProbeError; failure != "" && len(request.Unknown) == 0 {
		return preview, api.Errorf(api.CodeInvalid, "Node %s cannot probe the radio: %s.\n\nTo do without a probe, declare its tuners.", spec.Node, failure).At("args")
	}
	sch.storeMemo(newMemo(request))
	if !applying && spec.Node != "" && !v.knows(spec.Node) {
		preview.Warnings = append(preview.Warnings, state.Warning("The agent has not joined", api.Path{"node"},
			"No agent named %s has joined the domain, and apply will wait for it.%s Joined agents: %s.", spec.Node, v.suggestNode(spec.Node), state.JoinKeys(sch.Agents.Rows)))
	}
	if !applying {
		preview.Warnings = append(preview.Warnings, v.warnHolders(v.offerOf(viewedRadio{RadioSpec: spec, planned: true, unknown: request.Unknown}))...)
	}
	return preview, nil
}

// checkRadio refuses a radio whose hardware or name another resource has.
func (v *View) checkRadio(spec api.RadioSpec) *api.Error {
	radios := v.plainRadios()
	if twin := twinOf(spec, radios); twin != "" && spec.Args != "" && spec.Node != "" {
		return api.Errorf(api.CodeExists, "Radio %s on %s has the args %q, so %s may be the same hardware, and two processes could be given it at once. "+
			"Remove one of them, or tell them apart by their serials.", twin, spec.Node, radios[twin].Args, spec.Name).At("args")
	}
	if other := v.latest(api.KindWaveform, spec.Name); other != nil && other.Waveform.Kind() == api.KindDevice {
		return api.Errorf(api.CodeExists, "An rh_device is named %s too, and a request could not tell them apart. Choose another name.", spec.Name).At("name")
	}
	return nil
}

// checkNotARadio refuses an rh_device with the name of an rh_radio.
func (v *View) checkNotARadio(spec api.WaveformSpec) error {
	if spec.Kind() != api.KindDevice {
		return nil
	}
	if radio, exists := v.plainRadios()[spec.Name]; exists && !radio.retired {
		return api.Errorf(api.CodeExists, "An rh_radio is named %s too, and a request could not tell them apart. Choose another name.", spec.Name).At("name")
	}
	return nil
}

// checkRadioChange is the check of a radio at its apply.
func (sch *Scheduler) checkRadioChange(change api.Change) error {
	node := change.Radio.Node
	if was := sch.Radios.Rows[change.Name]; sch.Agents.Rows[node] == nil && (was == nil || was.Spec.Node != node) {
		return api.Errorf(api.CodeNotReady, "No agent named %s has joined the domain. Joined agents: %s.", node, state.JoinKeys(sch.Agents.Rows)).At("node").ForNow()
	}
	if err := sch.CurrentView().checkRadio(*change.Radio); err != nil {
		err.Retryable = sch.ProjectedView().overlay(sch.plannedBeside(change.Proposal)).checkRadio(*change.Radio) == nil
		return err
	}
	return nil
}

// warnHolders says what will become of the processes that hold a radio, once it is as planned.
func (v *View) warnHolders(radio tuner.Radio) []api.Warning {
	lines := map[string]bool{}
	for key := range v.sch.Held.ByTopic[state.TopicUses(api.KindRadio, radio.Name)] {
		for _, alloc := range v.sch.Held.ByKey[key] {
			for part, holding := range alloc.Holdings {
				for _, grant := range holding.Tuners() {
					request := tuner.RequestFor(grant.Request, alloc.Waveform.Component(part).Tuners[grant.Request])
					if fate := fateOf(request, grant, radio); fate != "" && !grant.Device && grant.Radio == radio.Name {
						lines[alloc.Name()+"/"+part+" "+fate] = true
					}
				}
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []api.Warning{state.Warning("Radio "+radio.Name+" is in use", nil,
		"%s\n\nThat happens when its waveform is applied, which this plan shows if the waveform is in this configuration. Until then it runs on as it is.",
		strings.Join(slices.Sorted(maps.Keys(lines)), "\n"))}
}

// fateOf says what a change to a radio means for one of its grants, or returns "" if nothing.
func fateOf(request tuner.Request, grant api.TunerGrant, radio tuner.Radio) string {
	switch {
	case radio.Undecided != "":
		return "may be restarted, as " + radio.Name + " " + radio.Undecided + "."
	case !radio.CouldServe(request):
		return "asks for what " + radio.Name + " will not do. It moves to another radio, or stays with a warning if none is free."
	case radio.Closed != "" && (radio.Node != grant.Node || !api.SameHardware(radio.Args, grant.Args)):
		return "moves to another radio, or stays with a warning if none is free, as " + radio.Name + " " + radio.Closed + "."
	case radio.Node != grant.Node:
		return "moves with it to " + radio.Node + ", or to another radio."
	case radio.Args != grant.Args:
		return "is restarted with the new args."
	case !radio.StillGives(request, grant):
		return "is restarted on another tuner, or at another rate."
	}
	return ""
}

// warnOfLostTuners tells who holds a radio that is to be destroyed, or who listens to the tuners of a waveform.
func (sch *Scheduler) warnOfLostTuners(request api.PreviewRequest) []api.Warning {
	if api.Value(request.Applying, false) || sch.Ref(request.Kind, request.Name).ID != request.Prior.ID {
		return nil
	}
	switch request.Kind {
	case api.KindRadio:
		if users := sch.UsersOf(request.Kind, request.Name); len(users) > 0 {
			return []api.Warning{state.Warning("Radio "+request.Name+" is in use", nil,
				"It is held by %s. Destroying the radio stops nothing: it takes no new holder, and goes with this one.", placement.Abridge(users))}
		}
	case api.KindWaveform:
		return sch.ViewOfRun(request.Run).warnListeners(sch.Waveforms.Rows[request.Name].Current, nil, nil)
	}
	return nil
}

// warnListeners names the listeners of other waveforms whose controller in current will be gone, retuned or restarted.
// planned has the revisions that are known. Either version may be nil.
func (v *View) warnListeners(current, next *state.Version, planned map[string]string) []api.Warning {
	if current == nil || !current.Spec.AsksForRadios() {
		return nil
	}
	fates := map[[2]string]string{}
	for part, holding := range current.Holdings {
		for _, grant := range holding.Tuners() {
			controller, place := current.Spec.Name+"/"+part, [2]string{grant.Radio, grant.Tuner}
			var kept []api.TunerGrant
			if next != nil {
				kept = next.Holdings[part].Tuners()
			}
			i := slices.IndexFunc(kept, func(g api.TunerGrant) bool {
				return g.Request == grant.Request && g.Radio == grant.Radio && g.Controls()
			})
			switch {
			case !grant.Device || !grant.Controls():
			case i < 0:
				fates[place] = fmt.Sprintf("loses its controller %s on %s", controller, grant.Radio)
			case kept[i] != grant:
				fates[place] = fmt.Sprintf("is cut off while its controller %s on %s is allocated anew, and joins it again if its request still suits", controller, grant.Radio)
			case planned[part] != current.Revisions[part]:
				fates[place] = fmt.Sprintf("may get no data while its controller %s on %s restarts", controller, grant.Radio)
			}
		}
	}
	lines := map[string]bool{}
	for _, h := range v.holdings([]state.Workload{{Spec: api.Spec{Waveform: &current.Spec}}}) {
		for _, grant := range h.Tuners() {
			if fate := fates[[2]string{grant.Radio, grant.Tuner}]; grant.Listens && fate != "" {
				lines[h.name+" "+fate+"."] = true
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []api.Warning{state.Warning("Other waveforms listen to the tuners of "+current.Spec.Name, nil, "%s", strings.Join(slices.Sorted(maps.Keys(lines)), "\n"))}
}

// undecidedRadio says why a radio that the proposal might get is not known yet, or returns "".
func (pl *planner) undecidedRadio() string {
	if pl.Waveform == nil || !pl.Waveform.AsksForRadios() {
		return ""
	}
	radios := pl.view.offeredRadios()
	if pl.sch.asksTheSame(pl.Proposal) {
		// Only a change that this run makes to a radio can unsettle a waveform that is as it was.
		radios = slices.DeleteFunc(radios, func(r tuner.Radio) bool {
			device, _ := state.SplitDeviceRadio(r.Name)
			return r.Undecided != "" && pl.view.plan.radios[r.Name] == nil && pl.view.plan.ByKey[state.ResourceKey(api.KindWaveform, device)] == nil
		})
	}
	for _, c := range api.Sorted(pl.Waveform.Components) {
		requests := tuner.RequestsOf(c.Needs)
		pl.view.ruleOutDevices(pl.Name, requests)
		for _, request := range requests {
			for _, radio := range tuner.Undecided(radios, request) {
				if radio.Node == "" || !request.Collocated || isCandidate(pl.Spec, radio.Node) {
					return radio.Name + " " + radio.Undecided
				}
			}
		}
	}
	return ""
}

// mayMissRadios reports whether the run may yet plan a radio, or a controller, that changes the proposal's answer.
// A component's tuners refer to no resource, so Terraform plans its waveform in no order with those.
func (pl *planner) mayMissRadios(m *Misfit) bool {
	if pl.Waveform == nil || !pl.Waveform.AsksForRadios() {
		return false
	}
	r := pl.sch.run(pl.Run)
	switch {
	case m != nil || pl.deferredFor != "" && pl.undecidedRadio() != "":
		return true
	// One wait in a run is enough for all its waveforms.
	case r.waited || pl.applying():
		return false
	}
	for part, holding := range pl.memo.Holdings {
		for _, grant := range holding.Tuners() {
			if !pl.isFinal(part, grant) {
				return true
			}
		}
	}
	return false
}

// isFinal reports whether a part gets that grant whatever else the run is yet to plan. For an rh_radio that is so
// if the run has planned it, and the request names it or holds it already. A device's grant is final only if it is unchanged.
func (pl *planner) isFinal(part string, grant api.TunerGrant) bool {
	had := pl.workload.Had[part].Tuners()
	if grant.Device {
		return slices.Contains(had, grant)
	}
	named := pl.Waveform.Component(part).Tuners[grant.Request].Radio != nil
	held := slices.ContainsFunc(had, func(old api.TunerGrant) bool { return old.Request == grant.Request && old.Radio == grant.Radio })
	return pl.sch.run(pl.Run).radios[grant.Radio] && (named || held)
}
