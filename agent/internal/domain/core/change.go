package core

import (
	"bytes"
	"cmp"
	"encoding/json"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Operation returns the progress of the change with a key, and whether there is one.
func (c *Core) Operation(key string) (api.Operation, bool) {
	o := c.State.Operations.Rows[key]
	if o == nil {
		return api.Operation{}, false
	}
	progress := o.Operation
	if !o.Done {
		r := c.State.RolloutOf(key, o)
		progress.Waiting, progress.Failure = c.State.DescribeWait(r.Waiting), cmp.Or(o.Failure, r.Failure)
	}
	if w := c.State.Waveforms.Rows[o.Name]; o.Done && w != nil && w.Ref.ID == o.Ref.ID {
		progress.Status, _ = c.State.StatusOf(w)
	}
	return progress, true
}

// IsUnderWay reports whether the change with a key has been accepted and has not ended.
func (c *Core) IsUnderWay(key string) bool {
	o := c.State.Operations.Rows[key]
	return o != nil && !o.Done
}

// Submit accepts a valid change exactly as it was planned, or refuses it and changes no record.
// A second change with the same key does nothing.
func (c *Core) Submit(key string, change api.Change) error {
	if c.State.Operations.Rows[key] != nil {
		return nil
	}
	if err := c.checkUnderAlarm(change); err != nil {
		return err
	}
	o := &state.Operation{Name: change.Name, Accepted: c.State.Now, By: c.State.Actor}
	if change.Empty() {
		if err := c.Scheduler.CheckDestroy(change.Proposal); err != nil {
			return err
		}
		c.State.Operations.Put(key, o)
		c.rememberDisplaced(change.Proposal)
		c.destroy(key, o, change.Proposal)
		return nil
	}

	// Terraform sends an unchanged, degraded waveform with every apply. That must succeed at once, without waiting for a
	// roll-out or a node, and without making anybody's plan stale.
	if w := c.State.Waveforms.Rows[change.Name]; change.Unchanged && w != nil && w.Ref == change.Prior && len(c.State.OrphansOf(w.Name)) == 0 {
		o.Ref, o.Done, o.Warnings = w.Ref, true, c.State.WarnIfDegraded(w)
		c.State.Operations.Put(key, o)
		return nil
	}
	var reprogramming schedule.Reprogramming
	err := c.Scheduler.CheckAcceptable(change)
	if err == nil && change.Node != nil {
		reprogramming, err = c.Scheduler.CheckReprogramming(*change.Node)
	}
	if err != nil {
		return err
	}
	o.Ref = api.Ref{ID: change.Prior.ID, Revision: change.Prior.Revision + 1}
	if change.Reclaim != "" { // the nodes and Terraform's state know it by that ID
		o.Ref.ID = cmp.Or(o.Ref.ID, state.FormerID(c.State.OrphansOf(change.Name)))
	}
	o.Ref.ID = cmp.Or(o.Ref.ID, c.State.NewID())
	if change.Kind == api.KindWaveform {
		err := c.Rollouts.Begin(key, o, change)
		if err == nil && change.IsImported() {
			c.rememberDisplaced(change.Proposal)
		}
		return err
	}
	if len(reprogramming.Holders) > 0 {
		return c.Rollouts.BeginReprogramming(key, o, change, reprogramming)
	}
	news := c.describeChange(change.Proposal)
	c.State.PutResource(o.Ref, change)
	c.State.EmitResourceChange(c.State.Actor, change.Kind, change.Name, news)
	if change.Kind == api.KindNode && c.State.NodeInfo(change.Name).Fenced() {
		c.Rollouts.TakeFence(change.Name)
	}
	o.Done = true
	c.State.Operations.Put(key, o)
	c.Scheduler.DropMemos(change.Kind, change.Name, change.Prior.ID)
	c.State.SweepRetired()
	return nil
}

// describeChange words a create or an update that is yet to be made. It names the attributes that
// change, and never their values.
func (c *Core) describeChange(p api.Proposal) string {
	before, exists := c.State.Resource(p.Kind, p.Name)
	if !exists {
		return "was created"
	}
	was, is := attributesOf(p.Kind, before.Spec), attributesOf(p.Kind, p.Spec)
	changed := map[string]bool{}
	for _, attributes := range []map[string]json.RawMessage{was, is} {
		for name := range attributes {
			if !bytes.Equal(was[name], is[name]) {
				changed[name] = true
			}
		}
	}
	if len(changed) == 0 {
		return "was updated"
	}
	return "was updated: " + state.JoinKeys(changed)
}

func attributesOf(kind api.Kind, spec api.Spec) map[string]json.RawMessage {
	var byKind map[api.Kind]map[string]json.RawMessage
	_ = json.Unmarshal(state.Encode(spec), &byKind) // A Spec is an object of objects.
	return byKind[kind]
}
