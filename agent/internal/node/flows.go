package node

import (
	"context"

	"terraform-provider-rh/agent/internal/node/flow"
	"terraform-provider-rh/agent/internal/nodeapi"
)

// measureFlows answers each probe. One about an instance that does not run gets no readings.
func (n *Node) measureFlows(ctx context.Context, probes []nodeapi.FlowProbe) [][]nodeapi.SocketReading {
	targets := make([]flow.Target, len(probes))
	for i, probe := range probes {
		if probe.End.Listens {
			targets[i].End = probe.End
		}
		in := n.instance(probe.Instance)
		if in == nil {
			continue
		}
		in.mu.Lock()
		wire, wired := in.machine.Record().Connections[probe.Wire]
		if wired {
			targets[i].Wire = &wire
		} else if in.process != nil {
			targets[i].End, targets[i].Owner = probe.End, in.process
		}
		in.mu.Unlock()
	}
	return n.flows.Measure(ctx, targets)
}
