package inventory

import (
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
)

// pool is one provider's inventory of one class. It grants the units from
// reserved to reserved+capacity-1.
type pool struct {
	provider           int
	class              string
	exclusive          bool
	reserved, capacity int64
	least, most, step  int64
	// devices leaves out those of the reserved units.
	devices []string
	// ring has the devices twice in a row, so that the paths of any range of units are one slice of it.
	ring []string
}

func newPool(provider int, class string, i api.Inventory) pool {
	p := pool{
		provider: provider, class: class, exclusive: i.IsExclusive(class),
		reserved: api.Value(i.Reserved, 0), capacity: i.Capacity(),
		least: api.Value(i.MinUnit, 1), most: api.Value(i.MaxUnit, api.MaxUnits), step: api.Value(i.StepSize, 1),
	}
	if len(i.Devices) > 0 {
		p.devices = i.Devices[p.reserved:]
		p.ring = slices.Concat(p.devices, p.devices)
	}
	return p
}

// largest returns the greatest amount up to limit that one grant may have, or
// 0. With the free capacity as the limit, this is the whole of Placement's rule.
func (p *pool) largest(limit int64) int64 {
	amount := min(limit, p.most)
	amount -= amount % p.step
	if amount < p.least {
		return 0
	}
	return amount
}

func (p *pool) allows(amount int64) bool { return p.largest(amount) == amount }

// brokenRule words the reason why the pool does not allow amount.
func (p *pool) brokenRule(amount int64) string {
	switch {
	case amount < p.least:
		return fmt.Sprintf("no fewer than %d at a time (min_unit)", p.least)
	case amount > p.most:
		return fmt.Sprintf("no more than %d at a time (max_unit)", p.most)
	default:
		return fmt.Sprintf("only multiples of %d (step_size)", p.step)
	}
}

// paths returns the devices of units, each once. Under an allocation_ratio
// above 1 there are more units than devices, and they go round the devices.
func (p *pool) paths(units api.Units) []string {
	count := int64(len(p.devices))
	if len(units) == 1 && count > 0 { // the usual case, in which replicas need no copy each
		first := (units[0].First - p.reserved) % count
		return slices.Clip(p.ring[first : first+min(units.Count(), count)])
	}
	var paths []string
	seen := make([]bool, count)
	for _, r := range units {
		for unit := r.First; unit <= min(r.Last, r.First+count-1); unit++ {
			if i := (unit - p.reserved) % count; !seen[i] {
				paths, seen[i] = append(paths, p.devices[i]), true
			}
		}
	}
	return paths
}
