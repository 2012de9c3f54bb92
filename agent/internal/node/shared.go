package node

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// Replicas have their command and most of their variables in common, and all
// components their node's env. The node keeps one copy of each such value.

func (r *record) largeFields(visit dedup.Visit) {
	dedup.Assignment(visit, "", &r.Assignment)
	if r.Frost != nil {
		r.Frost = new(*r.Frost)
		dedup.Suspension(visit, "frost.", &r.Frost.Order)
	}
}

// readRecords fails on a record that it cannot read: to skip one could start its
// component a second time.
func (n *Node) readRecords() (records []record, err error) {
	n.shared, err = dedup.Open(n.store)
	if err != nil {
		return nil, err
	}
	err = n.store.Each(instancesTable, func(id string, stored []byte) error {
		var r record
		err := n.shared.Decode(id, stored, &r, r.largeFields)
		if err != nil {
			return fmt.Errorf("cannot read record %s of the node's %s: %w", id, instancesTable, err)
		}
		records = append(records, r)
		return nil
	})
	return records, err
}

func (n *Node) writeRecord(r record) error {
	return markNotRecorded(n.shared.Commit(n.store, instancesTable, r.ID, &r, r.largeFields))
}

func (n *Node) deleteRecord(id string) error {
	err := n.commit(store.Write{Table: instancesTable, Key: id})
	if err == nil {
		n.shared.Release(id)
	}
	return err
}

// A launch needs its own copy of the variables and of the expanded command, and
// so does hiding the values in the output of a crash. copyBudget bounds the bytes
// of those copies, so that large replicas take turns while small ones start together.
const copyBudget = 8 << 20

var copies = semaphore.NewWeighted(copyBudget)

// awaitCopyBudget returns the function to call when the copy is no longer needed.
func awaitCopyBudget(a api.Assignment) (release func()) {
	bytes, _ := api.MeasureCommand(a.Component, a.Command, func(name string) int { return len(a.Variable(name)) })
	bytes += api.EnvBytes(a.Env)
	for _, env := range a.BaseEnv {
		bytes += api.EnvBytes(env)
	}
	bytes = min(bytes, copyBudget)
	_ = copies.Acquire(context.Background(), bytes) // fails only if its context ends
	return func() { copies.Release(bytes) }
}
