package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// slots knows what has been put into the node's slots since the machine started. A
// reboot takes a slot back to what it has at power-on.
type slots struct {
	store *store.Store
	boot  string

	mu       sync.Mutex
	contents map[string]api.SlotContent
	// turns lets one command at a time work on a slot.
	turns map[string]chan struct{}
}

type slotRecord struct {
	Slot    string          `json:"slot"`
	Boot    string          `json:"boot"`
	Content api.SlotContent `json:"content"`
	// Hook marks the processes of a command that is under way.
	Hook string `json:"hook,omitempty"`
}

func openSlots(st *store.Store, boot string, tracker *process.Tracker) (*slots, error) {
	s := &slots{store: st, boot: boot, contents: map[string]api.SlotContent{}, turns: map[string]chan struct{}{}}
	records, err := readAll[slotRecord](st, slotsTable)
	for _, r := range records {
		if r.Boot == boot {
			s.contents[r.Slot] = r.Content
		}
		// What is left of it could finish after the next.
		if r.Hook != "" {
			tracker.KillHook(r.Hook)
		}
	}
	return s, err
}

func (s *slots) known() map[string]api.SlotContent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.contents)
}

func (s *slots) turn(slot string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns[slot] == nil {
		s.turns[slot] = make(chan struct{}, 1)
	}
	return s.turns[slot]
}

// noteSlots takes the rh_node's word for a slot once in a boot, so that a later change of
// that word changes nothing. One that it no longer lists can be anybody's to program.
func (n *Node) noteSlots(atBoot map[string]string) (err error) {
	known := n.slots.known()
	for slot, accelerator := range atBoot {
		if _, noted := known[slot]; !noted {
			err = errors.Join(err, n.noteSlot(slot, accelerator))
		}
	}
	for slot, content := range known {
		if _, listed := atBoot[slot]; !listed && atBoot != nil && !content.Unknown {
			err = errors.Join(err, n.setSlot(slot, api.SlotContent{Unknown: true}, ""))
		}
	}
	return err
}

// noteSlot leaves a slot to whoever is at work on it.
func (n *Node) noteSlot(slot, accelerator string) error {
	select {
	case n.slots.turn(slot) <- struct{}{}:
		defer func() { <-n.slots.turn(slot) }()
	default:
		return nil
	}
	if _, noted := n.slots.known()[slot]; noted {
		return nil
	}
	return n.setSlot(slot, api.SlotContent{Accelerator: accelerator}, "")
}

func (n *Node) setSlot(slot string, content api.SlotContent, hook string) error {
	if err := n.commit(put(slotsTable, slot, slotRecord{slot, n.slots.boot, content, hook})); err != nil {
		return err
	}
	n.slots.mu.Lock()
	n.slots.contents[slot] = content
	n.slots.mu.Unlock()
	n.changeFacts(func(facts *api.Facts) { facts.Slots = n.slots.known() })
	return nil
}

// prepareSlots comes before each launch.
func (o *owner) prepareSlots(ctx context.Context, wanted api.Slots) error {
	for _, p := range wanted.Needs {
		if err := o.program(ctx, p); err != nil {
			return fmt.Errorf("programming %s with %s: %w", p.Slot, p.Accelerator, err)
		}
	}
	for _, slot := range wanted.Covers {
		if err := o.node.setSlot(slot, api.SlotContent{Unknown: true}, ""); err != nil {
			return err
		}
	}
	return nil
}

func (o *owner) program(ctx context.Context, p api.Programming) error {
	n, turn := o.node, o.node.slots.turn(p.Slot)
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	switch content, known := n.slots.known()[p.Slot]; {
	case content.Accelerator == p.Accelerator:
		return nil
	case !known && p.ThereAtBoot:
		return n.setSlot(p.Slot, api.SlotContent{Accelerator: p.Accelerator}, "")
	}
	// The domain sees to this, unless it has lost its record of the other.
	for _, other := range n.allOwners() {
		if r := other.snapshot(); r.Launched && r.Boot == n.Facts.Machine && (slices.Contains(r.Slots.Covers, p.Slot) || slices.ContainsFunc(r.Slots.Needs, func(theirs api.Programming) bool {
			return theirs.Slot == p.Slot
		})) {
			return fmt.Errorf("%s of %s is using the slot", r.Component, r.Waveform)
		}
	}
	// Unknown first, so that it stays so if the command fails or the agent dies.
	hook := rand.Text()
	if err := n.setSlot(p.Slot, api.SlotContent{Unknown: true}, hook); err != nil {
		return err
	}
	env := map[string]string{}
	maps.Copy(env, p.Env)
	maps.Copy(env, map[string]string{api.VarSlot: p.Slot, api.VarAccelerator: p.Accelerator, process.VarHook: hook})
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("it did not end within %s", p.Timeout))
	defer cancel()
	if _, err := process.RunHook(ctx, n.Account, p.Command, env); err != nil {
		n.tracker.KillHook(hook)
		return errors.Join(err, n.setSlot(p.Slot, api.SlotContent{Unknown: true, Failed: true}, ""))
	}
	o.emit(api.Event{Kind: api.EventProgrammed, Cause: "had " + p.Slot + " programmed with " + p.Accelerator})
	return n.setSlot(p.Slot, api.SlotContent{Accelerator: p.Accelerator}, "")
}
