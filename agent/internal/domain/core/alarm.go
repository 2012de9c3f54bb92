package core

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// Under its NOSPACE alarm etcd reads and deletes, but stores nothing. The domain then
// still answers, plans and destroys. It deletes the record of each resource that is
// gone, and holds all other writes in memory until the alarm is over.
//
// A restart loses those writes. So nothing is begun that must not be forgotten: no
// create, update, roll-out, replacement or job, and no change of trust.

const alarmProblem = "etcd is full, and has raised its NOSPACE alarm. Components run on, and status and destroy work, but nothing else can be changed. " +
	"The domain ends the alarm by itself if it can. If the alarm stays, delete what etcd does not need, and run etcdctl compact, defrag and alarm disarm"

type recordName struct{ table, key string }

func (c *Core) refuseUnderAlarm() error {
	if c.State.Alarm {
		return api.Errorf(api.CodeNotReady, alarmProblem)
	}
	return nil
}

// checkUnderAlarm refuses, while etcd's alarm lasts, every change except a destroy that deletes its record. A resource
// that is in use would only be marked as retired, and that write could be lost.
func (c *Core) checkUnderAlarm(change api.Change) error {
	if !c.State.Alarm || change.Empty() && (change.Kind == api.KindWaveform || len(c.State.UsersOf(change.Kind, change.Name)) == 0) {
		return nil
	}
	return c.refuseUnderAlarm()
}

// endOperationsOfDeletedWaveforms is called after the records are loaded. It ends the operations whose waveform is gone.
// They can be left over because, under the alarm, the deletion of a waveform is stored and the end of its operations is
// not.
func (c *Core) endOperationsOfDeletedWaveforms() {
	for key, o := range c.State.Operations.Rows {
		if c.State.RolloutOf(key, o) != nil {
			continue
		}
		if !o.Done {
			o.Done, o.Failure = true, &api.Problem{Message: "The waveform was destroyed before this change had ended."}
			c.State.Operations.Put(key, o)
		}
		if o.Reprograms {
			c.Rollouts.DropNextNodes(key)
		}
	}
}

// storable returns the writes to commit now. Under etcd's alarm it holds back all but deletions of
// resources, and afterwards it adds what it held.
func (c *Core) storable(writes []store.Write) []store.Write {
	if !c.State.Alarm {
		held := slices.SortedFunc(maps.Values(c.heldWrites), state.CompareWrites)
		clear(c.heldWrites)
		return append(held, writes...)
	}
	var deletions []store.Write
	for _, w := range writes {
		name := recordName{w.Table, w.Key}
		if w.Value == nil && c.State.IsResourceTable(w.Table) {
			deletions = append(deletions, w)
			delete(c.heldWrites, name)
		} else {
			c.heldWrites[name] = w
		}
	}
	return deletions
}
