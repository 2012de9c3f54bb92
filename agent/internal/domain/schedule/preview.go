package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// Preview says what a valid proposal would do, after what its run has planned so far.
// It changes no record but memos, except that it drops a node's waiting change that the configuration no longer has.
func (sch *Scheduler) Preview(request api.PreviewRequest, attempt *Attempt) (api.Preview, error) {
	if attempt.begun.IsZero() {
		r := sch.run(request.Run)
		r.lastPreview, r.refreshed = sch.Now, r.refreshed || request.Managed && request.Prior.ID != ""
		attempt.begun, attempt.unknownAtPlan = sch.Now, sch.unknownAtPlan(request)
	}
	var preview api.Preview
	err := checkHooks(request.Proposal, func() *View { return sch.ViewOfRun(request.Run) })
	switch {
	case err != nil:
	case request.Empty():
		preview.Warnings = append(sch.warnOfDestroyedPorts(request), sch.warnOfLostTuners(request)...)
		preview.Imported, err = sch.importedComponents(request.Proposal), sch.previewDestroy(request, attempt)
	case request.Radio != nil:
		preview, err = sch.previewRadio(request, attempt)
	case request.Node != nil:
		preview, err = sch.previewNode(request)
	case request.Waveform != nil || request.Reservation != nil:
		preview, err = sch.previewWorkload(request, attempt)
	default:
		err = sch.checkPrior(request.Proposal)
		if err == nil && !sch.changesNothing(request, api.Computed{}) {
			sch.storeMemo(newMemo(request))
		}
		if request.Secret != nil && len(request.Unknown) == 0 {
			preview.SecretRef = request.Secret.Ref()
		}
	}
	adviseOnDestroy(request, err)
	if err == nil && sch.nameStaysInUse(request) {
		preview.Warnings = append(preview.Warnings, state.Warning("The name is in use", api.Path{"name"},
			"A %s named %s exists already. Unless this plan destroys it, apply will fail: a create never overwrites. To manage it from here, import it by its name.",
			sch.kindOfName(request.Kind, request.Name), request.Name))
	}
	preview.UnknownAtPlan = attempt.unknownAtPlan
	return preview, err
}

// nameStaysInUse reports whether a plan creates what exists already and, as far as is known, stays.
func (sch *Scheduler) nameStaysInUse(request api.PreviewRequest) bool {
	id := sch.Ref(request.Kind, request.Name).ID
	destroy := sch.Memos.Rows[state.MemoKey(request.Run, request.Kind, request.Name, id)]
	return id != "" && request.Prior.ID == "" && !request.Managed && !api.Value(request.Applying, false) && (destroy == nil || !destroy.Empty())
}

// checkPrior refuses an update of anything but the revision that Terraform read.
func (sch *Scheduler) checkPrior(p api.Proposal) error {
	switch current := sch.Ref(p.Kind, p.Name); {
	case p.Prior.ID == "" || p.Prior == current:
		return nil
	case p.Prior.ID != current.ID:
		return api.Errorf(api.CodePlanAgain, "The %s %s was destroyed after Terraform read it. Run plan again.", p.Kind, p.Name)
	}
	return api.Errorf(api.CodePlanAgain, "The %s %s was changed after Terraform read it, so this plan is stale. Run plan again.", p.Kind, p.Name)
}

func (sch *Scheduler) previewDestroy(request api.PreviewRequest, attempt *Attempt) error {
	if sch.Ref(request.Kind, request.Name).ID != request.Prior.ID {
		return nil
	}
	if request.Kind == api.KindNode {
		sch.noteDestroyedNode(request.Run, request.Name)
	}
	sch.storeMemo(newMemo(request))
	if request.Kind == api.KindNode && !api.Value(request.Applying, false) {
		return sch.replanWithout(request.Run, request.Name, attempt)
	}
	return nil
}

func (sch *Scheduler) previewNode(request api.PreviewRequest) (api.Preview, error) {
	var preview api.Preview
	if err := sch.checkPrior(request.Proposal); err != nil {
		return preview, err
	}
	sch.run(request.Run).nodes[request.Name] = true
	current := sch.Nodes.Rows[request.Name]
	changed := request.Prior.ID == "" || len(request.Unknown) > 0 || !state.SameJSON(api.Spec{Node: &current.Spec, Origin: current.Origin}, request.Spec)
	if changed && !api.Value(request.Applying, false) && !request.Unknown.Touch(api.Path{"resource_providers"}) {
		if err := sch.ViewOfRun(request.Run).checkProviders(*request.Node); err != nil {
			return preview, err
		}
		warnings, err := sch.previewReprogramming(*request.Node)
		if err != nil {
			return preview, err
		}
		preview.Warnings = warnings
	}
	sch.withdrawNext(request)
	if changed {
		sch.storeMemo(newMemo(request))
	}
	switch a := sch.Agents.Rows[request.Name]; {
	case a != nil:
		preview.Hardware = new(request.Node.Hardware(a.Facts.Hardware))
		if changed && !api.Value(request.Applying, false) {
			preview.Warnings = slices.Concat(preview.Warnings, sch.warnOfOverload(request), sch.ViewOfRun(request.Run).isolationWarning(request.Name))
		}
		if !api.Value(request.Applying, false) {
			preview.Warnings = append(preview.Warnings, sch.warnOfTenants(request)...)
		}
	case api.Value(request.Applying, false):
	case request.Prior.ID != "":
		preview.Warnings = append(preview.Warnings, state.Warning("The agent has been forgotten", api.Path{"name"},
			"Node %s takes no work until an agent joins under that name. If the machine is gone for good, remove its rh_node.", request.Name))
	default:
		preview.Warnings = append(preview.Warnings, state.Warning("The agent has not joined", api.Path{"name"},
			"No agent named %s has joined the domain. Apply will wait for it, and until then its cores, memory, os and processor are unknown. Joined agents: %s.",
			request.Name, state.JoinKeys(sch.Agents.Rows)))
	}
	return preview, nil
}

