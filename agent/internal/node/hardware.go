package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"syscall"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/soapy"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	// openingTime is as in soapy.Config.
	openingTime = 3 * time.Second
	// udevDelay is how long the devices of an accelerator may take to appear once it has been programmed.
	udevDelay = 3 * time.Second
	// shortPoll is for waits that are rare and soon over.
	shortPoll = 20 * time.Millisecond
)

// hardware follows what can be unplugged: the device paths of the node's resource providers, and its radios.
// A node that has neither runs nothing for it.
type hardware struct {
	radios *soapy.Watcher
	// stored is what the store has of the radios. It belongs to the Watcher's callback.
	stored        soapy.Memory
	radiosChanged chan struct{}
	// These start a goroutine on first need.
	watchRadios, watchPaths sync.Once
	// paths are those of the rh_node, and plannedPaths those that the latest plan has added. The node's lock guards both.
	paths, plannedPaths []string
	// moreDevices has each instance's Slots.MoreDevices, and changes with paths, whereas its record follows later.
	moreDevices map[string][]string
	// checkingPaths keeps an earlier result from replacing a later one, and guards the rest.
	checkingPaths sync.Mutex
	storedPaths   []string
	// hiddenFiles are the devices as they were when they were last hidden from the processes in hiddenFrom.
	hiddenFiles map[string]string
	hiddenFrom  map[supervise.ProcessID]bool
}

func (n *Node) openHardware() error {
	memories, err := readAll[soapy.Memory](n.store, radiosTable)
	h := &n.hardware
	if len(memories) > 0 {
		h.stored = memories[0]
	}
	h.radios = soapy.NewWatcher(soapy.Config{Account: n.Account, Holders: n.radioHolders, Changed: n.noteRadios, OpeningTime: openingTime}, h.stored)
	h.radiosChanged, n.facts.Radios = make(chan struct{}, 1), h.stored.Facts()
	lists, pathsErr := readAll[[]string](n.store, devicesTable)
	h.paths = slices.Concat(lists...)
	h.storedPaths = h.paths
	return errors.Join(err, pathsErr)
}

func (n *Node) noteRadios(memory soapy.Memory) {
	if len(memory.Radios) == 0 {
		memory = soapy.Memory{}
	}
	n.changeFacts(func(facts *model.Facts) { facts.Radios = memory.Facts() })
	if reflect.DeepEqual(memory, n.hardware.stored) {
		return
	}
	err := n.commit(put(radiosTable, "memory", memory))
	if err != nil {
		n.Log.Error("cannot record what is known of the radios", "error", err)
		return
	}
	n.hardware.stored = memory
}

func (n *Node) radioHolders() map[string]string {
	holders := map[string]string{}
	for _, in := range n.allInstances() {
		r := in.record()
		if r.Launched && r.Exit == nil && r.Boot == n.Facts.Machine {
			for _, args := range r.RadioArgs() {
				holders[args] = r.Waveform + "/" + r.Component
			}
		}
	}
	return holders
}

// watchHardware takes the domain's list. It is called with the lock held.
func (n *Node) watchHardware(ctx context.Context, work nodeapi.Assignments) {
	h, listed := &n.hardware, work.Hardware
	if len(listed.DevicePaths)+len(h.paths) > 0 {
		moreDevices := map[string][]string{}
		for _, id := range work.Unchanged {
			moreDevices[id] = h.moreDevices[id]
		}
		for _, a := range work.Instances {
			moreDevices[a.ID] = a.Slots.MoreDevices
		}
		h.moreDevices = moreDevices
		n.startCheckingPaths(ctx)
	}
	if !slices.Equal(listed.DevicePaths, h.paths) {
		h.paths, h.plannedPaths = listed.DevicePaths, nil
	}
	changed := h.radios.List(listed.Radios, listed.RadioEnv)
	if changed || n.facts.Radios != nil {
		n.startCheckingRadios(ctx)
	}
	if changed {
		notify(h.radiosChanged)
	}
}

func (n *Node) startCheckingRadios(ctx context.Context) {
	n.hardware.watchRadios.Do(func() { n.running.Go(func() { n.keepCheckingRadios(ctx) }) })
}

