package core

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// maxOwnAllocations limits what one component can ask for by itself.
const maxOwnAllocations = 256

// Allocate orders an allocation that a running component asks for, on the first device that suits it. The answer is
// pending until that device's node has reported. It is held until Deallocate, or until the component's process ends.
func (c *Core) Allocate(node string, request nodeapi.AllocationRequest) (nodeapi.AllocationAnswer, error) {
	w, in := c.State.InstanceOn(node, request.Waveform, request.Instance)
	if in == nil || in.Ending {
		return nodeapi.AllocationAnswer{}, api.Errorf(api.CodeNotFound, "the component is no longer assigned to this node")
	}
	if slices.ContainsFunc(w.Allocations, isOwn(request.Instance, request.ID)) {
		return c.Allocation(node, request.AllocationRef)
	}
	if len(w.AllocationsOwnedBy(in.ID)) >= maxOwnAllocations {
		return nodeapi.AllocationAnswer{}, api.Errorf(api.CodeInvalid, "a component may hold up to %d allocations", maxOwnAllocations)
	}
	calls, err := c.Scheduler.MatchRequest(in, request)
	if err != nil {
		return nodeapi.AllocationAnswer{}, err
	}
	c.State.SetAllocations(w, slices.Concat(w.Allocations, calls))
	return c.Allocation(node, request.AllocationRef)
}

// Allocation says how one that a component has asked for stands. One that was refused stays until Deallocate.
func (c *Core) Allocation(node string, ref nodeapi.AllocationRef) (nodeapi.AllocationAnswer, error) {
	w, in := c.State.InstanceOn(node, ref.Waveform, ref.Instance)
	if in == nil || !slices.ContainsFunc(w.Allocations, isOwn(ref.Instance, ref.ID)) {
		return nodeapi.AllocationAnswer{}, api.Errorf(api.CodeNotFound, "the component has no allocation %.80q", ref.ID)
	}
	var answer nodeapi.AllocationAnswer
	for _, a := range w.AllocationsOwnedBy(in.ID) {
		if a.Request != ref.ID {
			continue
		}
		status := c.State.AllocationStatus(w, a)
		answer.Radio, answer.Properties = a.Radio, append(answer.Properties, a.Properties...)
		answer.Reference = api.Value(c.State.Allocator(w, a), state.Instance{}).Status.IOR
		switch {
		case status.Refusal != "":
			answer.Refusal = a.Radio + " " + status.Refusal
		case status.Serial == 0 && a.Properties != nil:
			answer.Pending = true
		}
	}
	return answer, nil
}

// Allocations returns, by id, those that a component has asked for.
func (c *Core) Allocations(node, waveform, id string) (map[string]nodeapi.AllocationAnswer, error) {
	w, in := c.State.InstanceOn(node, waveform, id)
	if in == nil {
		return nil, api.Errorf(api.CodeForbidden, "%s has not been assigned that instance", node)
	}
	answers := map[string]nodeapi.AllocationAnswer{}
	for _, a := range w.AllocationsOwnedBy(id) {
		answers[a.Request], _ = c.Allocation(node, nodeapi.AllocationRef{Waveform: waveform, Instance: id, ID: a.Request}) // It exists.
	}
	return answers, nil
}

// Deallocate has an allocation that a component asked for released. It is no error if there is none.
func (c *Core) Deallocate(node string, ref nodeapi.AllocationRef) {
	if w, in := c.State.InstanceOn(node, ref.Waveform, ref.Instance); in != nil {
		c.State.SetAllocations(w, slices.DeleteFunc(slices.Clone(w.Allocations), isOwn(ref.Instance, ref.ID)))
	}
}

func isOwn(instance, id string) func(state.DeviceAllocation) bool {
	return func(a state.DeviceAllocation) bool { return a.Owner == instance && a.Request == id }
}
