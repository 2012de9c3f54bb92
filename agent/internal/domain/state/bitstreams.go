package state

import (
	"terraform-provider-rh/internal/api"
)

const nodesTable = "nodes"

// Bitstream tells the definitions of one accelerator apart. A node notes ID when it programs a slot, and programs
// the slot again if an instance needs another. An accelerator that has never changed has the ID "", which is also
// what a slot has that release 0.1.0 programmed, or that is programmed at boot.
type Bitstream struct {
	ID string `json:"id"`
	// Former is the Definition that it has replaced.
	Former string `json:"former,omitempty"`
}

// Definition is a hash of an accelerator's command and files. It is "" if the node, which may be nil, lacks the accelerator.
func (n *Node) Definition(slot, accelerator string) string {
	if n == nil {
		return ""
	}
	a, listed := n.Spec.ResourceProviders[slot].Accelerators[accelerator]
	if !listed {
		return ""
	}
	key := api.AcceleratorProvider(slot, accelerator)
	if n.definitions == nil {
		n.definitions = map[string]string{}
	}
	if n.definitions[key] == "" {
		n.definitions[key] = HashJSON([]any{a.Command, n.Spec.SourceHashes[key]})
	}
	return n.definitions[key]
}

// NodeWith returns the record that a node would have with a spec, but for its Ref and Origin.
func (db *DB) NodeWith(spec api.NodeSpec) *Node {
	was, is := db.NodeInfo(spec.Name), &Node{Spec: spec, Bitstreams: map[string]Bitstream{}}
	for slot, provider := range spec.ResourceProviders {
		for name := range provider.Accelerators {
			var b Bitstream
			key, content := api.AcceleratorProvider(slot, name), was.Facts().Slots[slot]
			switch former, definition := was.Node.Definition(slot, name), is.Definition(slot, name); {
			case former == definition:
				b = was.Node.Bitstreams[key]
			case former != "":
				b = Bitstream{ID: definition, Former: former}
			case content.Accelerator != name: // It is new, and the slot holds something else.
			case len(was.Session.Orphans) > 0: // A restore has lost the definition, and its holders may still run.
				b.ID = content.Bitstream
			default: // The slot still has an earlier accelerator of that name.
				b.ID = definition
			}
			if b.ID != "" {
				is.Bitstreams[key] = b
			}
		}
	}
	return is
}

// Bitstream returns the current bitstream of one of the node's accelerators.
func (s *NodeInfo) Bitstream(slot, accelerator string) Bitstream {
	if s.Node == nil {
		return Bitstream{}
	}
	return s.Node.Bitstreams[api.AcceleratorProvider(slot, accelerator)]
}

// slotContents returns what the node has reported of its slots. One with an outdated bitstream counts as unknown.
func (s *NodeInfo) slotContents() map[string]api.SlotContent {
	contents := map[string]api.SlotContent{}
	for slot, content := range s.Facts().Slots {
		if content.Bitstream != s.Bitstream(slot, content.Accelerator).ID {
			content = api.SlotContent{Unknown: true}
		}
		content.Bitstream = ""
		contents[slot] = content
	}
	return contents
}

// IsReprogramming reports whether a change to the node's accelerators is being rolled out or taken back.
func (s *NodeInfo) IsReprogramming() bool { return s.Node != nil && s.Node.Reprogramming != "" }

// NodeInfoFor describes an instance's node with the accelerators that the instance is to run on. They are
// those of the node's next version only if a reprogramming has made the instance.
func (db *DB) NodeInfoFor(w *Waveform, in *Instance) *NodeInfo {
	s, r := db.NodeInfo(in.Node), w.Rollout
	if !s.IsReprogramming() || r == nil || r.Reprogramming != s.Node.Reprogramming {
		return s
	}
	if w.InstanceOf(w.Current, in.Component) == in || w.InstanceOf(r.Next, in.Component) != in {
		return s
	}
	if s.next == nil {
		s.next = db.NewNodeInfo(in.Node, s.Node.Next)
	}
	return s.next
}

// Reprogrammed returns the waveforms whose roll-outs belong to a node's operation, in the order of their names.
func (db *DB) Reprogrammed(key string) (members []*Waveform) {
	for name := range api.Sorted(db.RollingFrom) {
		if w := db.Waveforms.Rows[name]; w != nil && w.Rollout != nil && w.Rollout.Reprogramming == key {
			members = append(members, w)
		}
	}
	return members
}

// RolloutOf returns a roll-out that an operation still has, or nil.
func (db *DB) RolloutOf(key string, o *Operation) *Rollout {
	if !o.Reprograms {
		return api.Value(db.Waveforms.Rows[o.Name], Waveform{}).Rollout
	}
	members := db.Reprogrammed(key)
	if members == nil {
		return nil
	}
	return members[0].Rollout
}

// AddBundles adds the bundles of the node's accelerators, also those of its next change. n may be nil.
func (n *Node) AddBundles(bundles map[string]bool) {
	for ; n != nil; n = n.Next {
		for _, hash := range n.Spec.SourceHashes {
			bundles[hash] = true
		}
	}
}
