package inventory

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/internal/api"
)

func TestNoAllocationBeatsTheFloor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, _ := someTree(t, 8)
		_, held := someHolders(t, tree, 2)
		for range 10 {
			s, requests := tree.State(held), someRequests(t, tree, 3)
			a, err := s.Allocate(requests)
			for _, r := range requests {
				floor, possible := s.Floor(r.ResourceRequest)
				require.True(t, err != nil || possible && floor.Compare(a.Score) <= 0, "%+v against %+v", floor, a.Score)
			}
		}
	})
}

func TestLikenessIgnoresOnlyNamesAndUnitNumbers(t *testing.T) {
	likeness := func(name string, p api.ResourceProvider, held ...api.UnitRange) Likeness {
		var holding api.Holding
		if held != nil {
			holding = api.Holding{{Class: "VF", Provider: name, Amount: api.Units(held).Count(), Units: held}}
		}
		return New(api.ResourceProviders{name: p}, nil, nil).State([]Held{{name, holding}}).Likeness()
	}
	four := has("", "VF", 4)
	assert.True(t, likeness("a", four, api.UnitRange{}) == likeness("b", four, api.UnitRange{First: 3, Last: 3}))

	fast, stepped, programmed := four, has("", "VF", 4), slot("")
	fast.Traits, stepped.Inventories["VF"], programmed.Programmed = []string{"fast"}, api.Inventory{Total: 4, StepSize: new(int64(2))}, new("fft")
	all := map[Likeness]bool{likeness("a", has("", "VF", 5), api.UnitRange{}): true}
	others := []api.ResourceProvider{four, has("", "VF", 5), has("", "PF", 4), fast, stepped, slot(""), programmed}
	for _, p := range others {
		all[likeness("a", p)] = true
	}
	assert.Len(t, all, 1+len(others))
}
