package health

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/flow"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// flowSamples are those of the previous check.
type flowSamples struct {
	ends  map[model.PortEnd]flow.SocketSample
	ports map[string]flow.PortSample
}

// portFlow is what a port has done since the previous check, on one of its connections or on all.
type portFlow struct {
	name  string
	sends bool
	// optional is set if the component cannot be expected to wait for a peer there.
	optional bool
	state    api.FlowState
}

// checkFlow compares with the previous check, so the first of a run always passes.
func (c *Checker) checkFlow(ctx context.Context, r supervise.Record, p *process.Process) (err error) {
	check := r.Policy.Health.Flow
	ctx, cancel := withTimeout(ctx, r)
	defer cancel()
	var flows []portFlow
	if r.SpeaksCORBA() {
		flows, err = c.bulkIOFlows(ctx, r)
	} else {
		flows = c.socketFlows(ctx, r.Policy.Health, p)
	}
	if err != nil || time.Since(r.Status.StartedAt) < check.Grace {
		return err
	}
	return judgeFlows(check.Port, flows)
}

// judgeFlows fails only a component that is itself why nothing moves on the port. What is unknown speaks for it.
func judgeFlows(port string, flows []portFlow) error {
	// fed has, for each input, whether data has come or waits on any of its connections.
	fed := map[string]bool{}
	var failure error
	for _, f := range flows {
		checked := f.name == port
		switch {
		case checked && (f.state == api.FlowFlowing || f.state == api.FlowUnknown):
			return nil
		case f.sends && (f.state == api.FlowBlocked || f.state == api.FlowUnconnected && !f.optional):
			return nil // It may be waiting for the stage after it.
		case checked && f.sends && f.state == api.FlowIdle:
			failure = fmt.Errorf("nothing was sent on port %s", port)
		case checked && f.state == api.FlowBlocked:
			failure = fmt.Errorf("data waits on port %s, and is not read", port)
		}
		if !f.sends {
			fed[f.name] = fed[f.name] || f.state == api.FlowFlowing || f.state == api.FlowBlocked
		}
	}
	for _, hasInput := range fed {
		if !hasInput {
			return nil
		}
	}
	return failure
}

func (c *Checker) socketFlows(ctx context.Context, check model.Check, p *process.Process) (flows []portFlow) {
	previous := c.flowSamples.ends
	c.flowSamples.ends = map[model.PortEnd]flow.SocketSample{}
	// The checks of a node fall together, and one list of sockets serves all that are a little late.
	recent := time.Now().Add(-check.Interval / 10)
	for _, end := range check.Flow.Ends {
		sample := c.meter.SampleEnd(ctx, end.SocketEnd, recent, check.Interval)
		c.flowSamples.ends[end] = sample
		add := func(state api.FlowState) { flows = append(flows, portFlow{end.Name, end.Sends, end.External, state}) }
		before, sampled := previous[end]
		if !sampled {
			add(api.FlowUnknown)
			continue
		}
		readings := sample.Since(before, p)
		for _, reading := range readings {
			switch {
			case end.Sends && api.Value(reading.BacklogBytes, 0) > 0 && reading.State == api.FlowIdle:
				reading.State = api.FlowBlocked // What it has sent waits for the receiver.
			case end.Name == check.Flow.Port && reading.Note != "":
				reading.State = api.FlowUnknown // Without a count of datagrams, a slow reader looks like one that has stopped.
			}
			add(reading.State)
		}
		if len(readings) == 0 {
			add(api.FlowUnconnected)
		}
	}
	return flows
}

func (c *Checker) bulkIOFlows(ctx context.Context, r supervise.Record) (flows []portFlow, err error) {
	check := r.Policy.Health.Flow
	ports, err := sca.Object(r.Status.IOR).Ports(ctx)
	if err != nil {
		return nil, fmt.Errorf("it does not list its ports: %w", err)
	}
	ports = slices.DeleteFunc(ports, func(port sca.Port) bool {
		_, pushes := bulkio.TypeOf(port.Interface)
		unused := !port.Uses() && port.Name != check.Port && len(check.Inputs) > 0 && !slices.Contains(check.Inputs, port.Name)
		return !pushes || unused
	})
	if !slices.ContainsFunc(ports, func(port sca.Port) bool { return port.Name == check.Port }) {
		return nil, fmt.Errorf("it has no BulkIO port named %s", check.Port)
	}
	samples := make([]flow.PortSample, len(ports))
	var calling sync.WaitGroup
	for i, port := range ports {
		calling.Go(func() { samples[i] = c.meter.SamplePort(ctx, model.Plug{Reference: string(port.Object)}, port.Uses()) })
	}
	calling.Wait()

	previous := c.flowSamples.ports
	c.flowSamples.ports = map[string]flow.PortSample{}
	for i, port := range ports {
		c.flowSamples.ports[port.Name] = samples[i]
		// BulkIO sends nothing on a port without connections, and does not wait for one.
		f := portFlow{name: port.Name, sends: port.Uses(), optional: true}
		switch before, sampled := previous[port.Name]; {
		case !sampled:
			f.state = api.FlowUnknown
		case f.sends:
			f.state = samples[i].OutputSince(before)
		default:
			f.state = samples[i].InputSince(before).State
		}
		flows = append(flows, f)
	}
	return flows, nil
}
