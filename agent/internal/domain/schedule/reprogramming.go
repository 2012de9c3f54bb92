package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Reprogramming is what follows from a change to accelerators that are held.
//
// Terraform changes nodes one by one, and the replicas of a component must not run different bitstreams under one
// name. So a node's change waits until the accelerator has changed in each slot where those replicas hold it.
// The change that comes last then takes those that wait along with it.
type Reprogramming struct {
	// Nodes has the next records of the nodes that change together.
	Nodes map[string]*state.Node
	// Holders has, by waveform, the parts that hold a changed accelerator.
	Holders map[string]map[string]bool
	// Behind names the accelerators on other nodes that must change too before it can begin.
	Behind map[string]bool
}

// heldAccelerator is a grant of an accelerator, with the record of its node.
type heldAccelerator struct {
	api.Grant
	node *state.Node
}

func (h heldAccelerator) String() string {
	return fmt.Sprintf("%s in %s on %s", h.Accelerator, h.Slot, h.node.Spec.Name)
}

func (h heldAccelerator) definition() string { return h.node.Definition(h.Slot, h.Accelerator) }

// differsFrom reports whether two accelerators are known to have different bitstreams. Different commands do not
// tell, since they may name the slot, unless one is what the other has replaced.
func (h heldAccelerator) differsFrom(other heldAccelerator) bool {
	mine, theirs := h.node.Spec.SourceHashes[h.Provider], other.node.Spec.SourceHashes[other.Provider]
	if mine != "" && theirs != "" && mine != theirs {
		return true
	}
	return h.node.Bitstreams[h.Provider].Former == other.definition() || other.node.Bitstreams[other.Provider].Former == h.definition()
}

// changes reports whether next has another definition for the accelerator of a grant, or none. next may be nil.
func (sch *Scheduler) changes(next *state.Node, g api.Grant) bool {
	return next != nil && g.Slot != "" && next.Definition(g.Slot, g.Accelerator) != sch.Nodes.Rows[next.Spec.Name].Definition(g.Slot, g.Accelerator)
}

// planReprogramming finds the holders of the accelerators that a spec changes, and the nodes that must change with it.
// It returns the full result also with an error.
func (sch *Scheduler) planReprogramming(spec api.NodeSpec) (Reprogramming, error) {
	r := Reprogramming{Nodes: map[string]*state.Node{spec.Name: sch.NodeWith(spec)}, Holders: map[string]map[string]bool{}, Behind: map[string]bool{}}
	var refusal error
	for queue := []string{spec.Name}; len(queue) > 0; queue = queue[1:] {
		next := r.Nodes[queue[0]]
		for _, w := range sch.WaveformsOn(queue[0]) {
			for _, v := range w.Versions() {
				for part, holding := range api.Sorted(v.Holdings) {
					for _, g := range holding {
						if v.Placement[part] != queue[0] || v.Lost[part] || !sch.changes(next, g) || sch.outlivedRestore(w, next, g) {
							continue
						}
						if r.Holders[w.Name] == nil {
							r.Holders[w.Name] = map[string]bool{}
						}
						r.Holders[w.Name][part] = true
						joined, err := sch.addReplicas(r, v, part, heldAccelerator{g, next})
						queue, refusal = append(queue, joined...), cmp.Or(refusal, err)
					}
				}
			}
		}
	}
	return r, refusal
}

// outlivedRestore reports whether a waveform runs the next bitstream already, from an apply that a restore has lost.
func (sch *Scheduler) outlivedRestore(w *state.Waveform, next *state.Node, g api.Grant) bool {
	return len(sch.OrphansOf(w.Name)) > 0 && sch.isLoaded(next, g)
}

// isLoaded reports whether the slot of a grant has the bitstream that next gives its accelerator.
func (sch *Scheduler) isLoaded(next *state.Node, g api.Grant) bool {
	return sch.NodeInfo(next.Spec.Name).Facts().Slots[g.Slot] == api.SlotContent{Accelerator: g.Accelerator, Bitstream: next.Bitstreams[g.Provider].ID}
}

