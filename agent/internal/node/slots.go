package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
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
	// locks lets one command at a time work on a slot.
	locks map[string]chan struct{}
}

type slotRecord struct {
	Slot    string          `json:"slot"`
	Boot    string          `json:"boot"`
	Content api.SlotContent `json:"content"`
	// Hook marks the processes of a command that is under way.
	Hook string `json:"hook,omitempty"`
}

func openSlots(st *store.Store, boot string, tracker *process.Tracker) (*slots, error) {
	s := &slots{store: st, boot: boot, contents: map[string]api.SlotContent{}, locks: map[string]chan struct{}{}}
	records, err := readAll[slotRecord](st, slotsTable)
	for _, r := range records {
		if r.Boot == boot {
			s.contents[r.Slot] = r.Content
		}
		// A command that outlived the last agent could finish after the next one, and undo it.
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

func (s *slots) lock(slot string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.locks[slot] == nil {
		s.locks[slot] = make(chan struct{}, 1)
	}
	return s.locks[slot]
}

// noteSlots records what the rh_node says each slot holds at power-on. It does so once in a boot,
// so a later edit changes nothing. A slot that is no longer listed becomes unknown, as anybody may program it.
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

// noteSlot skips a slot that is being programmed.
func (n *Node) noteSlot(slot, accelerator string) error {
	select {
	case n.slots.lock(slot) <- struct{}{}:
		defer func() { <-n.slots.lock(slot) }()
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
	n.changeFacts(func(facts *model.Facts) { facts.Slots = n.slots.known() })
	return nil
}

// prepareSlots comes before each launch.
func (n *Node) prepareSlots(ctx context.Context, r supervise.Record) error {
	for _, p := range r.Slots.Needs {
		if err := n.program(ctx, r, p); err != nil {
			return fmt.Errorf("programming %s with %s: %w", p.Slot, p.Accelerator, err)
		}
	}
	for _, slot := range r.Slots.Covers {
		if err := n.setSlot(slot, api.SlotContent{Unknown: true}, ""); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) program(ctx context.Context, r supervise.Record, p model.Programming) error {
	lock := n.slots.lock(p.Slot)
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	switch content, known := n.slots.known()[p.Slot]; {
	case content == p.Content():
		return nil
	case !known && p.ThereAtBoot:
		return n.setSlot(p.Slot, p.Content(), "")
	case len(p.Command) == 0:
		return errors.New("the rh_node no longer has that accelerator")
	}
	// The domain prevents this, unless it has lost its record of the other instance.
	for _, in := range n.allInstances() {
		other := in.record()
		needs := slices.ContainsFunc(other.Slots.Needs, func(theirs model.Programming) bool { return theirs.Slot == p.Slot })
		if other.Launched && other.Boot == n.Facts.Machine && (needs || slices.Contains(other.Slots.Covers, p.Slot)) {
			return fmt.Errorf("%s of %s is using the slot", other.Component, other.Waveform)
		}
	}
	dir, err := n.bitstreamFolder(ctx, p)
	if err != nil {
		return err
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
	if _, err := process.RunHookIn(ctx, dir, n.Account, p.Command, env); err != nil {
		n.tracker.KillHook(hook)
		return errors.Join(err, n.setSlot(p.Slot, api.SlotContent{Unknown: true, Failed: true}, ""))
	}
	n.awaitProgrammedDevices(ctx, r)
	n.emit(r.Event(api.EventProgrammed, "had "+p.Slot+" programmed with "+p.Accelerator))
	return n.setSlot(p.Slot, p.Content(), "")
}

// bitstreamFolder returns where an accelerator's command runs, once that has the shipped files as they were uploaded.
func (n *Node) bitstreamFolder(ctx context.Context, p model.Programming) (string, error) {
	if p.Bundle == "" {
		return "/", nil
	}
	_, err := n.checker.check(ctx, p.Bundle, func(string) error { return nil })
	if err != nil {
		return "", err
	}
	return n.cache.folder(ctx, p.Bundle)
}
