package sim

import (
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// backup is a copy of the domain's store, with what users had been told by then.
type backup struct {
	store  disk
	files  map[string]bool
	stored map[resource]api.Ref
}

// scheduleRestore has a backup made at some moment, and restored later in the storm.
func (w *world) scheduleRestore() {
	w.after(w.between(time.Second, stormTime/3), func() {
		if slices.ContainsFunc(w.machines, func(m *machine) bool { return m.off }) {
			return // A restored domain would believe the fence, though the machine may be back by then.
		}
		w.log("a backup is made")
		b := backup{w.store.clone(), maps.Clone(w.files), maps.Clone(w.judge.stored)}
		w.after(w.between(time.Second, stormTime/3), func() { w.restore(b) })
	})
}

func (w *world) restore(b backup) {
	if w.leader == nil {
		w.after(time.Second, func() { w.restore(b) })
		return
	}
	w.struck("an old backup is restored", w.leader.name)
	w.stopLeader()
	for _, u := range w.users {
		if u.apply != nil {
			u.finish(errInterrupted)
		}
	}
	w.store, w.files = b.store, b.files
	w.store.commit([]store.Write{state.RestoreMark("")})
	w.after(w.between(time.Second, 5*time.Second), w.startLeader)
	w.judge.restored(b)
	// A restore is hardest when a node that runs on cannot tell the domain what it has.
	if m := pick(w, w.machines...); !m.cut && w.chance(0.5) {
		w.struck("a node is cut off", m.name)
		m.cut = true
		w.after(longestOutage, func() { m.cut = false })
	}
}