// warnOfOverload tells of a node that is made smaller than what it holds.
func (sch *Scheduler) warnOfOverload(request api.PreviewRequest) []api.Warning {
	v := sch.ViewOfRun(request.Run)
	v.ignoreLoad = true
	s := v.NodeInfo(request.Name)
	capacity, charged := s.Capacity(v.ignoreLoad), v.Charged(s).Total()
	if s.Undecided() != "" || capacity.Holds(charged) {
		return nil
	}
	size := s.Machine.Platform.Hardware
	limit := gpp.Amount{CPU: capacity.Maximum(), MemoryMB: size.MemoryMB, DiskMB: size.DiskMB, NetworkMbps: size.NetworkMbps}
	var lines []string
	for _, m := range Measures {
		// A node that ignores its thresholds has no limit on cores.
		if m.Of(charged) > m.Of(limit) && (m.cause != placement.CauseCPU || !capacity.Holds(gpp.Amount{CPU: charged.CPU})) {
			lines = append(lines, fmt.Sprintf("%s would have %s, and is charged %s%s.", request.Name, m.show(m.Of(limit)), m.show(m.Of(charged)), HeldBy(v.RoomHolders(s, m, nil))))
		}
	}
	return []api.Warning{state.Warning("The node holds more than it would have", nil,
		"%s\nThat is before this plan's changes to waveforms and reservations. Nothing is stopped or moved to make room.", strings.Join(lines, "\n"))}
}

// previewWorkload places a reservation or a waveform.
func (sch *Scheduler) previewWorkload(request api.PreviewRequest, attempt *Attempt) (api.Preview, error) {
	pl, err := sch.plan(request, attempt)
	if err != nil {
		return api.Preview{}, err
	}
	pl.notePlannedTogether()
	sch.run(request.Run).workloads[pl.workload.Key()] = true
	preview := api.Preview{Computed: api.Computed{Placement: pl.memo.Placement, Holdings: pl.memo.Holdings}, Warnings: pl.warnings}
	if request.Waveform != nil {
		if err := pl.describeWaveform(&preview); err != nil {
			return api.Preview{}, err
		}
	}
	changes := !sch.changesNothing(request, preview.Computed)
	if changes && request.Waveform != nil && !pl.applying() {
		preview.Warnings = append(preview.Warnings, pl.view.isolationWarning(slices.Collect(maps.Values(preview.Placement))...)...)
	}
	if changes && request.Waveform != nil && preview.Placement != nil {
		err = pl.view.checkNoUnknownCopy(request.Proposal, preview.Placement, preview.Revisions)
		if err != nil {
			return api.Preview{}, err
		}
	}
	if changes {
		if err := checkChangeSize(request.Proposal, preview.Computed); err != nil {
			return api.Preview{}, err
		}
	}
	// An apply uses the newest memo. If that disagrees with this plan, store this one even though nothing changes.
	if changes || len(pl.earlier) > 0 && !pl.earlier[0].Agrees(pl.memo) {
		sch.storeMemo(pl.memo)
	}
	return preview, nil
}

// changesNothing spares the store a write for each resource of an empty plan.
func (sch *Scheduler) changesNothing(request api.PreviewRequest, planned api.Computed) bool {
	now, ok := sch.Resource(request.Kind, request.Name)
	return ok && request.Prior.ID != "" && len(request.Unknown) == 0 && now.Status != api.StatusDegraded &&
		state.Layout{Placement: now.Placement, Holdings: now.Holdings}.Equal(state.Layout{Placement: planned.Placement, Holdings: planned.Holdings}) &&
		maps.Equal(now.Revisions, planned.Revisions) && isUnchanged(now.Spec, request.Spec)
}

// isUnchanged reports whether Terraform sees no difference between two specs. One that
// was filled in from REDHAWK's files is known by what it was made from.
func isUnchanged(was, is api.Spec) bool {
	if was.Origin == nil || is.Origin == nil || was.Waveform == nil || is.Waveform == nil {
		return state.SameJSON(withoutSourcePaths(was), withoutSourcePaths(is))
	}
	return state.SameJSON(was.Origin.Written, is.Origin.Written) && is.Origin.HasHash(was.Origin.ProfileHash) &&
		maps.Equal(api.WithoutProfiles(was.Waveform.SourceHashes), api.WithoutProfiles(is.Waveform.SourceHashes))
}

// withoutSourcePaths drops what differs between checkouts.
func withoutSourcePaths(spec api.Spec) api.Spec {
	if spec.Waveform == nil {
		return spec
	}
	return api.Spec{Origin: spec.Origin, Waveform: new(spec.Waveform.WithComponents(func(c api.Component) api.Component {
		c.Source = nil
		return c
	}))}
}
