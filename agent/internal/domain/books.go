package domain

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// stake is a claim that has been placed, sorted by node.
type stake struct {
	claim
	byNode map[string][]placement.Unit
	// topics are those under which others must be able to find it.
	topics    []string
	throttled bool
}

// The kinds of topic. Each is followed by a name.
const (
	excludesWaveform = "excludes "
	hasRole          = "role "
	linksToWaveform  = "links "
	// holdsResources is a topic by itself.
	holdsResources = "holds"
)

// uses is the topic of the users of a reservation, a filer or a licence pool.
func uses(kind api.Kind, name string) string { return "uses " + claimKey(kind, name) }

func newStake(c claim) *stake {
	s := &stake{claim: c, byNode: map[string][]placement.Unit{}}
	var last *placement.Needs
	for _, unit := range c.units() {
		if node, placed := c.Placement[unit.Members[0].Name]; placed {
			s.byNode[node] = append(s.byNode[node], unit)
		}
		if unit.Reservation != "" && !unit.IsReservation {
			s.topics = append(s.topics, uses(api.KindReservation, unit.Reservation))
		}
		for _, m := range unit.Members {
			if m.Needs == last {
				continue
			}
			for _, key := range m.Excludes {
				waveform, _ := api.SplitQualified(key)
				s.topics = append(s.topics, excludesWaveform+waveform)
			}
			if last = m.Needs; m.Role != nil {
				s.topics = append(s.topics, hasRole+m.Role.Group)
			}
		}
	}
	if c.Waveform != nil {
		s.throttled = hasThrottled(c.Waveform)
		for _, component := range c.Waveform.Components {
			for _, pool := range poolsOf(component.Job) {
				s.topics = append(s.topics, uses(pool.kind, pool.name))
			}
		}
		for _, l := range c.Waveform.Links() {
			if _, other, crosses := crossing(l); crosses {
				s.topics = append(s.topics, linksToWaveform+other.Waveform)
			}
		}
	}
	if len(c.Holdings) > 0 {
		s.topics = append(s.topics, holdsResources)
	}
	slices.Sort(s.topics)
	s.topics = slices.Compact(s.topics)
	return s
}

// books holds stakes by their claims' keys, with two where a roll-out holds two versions.
type books struct {
	stakes map[string][]*stake
	// The keys are grouped by node, and by topic.
	on, about groups
	sums      map[string]sum
}

// sum is what was charged on a node as of so many of its link's changes.
type sum struct {
	gpp.Ledger
	changes int
}

func newBooks() *books {
	return &books{stakes: map[string][]*stake{}, on: groups{}, about: groups{}, sums: map[string]sum{}}
}

func (b *books) set(key string, stakes []*stake) {
	b.file(key, groups.remove)
	if b.stakes[key] = stakes; stakes == nil {
		delete(b.stakes, key)
	}
	b.file(key, groups.add)
}

func (b *books) file(key string, change func(g groups, group, key string)) {
	for _, s := range b.stakes[key] {
		for node := range s.byNode {
			change(b.on, node, key)
			delete(b.sums, node)
		}
		for _, topic := range s.topics {
			change(b.about, topic, key)
		}
	}
}
