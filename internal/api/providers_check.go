package api

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func (ps ResourceProviders) check(c *checker, at Path) {
	count := len(ps)
	for _, p := range ps {
		count += len(p.Accelerators)
	}
	if count > MaxProviders {
		c.refuse(at, "the node has %d providers and accelerators, and the limit is %d", count, MaxProviders)
		return
	}
	devices := deviceCheck{providers: ps, owners: map[string]deviceOwner{}, bytes: map[string]int{}}
	accelerators := map[string]string{}
	for name, p := range Sorted(ps) {
		here := at.To(name)
		c.resourceName(at, "provider", name)
		c.traits(here.To("traits"), p.Traits)
		c.inventories(here.To("inventories"), p.Inventories)
		devices.check(c, here.To("inventories"), deviceOwner{name, ""}, p.Inventories)
		ps.checkParent(c, here.To("parent"), name)
		for kind, a := range Sorted(p.Accelerators) {
			there, provider := here.To("accelerators", kind), AcceleratorProvider(name, kind)
			c.resourceName(here.To("accelerators"), "accelerator", kind)
			a.check(c, there)
			devices.check(c, there.To("inventories"), deviceOwner{name, kind}, a.Inventories)
			if _, clash := ps[provider]; clash {
				c.fail(there, "once programmed it is the provider %.80q, and another provider has that name", provider)
			} else if slot, clash := accelerators[provider]; clash {
				c.fail(there, "once programmed it is the provider %.80q, and so is an accelerator of %.80q", provider, slot)
			}
			accelerators[provider] = name
		}
		if p.Programmed != nil && !c.unknown.Cover(here.To("accelerators")) {
			if _, listed := p.Accelerators[*p.Programmed]; !listed {
				c.fail(here.To("programmed"), "accelerators has no entry %.80q", *p.Programmed)
			}
		}
	}
}

// checkParent lets any NUMA cell pass, as only the host knows which it has.
func (ps ResourceProviders) checkParent(c *checker, at Path, name string) {
	parent := ps[name].Parent
	if parent == nil {
		return
	}
	if _, ok := ps[*parent]; !ok && !cellPattern.MatchString(*parent) {
		c.fail(at, "unknown parent %.80q: name another entry of resource_providers, or a NUMA cell such as %q", *parent, CellProvider(0))
	}
	if len(ps[*parent].Accelerators) > 0 {
		c.fail(at, "%.80q has accelerators, whose programming would overwrite this part of it. Give them to a slot beneath it", *parent)
	}
	// A cycle is reported once, at its first name.
	chain := []string{name}
	for ; parent != nil && *parent >= name && len(chain) <= len(ps); parent = ps[*parent].Parent {
		chain = append(chain, *parent)
		if *parent == name {
			c.fail(at, "the parents form a cycle: %.400s", Printable(strings.Join(chain, " -> ")))
			return
		}
	}
}

func (a Accelerator) check(c *checker, at Path) {
	c.traits(at.To("traits"), a.Traits)
	if len(a.Inventories) == 0 {
		c.fail(at.To("inventories"), "an accelerator needs an inventory, or no component could ask for it")
	}
	c.inventories(at.To("inventories"), a.Inventories)
	if len(a.Command) == 0 {
		c.fail(at.To("command"), "the command that programs the slot needs at least a program")
	} else if a.Command[0] == "" {
		c.fail(at.To("command", "0"), "the program's name is empty")
	}
	for i, argument := range a.Command {
		c.argument(at.To("command", strconv.Itoa(i)), argument)
	}
	c.duration(at.To("timeout"), a.Timeout)
	if a.Source != nil && *a.Source == "" {
		c.fail(at.To("source"), "the path is empty")
	}
}

func (c *checker) inventories(at Path, inventories map[string]Inventory) {
	if len(inventories) > MaxClasses {
		c.fail(at, "there are %d classes, and the limit is %d", len(inventories), MaxClasses)
		return
	}
	for class, inventory := range Sorted(inventories) {
		c.resourceName(at, "class", class)
		inventory.check(c, at.To(class))
	}
}