// addReplicas looks at the other slots in which a part's component holds a changed accelerator. It adds
// to r and returns the nodes whose changes wait for this one, and notes those that have yet to change.
func (sch *Scheduler) addReplicas(r Reprogramming, v *state.Version, part string, mine heldAccelerator) (joined []string, _ error) {
	if mine.definition() == "" { // It is renamed, and so no longer shares a name with those that stay as they are.
		return nil, nil
	}
	for replica, holding := range api.Sorted(v.Holdings) {
		for _, g := range holding {
			node := v.Placement[replica]
			now := sch.Nodes.Rows[node]
			if api.ComponentName(replica) != api.ComponentName(part) || g.Accelerator != mine.Accelerator || now == nil {
				continue
			}
			if r.Nodes[node] == nil && sch.changes(now.Next, g) {
				r.Nodes[node], joined = now.Next, append(joined, node)
			}
			theirs := heldAccelerator{g, cmp.Or(r.Nodes[node], now)}
			switch {
			case theirs.definition() == "" || theirs.definition() == mine.definition(): // It is renamed, or it agrees.
			case sch.changes(theirs.node, g) && !mine.differsFrom(theirs): // It changes too, with a command of its own.
			case theirs.node == mine.node:
				return joined, errTwoBitstreams(v, part, mine, theirs).At("resource_providers", g.Slot)
			default:
				r.Behind[theirs.String()] = true
			}
		}
	}
	return joined, nil
}

func errTwoBitstreams(v *state.Version, part string, one, other heldAccelerator) *api.Error {
	return api.Errorf(api.CodeInvalid, "%s/%s would run two bitstreams under one name: %s, and %s. Change the accelerator in both slots alike, or give one of them another name.",
		v.Spec.Name, api.ComponentName(part), one, other)
}

// CheckReprogramming returns what follows from an acceptable change to a node, or refuses one that cannot be rolled out now.
func (sch *Scheduler) CheckReprogramming(spec api.NodeSpec) (Reprogramming, error) {
	r, err := sch.planReprogramming(spec)
	if err != nil {
		return r, err
	}
	if s := sch.NodeInfo(spec.Name); s.IsReprogramming() {
		o := sch.Operations.Rows[s.Node.Reprogramming]
		// A rollback may wait for a node to be fenced, so other changes must get through.
		if o.Failure == nil || !state.SameJSON(providersOf(s.Spec()), providersOf(spec)) {
			waiting := sch.DescribeWait(sch.RolloutOf(s.Node.Reprogramming, o).Waiting)
			return r, api.Errorf(api.CodeNotReady, "The accelerators of %s are being reprogrammed, which waits for %s", spec.Name, waiting).ForNow()
		}
	}
	for name := range api.Sorted(r.Holders) {
		err = cmp.Or(err, sch.CheckNotChanging(sch.Waveforms.Rows[name]))
	}
	for name, next := range api.Sorted(r.Nodes) {
		if err != nil || name == spec.Name {
			continue
		}
		// Others may have taken something of a node while its change waited.
		if refusal := sch.CurrentView().checkProviders(next.Spec); refusal != nil {
			return r, refusal
		}
	}
	return r, cmp.Or(err, sch.checkRestartable(r))
}

func providersOf(spec api.NodeSpec) []any { return []any{spec.ResourceProviders, spec.SourceHashes} }

// checkRestartable refuses a reprogramming that could not stop all holders and start them again.
func (sch *Scheduler) checkRestartable(r Reprogramming) error {
	for _, next := range api.Sorted(r.Nodes) {
		err := sch.checkCanProgram(next)
		if err != nil {
			return err
		}
	}
	for name, parts := range api.Sorted(r.Holders) {
		w := sch.Waveforms.Rows[name]
		if len(sch.OrphansOf(name)) > 0 || w.Current != nil && len(w.Current.Lost) > 0 {
			return api.Errorf(api.CodeInvalid, "Waveform %s holds an accelerator that changes, and since a restore it may not run as the domain has it on record. "+
				"Apply its configuration first, with the accelerator as it was.", name).At("resource_providers")
		}
		for _, in := range w.InOrder() {
			if !parts[in.Component] || !in.MayRun() {
				continue
			}
			var why string
			s := sch.NodeInfo(in.Node)
			switch absent := s.AbsentHardware(in.Holding); {
			case s.Down():
				why = "its node is down. Wait for the node, or fence it and move the waveform in an apply that leaves the accelerator as it is"
			case in.Policy.Restart == api.RestartNever:
				why = `it has restart = "never" and still runs. Let it finish, or destroy it first`
			case absent != "":
				why = "its " + absent + " is absent"
			default:
				continue
			}
			return api.Errorf(api.CodeNotReady, "%s/%s holds an accelerator that changes, and cannot be restarted, as %s.", name, in, why).At("resource_providers")
		}
	}
	return nil
}

