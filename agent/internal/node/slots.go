package node

import (
	"context"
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
}

func openSlots(st *store.Store, boot string) (*slots, error) {
	s := &slots{store: st, boot: boot, contents: map[string]api.SlotContent{}, turns: map[string]chan struct{}{}}
	records, err := readAll[slotRecord](st, slotsTable)
	for _, r := range records {
		if r.Boot == boot {
			s.contents[r.Slot] = r.Content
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

func (n *Node) setSlot(slot string, content api.SlotContent) error {
	if err := n.store.Commit([]store.Write{put(slotsTable, slot, slotRecord{slot, n.slots.boot, content})}); err != nil {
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
		if err := o.node.setSlot(slot, api.SlotContent{Unknown: true}); err != nil {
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
	if content, known := n.slots.known()[p.Slot]; content.Accelerator == p.Accelerator || !known && p.ThereAtBoot {
		return nil
	}
	// The domain sees to this, unless it has lost its record of the other.
	for _, other := range n.allOwners() {
		if r := other.snapshot(); r.Launched && (slices.Contains(r.Slots.Covers, p.Slot) || slices.ContainsFunc(r.Slots.Needs, func(theirs api.Programming) bool {
			return theirs.Slot == p.Slot && theirs.Accelerator != p.Accelerator
		})) {
			return fmt.Errorf("%s of %s is using the slot", r.Component, r.Waveform)
		}
	}
	// Unknown first, so that it stays so if the command fails or the agent dies.
	if err := n.setSlot(p.Slot, api.SlotContent{Unknown: true}); err != nil {
		return err
	}
	env := map[string]string{}
	maps.Copy(env, p.Env)
	maps.Copy(env, map[string]string{api.VarSlot: p.Slot, api.VarAccelerator: p.Accelerator})
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("it did not end within %s", p.Timeout))
	defer cancel()
	if _, err := process.RunHook(ctx, n.Account, p.Command, env); err != nil {
		return err
	}
	o.emit(api.Event{Kind: api.EventProgrammed, Cause: "had " + p.Slot + " programmed with " + p.Accelerator})
	return n.setSlot(p.Slot, api.SlotContent{Accelerator: p.Accelerator})
}
