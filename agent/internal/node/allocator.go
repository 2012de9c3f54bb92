package node

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	// allocationTimeout is how long one request may take, which must be less than a call to a component that is making it.
	allocationTimeout = 20 * time.Second
	allocationPoll    = 50 * time.Millisecond
)

// allocator is the face.Allocator of an instance. The domain keeps the records, and the device's node makes the calls.
type allocator struct{ *instance }

func (a allocator) ref(id string) nodeapi.AllocationRef {
	r := a.record()
	return nodeapi.AllocationRef{Waveform: r.Waveform, Instance: r.ID, ID: id}
}

// Allocate tries one device after another, as the domain cannot tell which will refuse.
func (a allocator) Allocate(wants []api.Want, devices []string) (string, nodeapi.AllocationAnswer, error) {
	ctx, cancel := context.WithTimeout(a.node.corba.Context(), allocationTimeout)
	defer cancel()
	request := nodeapi.AllocationRequest{Restarts: a.record().Status.Restarts, Wants: wants, References: devices}
	var refusals []string
	for {
		request.AllocationRef = a.ref(rand.Text())
		answer, err := a.await(ctx, request)
		switch {
		case api.HasCode(err, api.CodeNoFit):
			// The component is told no reason, so the log has it.
			a.node.logAbout(a.record(), "an allocation that a component asked for is not met", "reason", strings.Join(append(refusals, err.Error()), "; "))
			return "", answer, nil
		case err == nil && answer.Refusal == "":
			return request.ID, answer, nil
		}
		_ = a.Release(request.ID) // Otherwise it is released when the component ends.
		if err != nil {
			return "", answer, err
		}
		request.Except, refusals = append(request.Except, answer.Radio), append(refusals, answer.Refusal)
	}
}

// await repeats a request until the device has answered.
func (a allocator) await(ctx context.Context, request nodeapi.AllocationRequest) (nodeapi.AllocationAnswer, error) {
	for {
		answer, err := nodeclient.Allocate(ctx, a.node.Domain, request)
		if err != nil || !answer.Pending || answer.Refusal != "" {
			return answer, err
		}
		wait.For(ctx, allocationPoll)
	}
}

func (a allocator) Held() (map[string]nodeapi.AllocationAnswer, error) {
	ctx, cancel := context.WithTimeout(context.Background(), domainPatience)
	defer cancel()
	r := a.record()
	return nodeclient.Allocations(ctx, a.node.Domain, r.Waveform, r.ID)
}

func (a allocator) Release(id string) error {
	ctx, cancel := context.WithTimeout(context.Background(), domainPatience)
	defer cancel()
	return nodeclient.Deallocate(ctx, a.node.Domain, a.ref(id))
}