// checkCanProgram refuses accelerators that a node's agent would not program, or whose holders the domain may not know.
func (sch *Scheduler) checkCanProgram(next *state.Node) error {
	s := sch.NodeInfo(next.Spec.Name)
	changed := false
	for key, b := range next.Bitstreams {
		changed = changed || b.Former != "" && b != s.Node.Bitstreams[key]
	}
	switch {
	case s.Agent != nil && s.Facts().Protocol == 0 && (changed || len(next.Spec.SourceHashes) > 0):
		return api.Errorf(api.CodeInvalid, "The agent of %s is too old for an accelerator that changes or has a source. Upgrade that agent, which restarts no component.", s.Name).At("resource_providers")
	case changed && sch.Unheard[s.Name] && !s.Fenced():
		return api.Errorf(api.CodeNotReady, "%s has not reported since the restore, so it is not known what holds the accelerators that change.", s.Name).At("resource_providers")
	case api.Value(next.Spec.Fenced, false): // Nothing runs on it, and no apply could take up what is unmanaged there.
		return nil
	}
	for _, o := range sch.CurrentView().orphansBeside(s, nil) {
		if o.Runs() && slices.ContainsFunc(o.Holding, func(g api.Grant) bool { return sch.changes(next, g) && !sch.isLoaded(next, g) }) {
			return api.Errorf(api.CodeInvalid, "%s holds an accelerator that changes, and is unmanaged since a restore. Apply its configuration first, with the accelerator as it was.", o.HolderName()).At("resource_providers")
		}
	}
	return nil
}

// previewReprogramming tells of the holders that a change to a node restarts, or refuses it.
func (sch *Scheduler) previewReprogramming(spec api.NodeSpec) ([]api.Warning, error) {
	r, err := sch.planReprogramming(spec)
	err = cmp.Or(err, sch.checkRestartable(r))
	if err != nil || len(r.Holders) == 0 {
		return nil, err
	}
	var lines []string
	for name, parts := range api.Sorted(r.Holders) {
		for part, in := range api.Sorted(sch.Waveforms.Rows[name].LeadingInstances()) {
			switch {
			case parts[part] && in.MayRun():
				lines = append(lines, name+"/"+in.String())
			case parts[part]:
				lines = append(lines, name+"/"+in.String()+", which does not run and is left as it is")
			}
		}
	}
	message := "The apply stops their holders, programs the slots and starts the holders again. If that fails anywhere, all go back:\n" + state.Indent(strings.Join(lines, "\n"))
	if len(r.Behind) > 0 {
		message += "\n\n" + r.DescribeWait() + " Their holders are then restarted together."
	}
	return []api.Warning{state.Warning("Accelerators of "+spec.Name+" will be reprogrammed", api.Path{"resource_providers"}, "%s", message)}, nil
}

// DescribeWait says why the change does not take effect by itself.
func (r Reprogramming) DescribeWait() string {
	return "Replicas must run the same bitstream, so this change takes effect only with the same change to " + state.JoinKeys(r.Behind) + "."
}

// withdrawNext drops a node's change that waits for others, once a plan shows that the configuration no longer has it.
// That plan may be empty, so no apply would tell the domain.
func (sch *Scheduler) withdrawNext(request api.PreviewRequest) {
	n := sch.Nodes.Rows[request.Name]
	if n != nil && n.Next != nil && n.Reprogramming == "" && !state.SameJSON(n.Next.Spec, request.Node) {
		sch.Nodes.Change(request.Name, func(n *state.Node) { n.Next = nil })
	}
}

// CheckAccelerators refuses a version that would take something of a node while that is reprogrammed, or
// run replicas on different bitstreams.
func (v *View) CheckAccelerators(next *state.Version) error {
	for part, holding := range api.Sorted(next.Holdings) {
		if node := next.Placement[part]; v.NodeInfo(node).IsReprogramming() && holding.Resources() != nil {
			return api.Errorf(api.CodeNotReady, "The accelerators of %s are being reprogrammed", node).ForNow()
		}
	}
	return v.checkOneBitstream(next)
}

// checkOneBitstream refuses new holdings that give a component different bitstreams under one name.
func (v *View) checkOneBitstream(next *state.Version) error {
	if w := v.sch.Waveforms.Rows[next.Spec.Name]; w != nil && w.Current != nil && w.Current.Equal(next.Layout) {
		return nil
	}
	// seen has, for each component and name of an accelerator, one grant of each definition.
	seen := map[[2]string]map[string]heldAccelerator{}
	for part, holding := range api.Sorted(next.Holdings) {
		for _, g := range holding {
			mine, key := heldAccelerator{g, v.NodeInfo(next.Placement[part]).Node}, [2]string{api.ComponentName(part), g.Accelerator}
			if mine.definition() == "" {
				continue
			}
			if seen[key] == nil {
				seen[key] = map[string]heldAccelerator{}
			}
			for _, definition := range slices.Sorted(maps.Keys(seen[key])) {
				if mine.differsFrom(seen[key][definition]) {
					return errTwoBitstreams(next, part, seen[key][definition], mine).At("components", key[0], "resources")
				}
			}
			seen[key][mine.definition()] = mine
		}
	}
	return nil
}
