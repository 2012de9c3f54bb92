package node

import (
	"bytes"
	"sync"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/store"
)

// environments holds the environments of adopted processes, for their restarts.
// They never leave the node.
type environments struct {
	store *store.Store

	mu    sync.Mutex
	byKey map[string]process.Environment
	// listed holds the keys that the domain still has a use for, or is nil until it has said.
	listed map[string]bool
}

func openEnvironments(st *store.Store) (*environments, error) {
	e := &environments{store: st, byKey: map[string]process.Environment{}}
	return e, st.Each(environmentsTable, func(key string, value []byte) error {
		e.byKey[key] = bytes.Clone(value)
		return nil
	})
}

// keep stores the environment of a process under key.
func (e *environments) keep(key string, of process.Identity) error {
	env, err := of.Environment()
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.byKey[key] = env
	// A nil value would be a deletion.
	return e.store.Commit([]store.Write{{Table: environmentsTable, Key: key, Value: append([]byte{}, env...)}})
}

// variables is empty for a key that the node does not have.
func (e *environments) variables(key string) map[string]string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.byKey[key].Variables()
}

func (e *environments) list(keys []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listed = map[string]bool{}
	for _, key := range keys {
		e.listed[key] = true
	}
}

// prune forgets those that neither an instance nor a rollback could need.
func (e *environments) prune(inUse map[string]bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	var writes []store.Write
	for key := range e.byKey {
		if e.listed != nil && !e.listed[key] && !inUse[key] {
			writes = append(writes, store.Write{Table: environmentsTable, Key: key})
		}
	}
	if writes == nil {
		return nil
	}
	// They stay in memory until they are off the disk, so that the next pruning tries again.
	err := e.store.Commit(writes)
	if err != nil {
		return err
	}
	for _, write := range writes {
		delete(e.byKey, write.Key)
	}
	return nil
}
