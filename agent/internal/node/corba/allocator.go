package corba

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	// allocationTimeout is how long one request may take. It is less than a component has for its constructor.
	allocationTimeout = 20 * time.Second
	allocationPoll    = 50 * time.Millisecond
)

// allocator is the face.Allocator of an instance. The domain keeps the records, and the device's node makes the calls.
type allocator struct {
	*Server
	owner supervise.Record
}

func (a allocator) ref(id string) nodeapi.AllocationRef {
	return nodeapi.AllocationRef{Waveform: a.owner.Waveform, Instance: a.owner.ID, ID: id}
}

// Allocate tries one device after another, as the domain cannot tell which will refuse.
func (a allocator) Allocate(wants []api.Want, devices []string) (string, face.Allocation, error) {
	ctx, cancel := context.WithTimeout(a.Context(), allocationTimeout)
	defer cancel()
	request := nodeapi.AllocationRequest{Restarts: a.owner.Status.Restarts, Wants: wants, References: devices}
	var refusals []string
	for {
		request.AllocationRef = a.ref(rand.Text())
		answer, err := a.await(ctx, request)
		switch {
		case api.HasCode(err, api.CodeNoFit):
			// The component is told no reason, so the log has it.
			a.Log.Info("an allocation that a component asked for is not met", "waveform", a.owner.Waveform, "component", a.owner.Component,
				"reason", strings.Join(append(refusals, err.Error()), "; "))
			return "", face.Allocation{}, nil
		case err == nil && answer.Refusal == "":
			return request.ID, allocationOf(answer), nil
		}
		_ = a.Release(request.ID) // Otherwise it is released when the component ends.
		if err != nil {
			return "", face.Allocation{}, err
		}
		request.Except, refusals = append(request.Except, answer.Radio), append(refusals, answer.Refusal)
	}
}

// await repeats a request until the device has answered.
func (a allocator) await(ctx context.Context, request nodeapi.AllocationRequest) (nodeapi.AllocationAnswer, error) {
	for {
		answer, err := nodeclient.Allocate(ctx, a.Domain, request)
		if err != nil || !answer.Pending || answer.Refusal != "" {
			return answer, err
		}
		wait.For(ctx, allocationPoll)
	}
}

func (a allocator) Held() (map[string]face.Allocation, error) {
	ctx, cancel := context.WithTimeout(context.Background(), domainPatience)
	defer cancel()
	answers, err := nodeclient.Allocations(ctx, a.Domain, a.owner.Waveform, a.owner.ID)
	held := map[string]face.Allocation{}
	for id, answer := range answers {
		held[id] = allocationOf(answer)
	}
	return held, err
}

func allocationOf(answer nodeapi.AllocationAnswer) face.Allocation {
	return face.Allocation{Device: answer.Reference, Properties: answer.Properties}
}

func (a allocator) Release(id string) error {
	ctx, cancel := context.WithTimeout(context.Background(), domainPatience)
	defer cancel()
	return nodeclient.Deallocate(ctx, a.Domain, a.ref(id))
}
