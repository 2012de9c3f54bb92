package placement

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

var (
	waveform = &Owner{Name: "w"}
	server   = api.Hardware{MemoryMB: 1000, DiskMB: 500, NetworkMbps: 100, OSName: "Linux", ProcessorName: "x86_64"}
)

func nodeOf(spec api.NodeSpec) Node {
	return Node{Machine: NewMachine(spec, model.Facts{Hardware: server}), GPP: gpp.NewNode(spec, server, nodeapi.Load{})}
}

func host(name string, cores float64, changes ...func(*api.NodeSpec)) Node {
	spec := api.NodeSpec{Name: name, CPUCores: &cores, Thresholds: &api.Thresholds{CPUIdle: new(-1.0)}}
	for _, change := range changes {
		change(&spec)
	}
	return nodeOf(spec)
}

func green(s *api.NodeSpec) { s.DeployerRequires = map[string]string{"color": "GREEN"} }
func corba(s *api.NodeSpec) { s.CORBAAddress = new(s.Name) }

func inPod(pod string) func(*api.NodeSpec) {
	return func(s *api.NodeSpec) { s.Labels = map[string]string{"pod": pod} }
}

func replicas(owner *Owner, count int, needs *Needs) []Unit {
	units := make([]Unit, count)
	for i := range units {
		name := fmt.Sprintf("task[%d]", i)
		units[i] = Unit{Owner: owner, Label: name, Members: []Member{{Name: name, Needs: needs}}}
	}
	return units
}

func ownedBy(owner *Owner, units []Unit) []Unit {
	for i := range units {
		units[i].Owner = owner
	}
	return units
}

func chain(units int) (edges []Edge) {
	for u := 1; u < units; u++ {
		edges = append(edges, Edge{u - 1, u, 1})
	}
	return edges
}

func solved(t require.TestingT, p Problem) Solution {
	solution, refusal := Solve(p)
	require.Nil(t, refusal)
	return solution
}

func hosts(cores ...float64) []Node {
	var nodes []Node
	for i, c := range cores {
		nodes = append(nodes, host(fmt.Sprint("n", i), c))
	}
	return nodes
}

func component(name string, cores float64) Unit {
	needs := &Needs{Demand: gpp.Component{Floor: gpp.Optional(&cores)}, AntiAffinity: AntiAffinity{Key: "w/" + name}}
	return Unit{Owner: waveform, Label: name, Members: []Member{{Name: name, Needs: needs}}}
}

func components(cores ...float64) []Unit {
	var units []Unit
	for i, c := range cores {
		units = append(units, component(fmt.Sprint("c", i), c))
	}
	return units
}

func at(units []Unit, homes ...string) []Unit {
	for i, home := range homes {
		units[i].Members[0].Home = home
	}
	return units
}
