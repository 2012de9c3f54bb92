package sim

import (
	"errors"
	"fmt"
	"maps"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// hash names the files that are shipped with a program. Each version has its own.
func (p program) hash() string { return fmt.Sprintf("%064x", p.written) }

// upload gives the domain the files of a change, as the provider does before it submits that.
func (w *world) upload(change api.Change) {
	for _, hash := range change.Bundles() {
		w.files[hash] = true
	}
}

// pruneFiles removes all that the domain thinks it does not need, as it does when its disk is full.
func (l *leader) pruneFiles() {
	needed := l.core.NeededBundles()
	l.w.must(state.StoredBundles(l.w.store, needed))
	maps.DeleteFunc(l.w.files, func(hash string, _ bool) bool { return !needed[hash] })
}

// fetch downloads an instance's files. A simulated node has no cache, so the domain must
// still have those of a rollback or a replacement.
func (m *machine) fetch(r supervise.Record) supervise.Done {
	done := m.fetchSecrets(r)
	if done.Outcome != supervise.OK {
		return done
	}
	done = m.fetchBundle(r.Bundle, r)
	for _, need := range r.Slots.Needs {
		if done.Outcome == supervise.OK {
			done = m.fetchBundle(need.Bundle, r)
		}
	}
	if done.Outcome != supervise.OK {
		return done
	}
	return checkPorts(r)
}

func (m *machine) fetchBundle(hash string, r supervise.Record) supervise.Done {
	switch w := m.w; {
	case hash == "":
	case w.leader == nil || m.cut:
		return supervise.Done{Outcome: supervise.Later}
	case !w.leader.core.IsAssigned(m.name, hash):
		return supervise.Failure(errors.New("could not fetch its files: they are not this node's"))
	case !w.files[hash]:
		w.fail("the domain has removed the files of %s/%s, which %s is to fetch", r.Waveform, r.Component, m.name)
	default:
		w.Work["bundles fetched"]++
	}
	return supervise.Done{}
}
