// Package affinity works out which CPUs a request means on a machine. The plan
// and the launch both ask it. It does no I/O.
package affinity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/cpulist"
)

// Binding is where a process may run. What is nil is left as inherited.
type Binding struct {
	CPUs cpulist.Set
	// Sockets are the NUMA nodes that its memory must come from.
	Sockets cpulist.Set
}

// Resolve applies a request, which may be nil, and a node's blacklist, which may
// be empty. An error completes a sentence that begins with the node's name.
func Resolve(request *api.Affinity, blacklist string, machine model.Topology) (Binding, error) {
	if request == nil && blacklist == "" {
		return Binding{}, nil
	}
	binding := Binding{CPUs: machine.UsualCPUs}
	if request != nil {
		var err error
		if binding, err = resolve(*request, machine); err != nil {
			return Binding{}, err
		}
	}
	if blacklist == "" {
		return binding, nil
	}
	list, err := cpulist.Parse(blacklist)
	if err != nil {
		return Binding{}, err
	}
	// One blacklist may serve machines of several sizes, and "!" bars isolated CPUs too.
	barred, _ := list.Select(machine.CPUs, machine.CPUs)
	wanted := binding.CPUs
	binding.CPUs = wanted.Without(barred)
	if len(binding.CPUs) == 0 {
		return Binding{}, fmt.Errorf("has CPUs %s on its blacklist", wanted)
	}
	return binding, nil
}

func resolve(request api.Affinity, machine model.Topology) (Binding, error) {
	if request.Class == api.AffinityNIC {
		return nearNIC(request.Value, machine)
	}
	list, err := cpulist.Parse(request.Value)
	if err != nil {
		return Binding{}, err
	}
	if request.Class == api.AffinitySocket {
		return onSockets(list, machine)
	}
	cpus, complete := list.Select(machine.CPUs, machine.UsualCPUs)
	if !complete || len(cpus) == 0 {
		return Binding{}, fmt.Errorf("has CPUs %s", machine.CPUs)
	}
	return Binding{CPUs: cpus}, nil
}

func onSockets(list cpulist.List, machine model.Topology) (Binding, error) {
	present := cpulist.NewSet(slices.Collect(maps.Keys(machine.Sockets))...)
	sockets, complete := list.Select(present, present)
	var all []int
	for _, socket := range sockets {
		all = append(all, machine.Sockets[socket]...)
	}
	cpus := cpulist.NewSet(all...).Within(machine.CPUs)
	switch {
	case !complete || len(sockets) == 0:
		return Binding{}, fmt.Errorf("has sockets %s", present)
	case len(cpus) == 0:
		return Binding{}, fmt.Errorf("has no CPU that it may use on socket %s", sockets)
	}
	if usual := cpus.Within(machine.UsualCPUs); len(usual) > 0 {
		cpus = usual
	}
	return Binding{CPUs: cpus, Sockets: sockets}, nil
}

func nearNIC(name string, machine model.Topology) (Binding, error) {
	handlers, present := machine.NICs[name]
	if !present {
		names := slices.Sorted(maps.Keys(machine.NICs))
		return Binding{}, fmt.Errorf("has no interface %s with interrupts (it has %s)", name, cmp.Or(strings.Join(names, ", "), "none"))
	}
	cpus := handlers.Within(machine.CPUs)
	if len(cpus) == 0 {
		return Binding{}, fmt.Errorf("handles %s on CPUs %s, which it may not use", name, handlers)
	}
	return Binding{CPUs: cpus}, nil
}
