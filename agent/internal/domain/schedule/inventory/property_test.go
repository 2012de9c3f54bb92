package inventory

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/internal/api"
)

var (
	someClass  = rapid.SampledFrom([]string{"A", "A", "B", api.ClassMemoryMB})
	someTraits = rapid.SampledFrom([][]string{nil, nil, nil, nil, {"x"}, {"y"}})
)

func sometimes[T any](t *rapid.T, values ...T) *T {
	if rapid.IntRange(0, 5).Draw(t, "set") != 3 {
		return nil
	}
	return new(rapid.SampledFrom(values).Draw(t, "value"))
}

var someInventories = rapid.MapOfN(someClass, rapid.Custom(func(t *rapid.T) api.Inventory {
	return api.Inventory{
		Total: rapid.Int64Range(2, 6).Draw(t, "total"), Reserved: sometimes[int64](t, 1), MinUnit: sometimes[int64](t, 2),
		MaxUnit: sometimes[int64](t, 2, 3), StepSize: sometimes[int64](t, 2), AllocationRatio: sometimes(t, 0.5, 1.5), Exclusive: sometimes(t, true, false),
	}
}), 1, 2)

// someTree draws on few kinds of provider, so that many are alike.
func someTree(t *rapid.T, size int) (*Tree, oracle) {
	kinds := rapid.SampledFrom(rapid.SliceOfN(someInventories, 1, 3).Draw(t, "kinds"))
	specs, contents := api.ResourceProviders{}, map[string]api.SlotContent{}
	for i := range rapid.IntRange(2, size).Draw(t, "size") {
		name := fmt.Sprint("p", i)
		p := api.ResourceProvider{Traits: someTraits.Draw(t, "traits"), Inventories: kinds.Draw(t, "kind")}
		if parent := rapid.IntRange(-2, i-1).Draw(t, "parent"); parent >= 0 {
			p.Parent = new(fmt.Sprint("p", parent))
		}
		if rapid.IntRange(0, 2).Draw(t, "slot") == 1 {
			p.Accelerators = map[string]api.Accelerator{
				"u": {Traits: someTraits.Draw(t, "traits"), Inventories: kinds.Draw(t, "kind")}, "v": {Inventories: kinds.Draw(t, "kind")},
			}
			contents[name] = rapid.SampledFrom([]api.SlotContent{{}, {Unknown: true}, {Accelerator: "u"}, {Accelerator: "v"}}).Draw(t, "content")
		}
		specs[name] = p
	}
	return New(specs, nil, contents), newOracle(specs, contents)
}

func someRequests(t *rapid.T, tree *Tree, most int) []Request {
	classes := rapid.SampledFrom(slices.Sorted(maps.Keys(tree.byClass)))
	requests := make([]Request, rapid.IntRange(1, most).Draw(t, "requests"))
	for i := range requests {
		class := classes.Draw(t, "class")
		r := ask(fmt.Sprint("c", i), class, rapid.Int64Range(1, 4).Draw(t, "amount"))
		if trait := sometimes(t, "x", "y"); trait != nil {
			r.ResourceTraits[class] = []string{*trait}
		}
		if amount := sometimes[int64](t, 1, 2); amount != nil {
			r.Resources[classes.Draw(t, "second class")] = *amount
		}
		if rapid.IntRange(0, 2).Draw(t, "span") == 1 {
			r.ResourceSpan = []string{class}
		}
		requests[i] = r
	}
	return requests
}

// someHolders serves requests one at a time, and returns those that were met.
func someHolders(t *rapid.T, tree *Tree, most int) (met []Request, held []Held) {
	for _, r := range someRequests(t, tree, most) {
		if a, err := tree.State(held).Allocate([]Request{r}); err == nil {
			met, held = append(met, having(r, a.Holdings[0])), append(held, Held{r.Holder, a.Holdings[0]})
		}
	}
	return met, held
}

