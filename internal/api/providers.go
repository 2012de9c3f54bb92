package api

import (
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// Limits on a node's resource providers and on a component's request.
const (
	MaxProviders         = 512 // of one node, counting each accelerator that a slot lists
	MaxClasses           = 32  // of one provider or request
	MaxTraits            = 64  // of one provider, or for one class of a request
	MaxResourceNameBytes = 100 // a provider, accelerator, class or trait
	MaxUnits             = MaxMemoryMB
	MaxAllocationRatio   = 1000
)

// ClassMemoryMB is the class that NUMA cells provide.
const ClassMemoryMB = "MEMORY_MB"

// DefaultProgramTimeout bounds an accelerator's command.
const DefaultProgramTimeout = 2 * time.Minute

var cellPattern = regexp.MustCompile(`^numa(0|[1-9][0-9]{0,3})$`)

// CellProvider names the provider of a NUMA cell.
func CellProvider(cell int) string { return "numa" + strconv.Itoa(cell) }

// IsCell reports whether a provider is named as a NUMA cell is.
func IsCell(provider string) bool { return cellPattern.MatchString(provider) }

// AcceleratorProvider names the provider that a slot has beneath it once it is programmed.
func AcceleratorProvider(slot, accelerator string) string { return slot + " " + accelerator }

// ResourceProviders are a node's trees of providers, by name.
type ResourceProviders map[string]ResourceProvider

// ResourceProvider is a device or a part of one.
type ResourceProvider struct {
	Parent      *string              `json:"parent,omitempty"`
	Traits      []string             `json:"traits,omitzero"`
	Inventories map[string]Inventory `json:"inventories,omitzero"`
	// Accelerators make the provider a slot, which holds one of them at a time.
	Accelerators map[string]Accelerator `json:"accelerators,omitzero"`
	// Programmed is the one that is in the slot when the machine starts.
	Programmed *string `json:"programmed,omitempty"`
}

// Accelerator is something that a slot can be programmed with.
type Accelerator struct {
	Traits      []string             `json:"traits,omitzero"`
	Inventories map[string]Inventory `json:"inventories,omitzero"`
	Command     []string             `json:"command,omitzero"`
	Timeout     *string              `json:"timeout,omitempty"`
	// Source is a path on the machine that runs Terraform. Command runs among its files.
	Source *string `json:"source,omitempty"`
}

// ProgramTimeout is how long Command may take.
func (a Accelerator) ProgramTimeout() time.Duration {
	return DurationOr(a.Timeout, DefaultProgramTimeout)
}

// Inventory is what a provider has of one class. Its units are numbered from
// 0, and the reserved ones come first.
type Inventory struct {
	Total           int64    `json:"total"`
	Reserved        *int64   `json:"reserved,omitempty"`
	MinUnit         *int64   `json:"min_unit,omitempty"`
	MaxUnit         *int64   `json:"max_unit,omitempty"`
	StepSize        *int64   `json:"step_size,omitempty"`
	AllocationRatio *float64 `json:"allocation_ratio,omitempty"`
	// Devices has a path for each of Total.
	Devices []string `json:"devices,omitzero"`
	// Exclusive says that holding any of it and using anything beneath the
	// provider rule each other out.
	Exclusive *bool `json:"exclusive,omitempty"`
}

// IsExclusive applies the default, under which only memory is shared with what lies beneath.
func (i Inventory) IsExclusive(class string) bool { return Value(i.Exclusive, class != ClassMemoryMB) }

// Capacity is (total − reserved) × allocation_ratio, rounded down.
func (i Inventory) Capacity() int64 {
	usable := i.Total - Value(i.Reserved, 0)
	// In decimal, as the user wrote it: in binary, 100 × 1.15 is under 115.
	ratio, ok := new(big.Rat).SetString(strconv.FormatFloat(Value(i.AllocationRatio, 1), 'f', -1, 64))
	if !ok {
		return 0
	}
	product := new(big.Int).Mul(big.NewInt(usable), ratio.Num())
	return product.Quo(product, ratio.Denom()).Int64()
}

// DevicePaths returns those of all inventories, sorted and each once.
func (ps ResourceProviders) DevicePaths() (paths []string) {
	add := func(inventories map[string]Inventory) {
		for _, inventory := range inventories {
			paths = append(paths, inventory.Devices...)
		}
	}
	for _, provider := range ps {
		add(provider.Inventories)
		for _, accelerator := range provider.Accelerators {
			add(accelerator.Inventories)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// FollowRenames returns a holding of the providers in was, with the names that its accelerators have in ps.
func (ps ResourceProviders) FollowRenames(was ResourceProviders, holding Holding) Holding {
	holding = slices.Clone(holding)
	for i, grant := range holding {
		name := ps[grant.Slot].renamed(was[grant.Slot], grant.Accelerator)
		if name != "" {
			holding[i].Accelerator, holding[i].Provider = name, AcceleratorProvider(grant.Slot, name)
		}
	}
	return holding
}

// renamed returns the new name of an accelerator that a slot has lost, or "". It is that of the only accelerator
// with the same classes that the slot has gained.
func (p ResourceProvider) renamed(was ResourceProvider, name string) string {
	lost, had := was.Accelerators[name]
	_, stays := p.Accelerators[name]
	if !had || stays {
		return ""
	}
	var successors []string
	for other, a := range p.Accelerators {
		_, isOld := was.Accelerators[other]
		if !isOld && maps.EqualFunc(a.Inventories, lost.Inventories, func(_, _ Inventory) bool { return true }) {
			successors = append(successors, other)
		}
	}
	if len(successors) != 1 {
		return ""
	}
	return successors[0]
}

// SlotContent is what a slot is programmed with. The zero value is an empty slot.
type SlotContent struct {
	Accelerator string `json:"accelerator,omitempty"`
	// Bitstream tells the definitions of one accelerator apart. It is "" until the definition first changes.
	Bitstream string `json:"bitstream,omitempty"`
	Unknown   bool   `json:"unknown,omitempty"`
	// Failed is set if it is unknown because a command has failed.
	Failed bool `json:"failed,omitempty"`
}

// ProviderStatus describes one provider as it is now.
type ProviderStatus struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
	Depth  int    `json:"depth"`
	// Traits are its own, without its ancestors'.
	Traits []string `json:"traits,omitempty"`
	// Accelerators are what a slot can be programmed with. Only a slot has Content.
	Accelerators []string     `json:"accelerators,omitempty"`
	Content      *SlotContent `json:"content,omitempty"`
	// Pending marks an accelerator that is held, but not known to be in its slot.
	Pending     bool                       `json:"pending,omitempty"`
	Inventories map[string]InventoryStatus `json:"inventories,omitempty"`
}

// InventoryStatus describes one class of one provider.
type InventoryStatus struct {
	Capacity int64 `json:"capacity"`
	Used     int64 `json:"used"`
	// Available is what can still be granted, and Largest the most that one request can get.
	Available int64 `json:"available"`
	Largest   int64 `json:"largest"`
	// Excluded says why units that nobody holds are not available.
	Excluded string           `json:"excluded,omitempty"`
	Holders  map[string]Units `json:"holders,omitempty"`
	// AbsentDevices are the paths that do not exist on the node. Their units are not available.
	AbsentDevices []string `json:"absent_devices,omitempty"`
}
