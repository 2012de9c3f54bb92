package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// The tables of a node's store.
const (
	instancesTable    = "instances"
	bootTable         = "boot"
	slotsTable        = "slots"
	radiosTable       = "radios"
	devicesTable      = "devices"
	eventsTable       = "events"
	environmentsTable = "environments"
)

// errNotRecorded marks a failed write to the store, which passes when the disk has room again.
var errNotRecorded = errors.New("its node cannot write its records")

func markNotRecorded(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", errNotRecorded, err)
	}
	return nil
}

func (n *Node) commit(write store.Write) error {
	return markNotRecorded(n.store.Commit([]store.Write{write}))
}

func put(table, key string, value any) store.Write {
	encoded, _ := json.Marshal(value) // slots, radios and events hold only strings, numbers and times
	return store.Write{Table: table, Key: key, Value: encoded}
}

func readAll[T any](st *store.Store, table string) ([]T, error) {
	return decodeAll(st, table, func(_ string, stored []byte, one *T) error { return json.Unmarshal(stored, one) })
}

// decodeAll fails on a record that it cannot read: to skip one could start its
// component a second time.
func decodeAll[T any](st *store.Store, table string, decode func(key string, stored []byte, one *T) error) ([]T, error) {
	var all []T
	err := st.Each(table, func(key string, stored []byte) error {
		var one T
		err := decode(key, stored, &one)
		if err != nil {
			return fmt.Errorf("cannot read record %s of the node's %s: %w", key, table, err)
		}
		all = append(all, one)
		return nil
	})
	return all, err
}

// largeFields names the values of which the node keeps only one copy. Replicas have their
// command and most of their variables in common, and all components their node's env.
func largeFields(r *supervise.Record) dedup.Fields {
	return func(visit dedup.Visit) {
		dedup.Assignment(visit, "", &r.Assignment)
		if r.Suspended != nil {
			r.Suspended = new(*r.Suspended)
			dedup.Suspension(visit, "frost.", &r.Suspended.Order) // The path is stored, like the JSON name.
		}
	}
}

func (n *Node) readRecords() (records []supervise.Record, err error) {
	n.shared, err = dedup.Open(n.store)
	if err != nil {
		return nil, err
	}
	return decodeAll(n.store, instancesTable, func(id string, stored []byte, r *supervise.Record) error {
		return n.shared.Decode(id, stored, r, largeFields(r))
	})
}

func (n *Node) writeRecord(r supervise.Record) error {
	return markNotRecorded(n.shared.Commit(n.store, instancesTable, r.ID, &r, largeFields(&r)))
}

func (n *Node) deleteRecord(id string) supervise.Done {
	err := n.commit(store.Write{Table: instancesTable, Key: id})
	if err != nil {
		return supervise.Failure(err)
	}
	n.shared.Release(id)
	return supervise.Done{}
}

// A launch needs its own copy of the variables and of the expanded command, and
// so does hiding the values in the output of a crash. copyBudget bounds the bytes
// of those copies, so that large replicas take turns while small ones start together.
const copyBudget = 8 << 20

var copies = semaphore.NewWeighted(copyBudget)

// awaitCopyBudget returns the function to call when the copy is no longer needed.
func awaitCopyBudget(a model.Assignment) (release func()) {
	bytes, _ := api.MeasureCommand(a.Component, a.Command, func(name string) int { return len(a.Variable(name)) })
	bytes += api.EnvBytes(a.Env)
	for _, env := range a.BaseEnv {
		bytes += api.EnvBytes(env)
	}
	bytes = min(bytes, copyBudget)
	_ = copies.Acquire(context.Background(), bytes) // fails only if its context ends
	return func() { copies.Release(bytes) }
}
