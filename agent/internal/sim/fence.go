package sim

import (
	"math"
	"time"

	"terraform-provider-rh/internal/api"
)

// fence is the work of an operator who takes a machine out. It is switched off before it is fenced,
// so that others may move what ran there, and is switched on only once the fence has been lifted.
func (u *user) fence(then func()) {
	w, m := u.w, u.w.machine(u.name)
	w.struck("a machine is switched off and fenced", m.name)
	m.off = true
	m.halt()
	w.judge.fenced[m.name] = math.MaxInt64
	u.insistOnFence(true, func() {
		w.after(w.between(downAfter, 4*downAfter), func() {
			u.insistOnFence(false, func() {
				m.off, w.judge.fenced[m.name] = false, w.now
				m.startAgent()
				then()
			})
		})
	})
}

// insistOnFence applies the node's configuration until that succeeds.
func (u *user) insistOnFence(fenced bool, then func()) {
	u.run(func(a *apply) {
		a.Spec = api.Spec{Node: nodeSpec(u.name)}
		a.Node.Fenced = &fenced
		if l := u.w.leader; l != nil && a.Prior.ID != "" { // The bitstreams of a node that is down cannot change under their holders.
			a.Node.SourceHashes = l.core.State.NodeInfo(u.name).Spec().SourceHashes
		}
		u.plan(a)
	}, func(err error) {
		if err != nil {
			u.w.after(time.Second, func() { u.insistOnFence(fenced, then) })
			return
		}
		then()
	})
}
