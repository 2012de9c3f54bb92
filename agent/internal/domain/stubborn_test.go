package domain

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// stubbornNode differs from a fakeNode as a real one does after a restore: it keeps what is not
// listed, sends recovery info only for that, and takes its time to stop. It has one VF.
type stubbornNode struct {
	mu                  sync.Mutex
	instances, unlisted map[string]model.Assignment
	endsAt              map[string]time.Time
}

const stubbornStop = 15 * time.Second

func (w *world) joinStubborn(name string) *stubbornNode {
	n, request := &stubbornNode{instances: map[string]model.Assignment{}, endsAt: map[string]time.Time{}}, w.joinRequest(name, 4)
	_, err := w.d.Join(w.Context(), request)
	require.NoError(w, err)
	w.tasks.Go(func() {
		for work, err := (nodeapi.Assignments{}), error(nil); err == nil && w.Context().Err() == nil; n.obey(work) {
			work, err = w.d.Assignments(w.Context(), name, work.Cursor)
		}
	})
	w.tasks.Go(func() {
		for wait.For(w.Context(), gpp.SamplePeriod) {
			assert.NoError(w, w.report(name, n.report(request.Facts)))
		}
	})
	w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: name, ResourceProviders: map[string]api.ResourceProvider{
		"card": {Inventories: map[string]api.Inventory{"VF": {Total: 1}}},
	}}}))
	return n
}

func (n *stubbornNode) obey(work nodeapi.Assignments) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, id := range work.Tombstones {
		n.endsAt[id] = cmp.Or(n.endsAt[id], time.Now().Add(stubbornStop))
	}
	n.unlisted = maps.Clone(n.instances)
	for _, a := range work.Instances {
		delete(n.unlisted, a.ID)
		n.instances[a.ID] = a
	}
}

func (n *stubbornNode) report(facts model.Facts) nodeapi.Report {
	n.mu.Lock()
	defer n.mu.Unlock()
	var work nodeapi.Assignments
	for id, at := range n.endsAt {
		if !time.Now().Before(at) {
			delete(n.instances, id)
			work.Tombstones = append(work.Tombstones, id)
		}
	}
	work.Instances = slices.Collect(maps.Values(n.instances))
	report := fakeNode{cores: new(1.0)}.report(facts, work)
	for i, in := range report.Instances {
		report.Instances[i].Recovery = n.unlisted[in.ID].Recovery
	}
	return report
}

// running returns the command of each instance that has been launched.
func (n *stubbornNode) running() (commands []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, a := range n.instances {
		if a.Goal == model.GoalRun {
			commands = append(commands, a.Command...)
		}
	}
	return commands
}
