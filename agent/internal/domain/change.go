package domain

import (
	"cmp"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Operation returns the progress of the change with a key, and whether there is one.
func (d *Core) Operation(key string) (api.Operation, bool) {
	o := d.operations.rows[key]
	if o == nil {
		return api.Operation{}, false
	}
	progress := o.Operation
	if !o.Done {
		r := d.waveforms.rows[o.Name].Rollout
		progress.Waiting, progress.Failure = d.describeWait(r.Waiting), r.Failure
	}
	return progress, true
}

// IsUnderWay reports whether the change with a key has been accepted and has not ended.
func (d *Core) IsUnderWay(key string) bool {
	o := d.operations.rows[key]
	return o != nil && !o.Done
}

// Submit accepts a valid change exactly as it was planned, or refuses it and changes no record.
// A second change with the same key does nothing.
func (d *Core) Submit(key string, change api.Change) error {
	if d.operations.rows[key] != nil {
		return nil
	}
	if err := d.checkUnderAlarm(change); err != nil {
		return err
	}
	o := &operation{Name: change.Name, Accepted: d.Now}
	if change.Empty() {
		d.operations.put(key, o)
		d.destroy(key, o, change.Proposal)
		return nil
	}

	if err := d.checkAcceptable(change); err != nil {
		return err
	}
	o.Ref = api.Ref{ID: change.Prior.ID, Revision: change.Prior.Revision + 1}
	if change.Reclaim != "" { // the nodes and Terraform's state know it by that ID
		o.Ref.ID = cmp.Or(o.Ref.ID, formerID(d.orphans(change.Name)))
	}
	o.Ref.ID = cmp.Or(o.Ref.ID, d.newID())
	switch change.Kind {
	case api.KindNode:
		d.nodes.put(change.Name, &node{Ref: o.Ref, Spec: *change.Node, Origin: change.Origin})
		if d.site(change.Name).fenced() {
			d.takeFence(change.Name)
		}
	case api.KindFiler:
		d.putFiler(o.Ref, *change.Filer)
	case api.KindLicense:
		d.licenses.put(change.Name, &licenseRecord{Ref: o.Ref, Spec: *change.License})
	case api.KindReservation:
		d.reservations.put(change.Name, &reservation{Ref: o.Ref, Spec: *change.Reservation, Node: change.Placement[change.Name]})
	case api.KindWaveform:
		return d.beginRollout(key, o, change)
	}
	o.Done = true
	d.operations.put(key, o)
	d.dropMemos(change.Kind, change.Name, change.Prior.ID)
	d.sweepRetired()
	return nil
}

func (d *Core) checkAcceptable(change api.Change) error {
	if w := d.waveforms.rows[change.Name]; change.Kind == api.KindWaveform && w != nil && w.Rollout != nil {
		return api.Errorf(api.CodeNotReady, "Another change to waveform %s is under way, and waits for %s", w.Name, d.describeWait(w.Rollout.Waiting)).ForNow()
	}
	if err := d.checkPrior(change.Proposal); err != nil {
		return err
	}
	if change.Prior.ID == "" {
		if err := d.checkNameFree(change.Proposal); err != nil {
			return err
		}
	}
	if err := checkHooks(change.Proposal, d.viewNow); err != nil {
		return err
	}
	if change.Takeover != nil {
		if err := d.checkTakeover(change); err != nil {
			return err
		}
	}
	if change.Kind == api.KindWaveform {
		if err := d.checkNotEnding(change.Name); err != nil {
			return err
		}
		if err := d.checkNotUnmanaged(change.Name); err != nil && change.Prior.ID == "" && change.Reclaim == "" {
			return err
		}
		if err := d.viewNow().checkNoStaleCopy(change.Waveform); err != nil && change.Prior.ID == "" {
			return err
		}
		if err := d.viewNow().checkConnectionIDs(*change.Waveform); err != nil {
			err.Passing = d.viewAhead().overlay(d.plannedBeside(change.Proposal)).checkConnectionIDs(*change.Waveform) == nil
			return err
		}
	}
	switch change.Kind {
	case api.KindWaveform, api.KindReservation:
		return d.checkFit(change)
	case api.KindFiler, api.KindLicense:
		return nil
	}
	if change.Prior.ID == "" && d.agents.rows[change.Name] == nil {
		return api.Errorf(api.CodeNotReady, "No agent named %s has joined the domain. Joined agents: %s.", change.Name, joinKeys(d.agents.rows)).At("name").ForNow()
	}
	if err := d.viewNow().checkProviders(*change.Node); err != nil {
		err.Passing = d.viewAhead().overlay(d.plannedBeside(change.Proposal)).checkProviders(*change.Node) == nil
		return err
	}
	return nil
}

func (d *Core) checkNameFree(p api.Proposal) error {
	if d.ref(p.Kind, p.Name).ID == "" {
		return nil
	}
	err := api.Errorf(api.CodeExists, "A %s named %s exists already, and a create never overwrites. "+
		"If it only changed its address, use a moved block. With create_before_destroy, the replacement needs another name. "+
		"To manage it from here, as when Terraform was killed before it recorded the create, add this with the resource's address:\n\n%s", p.Kind, p.Name, api.ImportBlock(p.Kind, p.Name)).At("name")
	err.Passing = slices.ContainsFunc(d.plannedBeside(p), func(m *memo) bool { return m.Kind == p.Kind && m.Name == p.Name && m.Empty() })
	return err
}

func (d *Core) checkFit(change api.Change) error {
	if len(change.Placement) == 0 {
		return api.Errorf(api.CodePlanAgain, "The %s %s has no placement, as a node that it may use was not ready. "+
			"Make it depend on its rh_node resources, and run plan again.", change.Kind, change.Name)
	}
	if old, _ := d.replaced(change.Proposal); d.asksTheSame(change.Proposal) && old.equal(layoutOf(change)) {
		return nil
	}
	m := d.viewNow().check(change.Proposal, layoutOf(change))
	if m == nil {
		return nil
	}
	if d.worthWaitingFor(change.Proposal, layoutOf(change)) {
		if m.unit == nil { // it is not room that lacks, but something that it refers to
			return api.Errorf(api.CodeNoFit, "%s", m.Message).At(m.Path...).ForNow()
		}
		return api.Errorf(api.CodeNoFit, "There is no room where the plan put it: %s", m.Message).At(m.Path...).ForNow()
	}
	return api.Errorf(api.CodeNoFit, "The %s no longer fits where the plan put it: %s\n\nNothing was changed. Run plan again.",
		claimKey(change.Kind, change.Name), m.Message).At(m.Path...)
}
