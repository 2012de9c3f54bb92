package core_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// hold has another program on a node hold just these ports, as in "udp/100 tcp/5000".
func (s *scenario) hold(node, ports string) {
	n := s.nodes[node]
	n.heldPorts = nil
	for port := range strings.FieldsSeq(ports) {
		protocol, number, _ := strings.Cut(port, "/")
		n.heldPorts = append(n.heldPorts, api.SocketPort{Protocol: protocol, Number: int(s.number(number))})
	}
}

func (n *scriptedNode) portTaken(port api.SocketPort) bool {
	return slices.ContainsFunc(n.heldPorts, port.Overlaps)
}

// checkPorts fails an instance that is fetching, if one of its new ports is held.
func (n *scriptedNode) checkPorts(a model.Assignment, status *api.InstanceStatus) (taken []int) {
	taken = slices.DeleteFunc(slices.Clone(a.NewPorts), func(number int) bool { return !n.portTaken(api.SocketPort{Number: number}) })
	if a.Goal != model.GoalFetch || len(taken) == 0 && !slices.ContainsFunc(a.NewFixedPorts, n.portTaken) {
		return nil
	}
	*status = api.InstanceStatus{State: api.StateFailed, Cause: "found another program on its ports"}
	return taken
}

// probePorts asks the nodes what the domain asks before a plan.
func (s *scenario) probePorts(request api.PreviewRequest) {
	if request.Waveform == nil {
		return
	}
	inquiry, answers := s.core.ProbePorts(request), map[string]nodeapi.Answer{}
	for name, query := range inquiry.Queries {
		if s.nodes[name].cutOff {
			continue
		}
		for i, probe := range query.Probes {
			query.Probes[i].Taken = s.nodes[name].portTaken(probe.SocketPort)
		}
		answers[name] = nodeapi.Answer{Probes: query.Probes}
	}
	_, err := inquiry.Conclude(answers)
	require.NoError(s, err)
}

// printAddresses prints the connections as the status has them, and the addresses that the nodes have been given.
func (s *scenario) printAddresses() {
	for _, w := range s.core.DetailedStatus().Waveforms {
		for _, edge := range w.Edges {
			s.print("%s/%s (%s): %v to %v", w.Name, edge.Name, edge.Protocol, edge.From.Addresses, edge.To.Addresses)
		}
	}
	var lines []string
	for name, n := range s.nodes {
		for _, a := range n.instances {
			for variable, value := range a.Env {
				if strings.HasPrefix(variable, "RH_PORT_") && !n.cutOff {
					lines = append(lines, fmt.Sprintf("%s/%s on %s has %s=%s\n", a.Waveform, a.Component, name, variable, value))
				}
			}
		}
	}
	slices.Sort(lines)
	s.print("%s", strings.Join(lines, ""))
}
