package node

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// checkNewPorts fails an instance that has yet to be launched if one of its ports is in use.
func checkNewPorts(ctx context.Context, r supervise.Record) supervise.Done {
	if r.Goal != model.GoalFetch {
		return supervise.Done{}
	}
	for _, port := range r.NewFixedPorts {
		if host.PortTaken(ctx, port) {
			return supervise.Done{Outcome: supervise.Error, Cause: "found another program on its " + port.String()}
		}
	}
	// A program may use an address for UDP although its connection does not say so.
	taken := slices.DeleteFunc(slices.Clone(r.NewPorts), func(number int) bool { return !host.PortTaken(ctx, api.SocketPort{Number: number}) })
	if len(taken) > 0 {
		return supervise.Done{Outcome: supervise.Error, Cause: fmt.Sprintf("found another program on its ports %v", taken), TakenPorts: taken}
	}
	return supervise.Done{}
}

// probePorts answers those of the probes that it can.
func (n *Node) probePorts(ctx context.Context, probes []nodeapi.PortProbe) (answered []nodeapi.PortProbe) {
	for _, probe := range probes {
		before, _ := n.recordOf(probe.Instance)
		if before.Launched {
			continue
		}
		probe.Taken = host.PortTaken(ctx, probe.SocketPort)
		if after, _ := n.recordOf(probe.Instance); !after.Launched {
			answered = append(answered, probe)
		}
	}
	return answered
}