func (n *Node) keepCheckingRadios(ctx context.Context) {
	for ctx.Err() == nil {
		n.hardware.radios.CheckIdle(ctx)
		select {
		case <-ctx.Done():
		case <-n.hardware.radiosChanged:
		case <-time.After(soapy.IdlePeriod):
		}
	}
}

// startCheckingPaths does not use the goroutine that measures, since a path may lie on a mount that hangs.
func (n *Node) startCheckingPaths(ctx context.Context) {
	n.hardware.watchPaths.Do(func() {
		go func() {
			for ; ctx.Err() == nil; wait.For(ctx, gpp.SamplePeriod) {
				n.checkPaths()
			}
		}()
	})
}

func (n *Node) checkPaths() {
	h := &n.hardware
	h.checkingPaths.Lock()
	defer h.checkingPaths.Unlock()
	n.mu.Lock()
	declared, paths := h.paths, slices.Concat(h.paths, h.plannedPaths)
	n.mu.Unlock()
	n.storeDevicePaths(declared)
	n.hideNewDevices(declared)
	absent := absentPaths(paths)
	slices.Sort(absent)
	n.changeFacts(func(facts *model.Facts) { facts.AbsentDevices = slices.Compact(absent) })
}

// absentPaths leaves out a path that the agent may not look at, as the components' user might.
func absentPaths(paths []string) (absent []string) {
	for _, path := range paths {
		_, err := os.Stat(path)
		if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			absent = append(absent, path)
		}
	}
	return absent
}

// awaitProgrammedDevices comes before a slot's new content is reported, so that the domain does not take its devices for unplugged.
func (n *Node) awaitProgrammedDevices(ctx context.Context, r supervise.Record) {
	for deadline := time.Now().Add(udevDelay); absentPaths(r.DevicePaths()) != nil && time.Now().Before(deadline) && ctx.Err() == nil; {
		wait.For(ctx, shortPoll)
	}
	n.checkPaths()
}

// checkHardware answers a plan's question through the facts, and so returns only once the domain has those.
func (n *Node) checkHardware(ctx context.Context, asked nodeapi.Hardware) {
	if asked.DevicePaths != nil {
		n.mu.Lock()
		n.hardware.plannedPaths = asked.DevicePaths
		n.mu.Unlock()
		n.checkPaths()
		n.startCheckingPaths(ctx)
	}
	if asked.Radios != nil {
		n.hardware.radios.Check(ctx, asked.Radios, asked.RadioEnv)
		n.startCheckingRadios(ctx) // That forgets them if the plan is never applied.
	}
	for deadline := time.Now().Add(reportTimeout); !n.factsDelivered() && time.Now().Before(deadline) && ctx.Err() == nil; {
		wait.For(ctx, shortPoll)
	}
}

func (n *Node) factsDelivered() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.facts == n.delivered.Load()
}

// absentHardware names a device or a radio that an instance holds and the node lacks, or returns "".
// lookForRadios is the Watcher's Claim or CheckAfterExit.
func (n *Node) absentHardware(ctx context.Context, r supervise.Record, lookForRadios func(context.Context, []string) string) string {
	absent := absentPaths(r.DevicePaths())
	if absent != nil {
		n.checkPaths() // The plan that follows a failed apply must know.
		return "device " + absent[0]
	}
	held := r.RadioArgs()
	if held == nil {
		return ""
	}
	args := lookForRadios(ctx, held)
	for _, grant := range r.Tuners {
		if args != "" && grant.Args == args {
			return fmt.Sprintf("radio %s (%s)", grant.Radio, args)
		}
	}
	return ""
}

// listRadios returns the attached radios, for a search.
func (n *Node) listRadios(ctx context.Context, env map[string]string) (found api.NodeRadios) {
	ctx, cancel := context.WithTimeout(ctx, nodeapi.RadioSearchTime)
	defer cancel()
	var err error
	found.Attached, found.DriversInUse, err = n.hardware.radios.Attached(ctx, env)
	if err != nil {
		found.Failure = err.Error()
	}
	return found
}