// sound checks every rule on held and on an allocation beside it, and returns all their grants.
func sound(t *rapid.T, o oracle, held []Held, requests []Request, a Allocation) (grants []api.Grant) {
	for i, r := range requests {
		amounts := map[string]int64{}
		for _, g := range a.Holdings[i] {
			require.True(t, amounts[g.Class] == 0 || slices.Contains(r.ResourceSpan, g.Class), "spans without leave")
			require.True(t, o.hasTraits(g.Provider, r.ResourceTraits[g.Class]))
			amounts[g.Class] += g.Amount
		}
		require.Equal(t, r.Resources, amounts)
		held = append(slices.Clip(held), Held{r.Holder, a.Holdings[i]})
	}
	given := map[string]bool{}
	for _, h := range held {
		for _, g := range h.Holding {
			require.True(t, o.fits(grants, g), "%s beside %v", g, grants)
			require.Equal(t, g.Amount, g.Units.Count())
			grants = append(grants, g)
			inventory := o.providers[g.Provider].Inventories[g.Class]
			for _, r := range g.Units {
				for unit := r.First; unit <= r.Last; unit++ {
					key, index := fmt.Sprint(g.Provider, g.Class, unit), unit-api.Value(inventory.Reserved, 0)
					require.True(t, !given[key] && 0 <= index && index < inventory.Capacity(), "unit %d of %s", unit, g)
					given[key] = true
				}
			}
		}
	}
	return grants
}

func offersAllItCan(t *rapid.T, o oracle, providers []api.ProviderStatus, held []Held) {
	grants := sound(t, o, held, nil, Allocation{})
	for _, p := range providers {
		for class, status := range p.Inventories {
			largest := status.Capacity
			for largest > 0 && !o.fits(grants, api.Grant{Class: class, Provider: p.Name, Amount: largest}) {
				largest--
			}
			require.Equal(t, largest, status.Largest, "%s of %s", class, p.Name)
		}
	}
}

func TestNothingIsGrantedTwiceAndReleaseRestoresTheStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, o := someTree(t, 14)
		start := tree.State(nil).Describe()
		var held []Held
		for range 12 {
			s, requests := tree.State(held), someRequests(t, tree, 3)
			before := s.Describe()
			offersAllItCan(t, o, before, held)
			a, err := s.Allocate(requests)
			require.Equal(t, before, s.Describe(), "Allocate changed its state")
			if err == nil {
				again, _ := s.Allocate(requests)
				require.Equal(t, a, again)
				sound(t, o, held, requests, a)
				for i, r := range requests {
					held = append(held, Held{r.Holder, a.Holdings[i]})
				}
				require.Empty(t, tree.State(held).Losses(tree, slices.Clone))
			}
			if len(held) > 0 && rapid.Bool().Draw(t, "release") {
				at := rapid.IntRange(0, len(held)-1).Draw(t, "which")
				held = slices.Delete(held, at, at+1)
			}
		}
		for len(held) > 0 {
			held = held[1:]
			offersAllItCan(t, o, tree.State(held).Describe(), held)
		}
		require.Equal(t, start, tree.State(held).Describe())
	})
}

func TestTheSearchFindsTheBestThatBruteForceFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, o := someTree(t, 5)
		_, held := someHolders(t, tree, 2)
		s := tree.State(held)
		for range 5 {
			requests := someRequests(t, tree, 3)
			want := o.best(sound(t, o, held, nil, Allocation{}), requests)
			a, err := s.Allocate(requests)
			if want == nil {
				require.ErrorIs(t, err, ErrNoRoom)
				require.NotContains(t, s.Explain(requests).Offer, "search")
				continue
			}
			require.NoError(t, err)
			programmed, reprogrammed, devices := o.cost(sound(t, o, held, requests, a))
			require.Equal(t, want, []int{a.Score.Spanned, programmed, reprogrammed, devices})
		}
	})
}

func TestAsFewHoldingsChangeAsBruteForceNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, o := someTree(t, 4)
		old, _ := someHolders(t, tree, 4)
		added := someRequests(t, tree, 1)
		fewest := -1
		for changed := range uint(1) << len(old) {
			if fewest >= 0 && bits.OnesCount(changed) >= fewest {
				continue
			}
			open, kept := slices.Clone(added), []api.Grant(nil)
			for i, r := range old {
				if changed>>i&1 == 1 {
					open = append(open, r)
				} else {
					kept = append(kept, r.Holding...)
				}
			}
			if o.best(kept, open) != nil {
				fewest = bits.OnesCount(changed)
			}
		}
		requests := slices.Concat(old, added)
		a, err := tree.State(nil).Allocate(requests)
		if fewest < 0 {
			require.ErrorIs(t, err, ErrNoRoom)
			return
		}
		require.NoError(t, err)
		sound(t, o, nil, requests, a)
		require.Equal(t, fewest, a.Score.Changed)
		for i, r := range old {
			fewest -= int(bit(r.Holding.String() != a.Holdings[i].String()))
		}
		require.Zero(t, fewest)
	})
}
