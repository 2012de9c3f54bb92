package placement

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// The cases are the same in every run, unless -rapid.seed asks for others.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "1500") != nil {
		os.Exit(2)
	}
	m.Run()
}

// rarely draws the zero value most of the time, so that most cases are about capacity.
func rarely[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(append(make([]T, 12*len(values)), values...)).Draw(t, label)
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func milli(m gpp.Millicores) *gpp.Millicores { return &m }

var (
	red        = map[string]string{"color": "RED"}
	podA, podB = map[string]string{"pod": "a"}, map[string]string{"pod": "b"}
	strategies = []Strategy{Together, Spread, Pack, FirstFit}
)

func drawNode(t *rapid.T, name string) Node {
	node := nodeOf(api.NodeSpec{
		Name: name, Labels: oneOf(t, "labels", podA, podB, podA, nil), DeployerRequires: rarely(t, "deployer", red),
		ReservedCapacityPerComponent: rarely(t, "forecast", new(1.0)), CORBAAddress: oneOf(t, "corba", nil, &name),
		Thresholds: &api.Thresholds{CPUIdle: new(-1.0), MemFree: rarely(t, "busy", new(0.0))},
		CPUCores:   new(oneOf(t, "cores", 6.0, 4, 5, 7, 9)), MemoryMB: new(rapid.Int64Range(3, 6).Draw(t, "memory")),
		ProcessorName: rarely(t, "processor", new("arm")),
	})
	node.Closed, node.Leaving = rarely(t, "closed", "is closed"), rarely(t, "leaving", "is leaving")
	node.Others = gpp.Reserve("r", rarely[gpp.Millicores](t, "reserved", 1000, 3000))
	node.Held = gpp.Reserve("held", rarely[gpp.Millicores](t, "held", 2000, 10_000))
	return node
}

func drawAntiAffinity(t *rapid.T) AntiAffinity {
	return AntiAffinity{
		Key:      oneOf(t, "key", "w/a", "w/b", "x/c"),
		Excludes: oneOf(t, "excludes", nil, nil, nil, []string{"w/a"}, []string{"w/b", "x/c"}),
		Role:     oneOf(t, "role", nil, nil, nil, &Role{"g", "pod", 2}, &Role{"g", "pod", 1}, &Role{"g", "", 1}, &Role{"h", "", 2}),
	}
}

func drawNeeds(t *rapid.T, linked, social bool) *Needs {
	needs := &Needs{
		Processors: rarely(t, "processors", []string{"arm"}), Labels: rarely(t, "selector", podA),
		Implementations: rarely(t, "builds", []api.Implementation{{Processors: []string{"arm"}, Cores: new(3.0)}, {MemoryMB: 1}}),
		Demand: gpp.Component{
			Floor: oneOf(t, "floor", milli(2000), milli(3000), milli(1000), milli(4000), nil), MemoryMB: rapid.Int64Range(0, 2).Draw(t, "memory_mb"),
			DiskMB: rarely[int64](t, "disk_mb", 300), NetworkMbps: rarely[int64](t, "network_mbps", 60),
		},
	}
	if linked {
		needs.Mesh = oneOf(t, "mesh", "", "m", "m", "k")
	}
	if social {
		needs.AntiAffinity = drawAntiAffinity(t)
	}
	return needs
}

// drawProblem draws one that is small enough for brute force.
func drawProblem(t *rapid.T, strategies ...Strategy) Problem {
	return drawProblemOfSize(t, oneOf(t, "nodes", 3, 2, 4, 1), rapid.IntRange(1, 5).Draw(t, "units"), strategies)
}

func drawProblemOfSize(t *rapid.T, nodes, units int, strategies []Strategy) Problem {
	var p Problem
	var names []string
	for i := range nodes {
		names = append(names, fmt.Sprint("n", i))
		p.Nodes = append(p.Nodes, drawNode(t, names[i]))
	}
	homes := oneOf(t, "homes", []string{""}, append([]string{"", "gone"}, names...), append([]string{""}, names...))
	linked, social := oneOf(t, "linked", false, false, true), rapid.Bool().Draw(t, "social")
	if social {
		elsewhere := host("elsewhere", 1, inPod("b"))
		for range rapid.IntRange(0, 2).Draw(t, "residents") {
			p.Residents = append(p.Residents, Resident{oneOf(t, "resident's node", append([]Node{elsewhere}, p.Nodes...)...).Machine, drawAntiAffinity(t)})
		}
	}
	var owners [2]*Owner
	for i := range owners {
		owners[i] = &Owner{Strategy: oneOf(t, "strategy", strategies...), Candidates: rarely(t, "candidates", names[:1], names[1:])}
	}
	var needs *Needs
	for i := range units {
		unit := Unit{
			Owner: owners[rarely(t, "owner", 1)], Label: fmt.Sprint("u", i), Requires: rarely(t, "device", red),
			Reservation: rarely(t, "reservation", "r"), Pin: rarely(t, "pin", names...),
		}
		for range 1 + rarely(t, "more members", 1) {
			if needs == nil || oneOf(t, "is no replica", true, false, true) {
				needs = drawNeeds(t, linked, social)
			}
			unit.Members = append(unit.Members, Member{Home: oneOf(t, "home", homes...), Measured: rarely(t, "measured", milli(3500), milli(0)), Needs: needs})
		}
		p.Units = append(p.Units, unit)
	}
	p.Edges = drawEdges(t, len(p.Units))
	return p
}

func drawEdges(t *rapid.T, units int) (edges []Edge) {
	for a := range units {
		for b := max(0, a-5); b < a; b++ {
			if weight := oneOf(t, "weight", 1, 0, 0, 2, 5); weight > 0 {
				edges = append(edges, Edge{a, b, weight})
			}
		}
	}
	return edges
}
