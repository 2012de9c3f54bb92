package node

import (
	"context"
	"errors"
	"time"

	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/internal/wait"
)

// prunePeriod is also the least time that a bundle outlives its last instance
// while there is room, which spares a second try the download.
const prunePeriod = 15 * time.Second

func (n *Node) keepPruning(ctx context.Context) {
	for failing := false; ctx.Err() == nil; wait.For(ctx, prunePeriod) {
		logs, inherited := map[logfile.Log]bool{}, map[string]bool{}
		for _, in := range n.allInstances() {
			logs[in.output], inherited[in.record().Inherits] = true, true
		}
		err := errors.Join(n.logs.Prune(logs), n.pruneCache(false), n.environments.prune(inherited), n.shared.Prune(n.store), n.pruneSecrets())
		if err != nil && !failing {
			n.Log.Error("cannot prune", "error", err)
		}
		failing = err != nil
	}
}

// FreeSpace removes from the cache all that no instance and no rollback needs.
func (n *Node) FreeSpace() {
	if err := n.pruneCache(true); err != nil {
		n.Log.Error("cannot free space in the cache", "error", err)
	}
}

// pruneCache begins with the waveforms' links, since a file stays for as long as it has one.
func (n *Node) pruneCache(short bool) error {
	return errors.Join(n.visible.prune(n.bundlesByWaveform), n.cache.prune(n.bundlesInUse, short))
}

func (n *Node) bundlesInUse() map[string]bool {
	inUse := map[string]bool{}
	n.mu.Lock()
	for _, hash := range n.rollbackBundles {
		inUse[hash] = true
	}
	n.mu.Unlock()
	for _, in := range n.allInstances() {
		r := in.record()
		inUse[r.Bundle], inUse[r.Application.Files] = true, true
		for _, p := range r.Slots.Needs {
			inUse[p.Bundle] = true
		}
	}
	return inUse
}
