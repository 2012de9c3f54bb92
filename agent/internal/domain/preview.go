package domain

import (
	"fmt"
	"maps"
	"strings"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// preview says what a valid proposal would do, after what its run has planned so far.
// It changes nothing but memos.
func (d *Core) preview(request api.PreviewRequest, attempt *Attempt) (api.Preview, error) {
	if attempt.begun.IsZero() {
		r := d.run(request.Run)
		r.lastPreview, r.refreshed = d.Now, r.refreshed || request.Managed && request.Prior.ID != ""
		attempt.begun, attempt.unknownAtPlan = d.Now, d.unknownAtPlan(request)
	}
	attempt.problems = 0
	var preview api.Preview
	err := checkHooks(request.Proposal, func() *view { return d.viewOfRun(request.Run) })
	switch {
	case err != nil:
	case request.Empty():
		err = d.previewDestroy(request, attempt)
	case request.Node != nil:
		preview, err = d.previewNode(request)
	case request.Filer != nil || request.License != nil:
		if err = d.checkPrior(request.Proposal); err == nil && !d.changesNothing(request, api.Computed{}) {
			d.remember(newMemo(request))
		}
	default:
		preview, err = d.previewClaim(request, attempt)
	}
	adviseOnDestroy(request, err)
	if err == nil && d.nameStaysInUse(request) {
		preview.Warnings = append(preview.Warnings, warning("The name is in use", api.Path{"name"},
			"A %s named %s exists already. Unless this plan destroys it, apply will fail: a create never overwrites. To manage it from here, import it by its name.",
			request.Kind, request.Name))
	}
	preview.UnknownAtPlan = attempt.unknownAtPlan
	return preview, err
}

// nameStaysInUse reports whether a plan creates what exists already and, as far as is known, stays.
func (d *Core) nameStaysInUse(request api.PreviewRequest) bool {
	id := d.ref(request.Kind, request.Name).ID
	destroy := d.memos.rows[memoKey(request.Run, request.Kind, request.Name, id)]
	return id != "" && request.Prior.ID == "" && !request.Managed && !api.Value(request.Applying, false) && (destroy == nil || !destroy.Empty())
}

func warning(summary string, path api.Path, format string, args ...any) api.Warning {
	return api.Warning{Summary: summary, Problem: api.Problem{Path: path, Message: fmt.Sprintf(format, args...)}}
}

// checkPrior refuses an update of anything but the revision that Terraform read.
func (d *Core) checkPrior(p api.Proposal) error {
	switch current := d.ref(p.Kind, p.Name); {
	case p.Prior.ID == "" || p.Prior == current:
		return nil
	case p.Prior.ID != current.ID:
		return api.Errorf(api.CodePlanAgain, "The %s %s was destroyed after Terraform read it. Run plan again.", p.Kind, p.Name)
	}
	return api.Errorf(api.CodePlanAgain, "The %s %s was changed after Terraform read it, so this plan is stale. Run plan again.", p.Kind, p.Name)
}

func (d *Core) previewDestroy(request api.PreviewRequest, attempt *Attempt) error {
	if d.ref(request.Kind, request.Name).ID != request.Prior.ID {
		return nil
	}
	d.remember(newMemo(request))
	if request.Kind == api.KindNode && !api.Value(request.Applying, false) {
		return d.replanWithout(request.Run, request.Name, attempt)
	}
	return nil
}

func (d *Core) previewNode(request api.PreviewRequest) (api.Preview, error) {
	var preview api.Preview
	if err := d.checkPrior(request.Proposal); err != nil {
		return preview, err
	}
	d.run(request.Run).nodes[request.Name] = true
	current := d.nodes.rows[request.Name]
	changed := request.Prior.ID == "" || len(request.Unknown) > 0 || !sameJSON(api.Spec{Node: &current.Spec, Origin: current.Origin}, request.Spec)
	if changed && !api.Value(request.Applying, false) && !request.Unknown.Touch(api.Path{"resource_providers"}) {
		if err := d.viewOfRun(request.Run).checkProviders(*request.Node); err != nil {
			return preview, err
		}
	}
	if changed {
		d.remember(newMemo(request))
	}
	switch a := d.agents.rows[request.Name]; {
	case a != nil:
		preview.Hardware = new(request.Node.Hardware(a.Facts.Hardware))
		if changed && !api.Value(request.Applying, false) {
			preview.Warnings = d.warnOfOverload(request)
		}
		if !api.Value(request.Applying, false) {
			preview.Warnings = append(preview.Warnings, d.warnOfTenants(request)...)
		}
	case api.Value(request.Applying, false):
	case request.Prior.ID != "":
		preview.Warnings = append(preview.Warnings, warning("The agent has been forgotten", api.Path{"name"},
			"Node %s takes no work until an agent joins under that name. If the machine is gone for good, remove its rh_node.", request.Name))
	default:
		preview.Warnings = append(preview.Warnings, warning("The agent has not joined", api.Path{"name"},
			"No agent named %s has joined the domain. Apply will wait for it, and until then its cores, memory, os and processor are unknown. Joined agents: %s.",
			request.Name, joinKeys(d.agents.rows)))
	}
	return preview, nil
}

// warnOfOverload tells of a node that is made smaller than what it holds.
func (d *Core) warnOfOverload(request api.PreviewRequest) []api.Warning {
	v := d.viewOfRun(request.Run)
	v.calm = true
	s := v.site(request.Name)
	capacity, charged := s.capacity(v.calm), v.charged(s).Total()
	if s.undecided() != "" || capacity.Holds(charged) {
		return nil
	}
	size := s.machine.Platform.Hardware
	limit := gpp.Amount{CPU: capacity.Maximum(), MemoryMB: size.MemoryMB, DiskMB: size.DiskMB, NetworkMbps: size.NetworkMbps}
	var lines []string
	for _, m := range measures {
		// A node that ignores its thresholds has no limit on cores.
		if m.of(charged) > m.of(limit) && (m.cause != placement.CauseCPU || !capacity.Holds(gpp.Amount{CPU: charged.CPU})) {
			lines = append(lines, fmt.Sprintf("%s would have %s, and is charged %s%s.", request.Name, m.show(m.of(limit)), m.show(m.of(charged)), heldBy(v.roomHolders(s, m, nil))))
		}
	}
	return []api.Warning{warning("The node holds more than it would have", nil,
		"%s\nThat is before this plan's changes to waveforms and reservations. Nothing is stopped or moved to make room.", strings.Join(lines, "\n"))}
}

// previewClaim places a reservation or a waveform.
func (d *Core) previewClaim(request api.PreviewRequest, attempt *Attempt) (api.Preview, error) {
	pl, err := d.plan(request, attempt)
	if err != nil {
		return api.Preview{}, err
	}
	pl.notePlannedTogether()
	d.run(request.Run).claims[pl.claim.key()] = true
	preview := api.Preview{Computed: api.Computed{Placement: pl.memo.Placement, Holdings: pl.memo.Holdings}, Warnings: pl.warnings}
	if request.Waveform != nil {
		if err := pl.describeWaveform(&preview); err != nil {
			return api.Preview{}, err
		}
	}
	changes := !d.changesNothing(request, preview.Computed)
	if changes {
		if err := checkChangeSize(request.Proposal, preview.Computed); err != nil {
			return api.Preview{}, err
		}
	}
	// An apply goes by the newest memo, so one that says otherwise must be outdone.
	if changes || len(pl.earlier) > 0 && !pl.earlier[0].agrees(pl.memo) {
		d.remember(pl.memo)
	}
	return preview, nil
}

// changesNothing spares the store a write for each resource of an empty plan.
func (d *Core) changesNothing(request api.PreviewRequest, planned api.Computed) bool {
	now, ok := d.resource(request.Kind, request.Name)
	return ok && request.Prior.ID != "" && len(request.Unknown) == 0 && now.Status == planned.Status &&
		maps.Equal(now.Placement, planned.Placement) && maps.Equal(now.Revisions, planned.Revisions) &&
		sameJSON(withoutSourcePaths(now.Spec), withoutSourcePaths(request.Spec))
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