func (i Inventory) check(c *checker, at Path) {
	before := len(c.problems)
	least, most, step := Value(i.MinUnit, 1), Value(i.MaxUnit, MaxUnits), Value(i.StepSize, 1)
	numbers := map[string]int64{"total": i.Total, "min_unit": least, "max_unit": most, "step_size": step}
	for attribute, number := range Sorted(numbers) {
		c.units(at.To(attribute), number)
	}
	reserved := Value(i.Reserved, 0)
	if reserved < 0 {
		c.fail(at.To("reserved"), "%d is negative", reserved)
	}
	if ratio := Value(i.AllocationRatio, 1); !(ratio > 0 && ratio <= MaxAllocationRatio) {
		c.fail(at.To("allocation_ratio"), "%v is not a ratio above 0 and up to %d", ratio, MaxAllocationRatio)
	}
	unknown := func(attribute string) bool { return c.unknown.Cover(at.To(attribute)) }
	if len(c.problems) > before || slices.ContainsFunc(append(slices.Collect(maps.Keys(numbers)), "reserved", "allocation_ratio"), unknown) {
		return
	}
	switch smallest := (least + step - 1) / step * step; {
	case reserved > i.Total:
		c.fail(at.To("reserved"), "%d is more than the total of %d", reserved, i.Total)
	case least > most:
		c.fail(at.To("min_unit"), "%d is more than the max_unit of %d", least, most)
	case smallest > most:
		c.fail(at.To("step_size"), "no multiple of %d lies between min_unit %d and max_unit %d", step, least, most)
	case reserved < i.Total && smallest > i.Capacity(): // one with all reserved is merely out of use
		c.fail(at, "nothing could be granted: the smallest amount allowed is %d, and the capacity is %d", smallest, i.Capacity())
	}
	if i.Devices != nil && int64(len(i.Devices)) != i.Total {
		c.fail(at.To("devices"), "there are %d paths for a total of %d; give one for each unit, reserved ones first", len(i.Devices), i.Total)
	}
}

type deviceOwner struct{ provider, accelerator string }

// deviceCheck follows the device paths of each class across a node.
type deviceCheck struct {
	providers ResourceProviders
	owners    map[string]deviceOwner
	bytes     map[string]int
}

func (d deviceCheck) check(c *checker, at Path, owner deviceOwner, inventories map[string]Inventory) {
	for class, inventory := range Sorted(inventories) {
		for i, device := range inventory.Devices {
			// One component may hold them all, and is told them in one variable.
			d.bytes[class] += len(device) + 1
			if d.bytes[class] > MaxArgumentBytes {
				c.fail(at.To(class, "devices"), "the node's device paths of class %.80q pass the limit of %d bytes", class, MaxArgumentBytes)
				break
			}
			here, key := at.To(class, "devices", strconv.Itoa(i)), path.Clean(device)
			other, seen := d.owners[key]
			alternatives := other.provider == owner.provider && other.accelerator != "" && other.accelerator != owner.accelerator
			if !path.IsAbs(device) || strings.Contains(device, ",") || strings.ContainsFunc(device, unicode.IsControl) {
				c.fail(here, "%.80q is not an absolute path without commas and control characters", device)
			} else if seen && !alternatives && !d.above(owner, other) && !d.above(other, owner) {
				c.fail(here, "%.80q is already a unit of %.80q, and could go to two holders; to share a device, set allocation_ratio", device, other.provider)
			}
			d.owners[key] = owner
		}
	}
}

// above reports whether one lies beneath the other, so that they are held one at a time.
func (d deviceCheck) above(upper, lower deviceOwner) bool {
	name := &lower.provider
	if lower.accelerator == "" {
		name = d.providers[lower.provider].Parent
	}
	for steps := 0; name != nil && upper.accelerator == "" && steps <= len(d.providers); name, steps = d.providers[*name].Parent, steps+1 {
		if *name == upper.provider {
			return true
		}
	}
	return false
}

func (c *checker) units(at Path, amount int64) {
	if amount < 1 || amount > MaxUnits {
		c.fail(at, "%d is not an amount from 1 to %d", amount, int64(MaxUnits))
	}
}

func (c *checker) traits(at Path, traits []string) {
	if len(traits) > MaxTraits {
		c.fail(at, "there are %d traits, and the limit is %d", len(traits), MaxTraits)
		return
	}
	for i, trait := range traits {
		c.resourceName(at.To(strconv.Itoa(i)), "trait", trait)
	}
}

func (c *checker) resourceName(at Path, what, s string) {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	if s == "" || len(s) > MaxResourceNameBytes || s != strings.TrimSpace(s) || !utf8.ValidString(s) || strings.ContainsFunc(s, unprintable) {
		c.fail(at, "%.80q is not a valid %s name: use 1 to %d bytes of printable text, with no space at either end", s, what, MaxResourceNameBytes)
	}
}
