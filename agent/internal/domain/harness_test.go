package domain

import (
	"context"
	"crypto/rand"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// world is a domain on a fake clock, with nodes that run nothing and report what
// a real one would. It shows the orderings that real agents reach only by luck.
type world struct {
	*testing.T
	d     *Domain
	tasks sync.WaitGroup

	mu    sync.Mutex
	nodes map[string]*fakeNode
}

type fakeNode struct {
	load nodeapi.Load
	// silent makes the node stop reporting.
	silent bool
	// hung keeps its REDHAWK components from applying their orders.
	hung bool
	// cores is the load of each component that it runs, and memoryMB its memory.
	cores    *float64
	memoryMB int64
	// events are repeated in every report.
	events []api.Event
	// latency is what it measures of every filer, and finished holds the jobs that have.
	latency  *float64
	finished map[string]bool
}

// Commands that a fake node knows. Any other runs.
const (
	crashes      = "crashes"
	neverSettles = "never settles"
)

func inWorld(t *testing.T, cores map[string]float64, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		records, files := emptyStore(t)
		d := open(t, records, files)
		w := &world{T: t, d: d, nodes: map[string]*fakeNode{}}
		t.Cleanup(func() {
			w.tasks.Wait()
			require.NoError(t, d.Close())
		})
		w.tasks.Go(func() { assert.NoError(t, d.Run(t.Context())) })
		w.tasks.Go(w.keepComparingWithTheStore)
		for name, count := range cores {
			w.join(name, count)
			w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: name}}))
		}
		test(w)
	})
}

// keepComparingWithTheStore catches a record that was changed in place and not put.
func (w *world) keepComparingWithTheStore() {
	for wait.For(w.Context(), 700*time.Millisecond) {
		w.d.lock()
		if w.d.writing == nil && !w.d.core.Dirty() {
			stored := w.reloaded()
			assert.Equal(w, string(state.Encode(w.d.core.State.Waveforms.Rows)), string(state.Encode(stored.State.Waveforms.Rows)))
			for name, waveform := range stored.State.Waveforms.Rows {
				if r := waveform.Rollout; r != nil {
					assert.Equal(w, w.d.core.State.Waveforms.Rows[name].Rollout.Phase, r.Phase)
				}
				for id, in := range waveform.Instances {
					assert.Equal(w, w.d.core.State.Waveforms.Rows[name].Instances[id].Status, in.Status)
				}
			}
		}
		w.d.unlock()
	}
}

// reloaded returns a second core, with the records as they are stored.
func (w *world) reloaded() *core.Core {
	stored, err := core.New(core.Options{}, w.d.config.Records)
	assert.NoError(w, err)
	return stored
}

// wakeAll is for a test that has changed records behind the core's back. The lock must be held.
func (w *world) wakeAll() {
	for _, p := range w.d.polls {
		p.wake()
	}
}

func (w *world) joinRequest(name string, cores float64) nodeapi.JoinRequest {
	identity, err := pki.NewIdentity()
	require.NoError(w, err)
	csr, err := identity.Request()
	require.NoError(w, err)
	return nodeapi.JoinRequest{Name: name, CSR: csr, Facts: model.Facts{
		Protocol: model.Protocol,
		Hardware: api.Hardware{CPUCores: cores, MemoryMB: 1000, OSName: "Linux", ProcessorName: "x86_64"},
		Address:  name + ":7421", Machine: name, Ports: model.PortRange{First: 100, Last: 101},
	}}
}

func (w *world) join(name string, cores float64) {
	request := w.joinRequest(name, cores)
	_, err := w.d.Join(w.Context(), request)
	require.NoError(w, err)
	w.set(name, fakeNode{})
	w.tasks.Go(func() {
		var last nodeapi.Assignments
		for w.Context().Err() == nil {
			heartbeat, cancel := context.WithTimeout(w.Context(), time.Second)
			work, err := w.d.Assignments(heartbeat, name, last.Cursor)
			cancel()
			if err != nil {
				return // it has been forgotten
			}
			w.checkNotified(name, last, work)
			last = work
			w.mu.Lock()
			n := *w.nodes[name]
			w.mu.Unlock()
			if !n.silent {
				if err := w.report(name, n.report(request.Facts, work)); err != nil {
					w.Error(err)
				}
			}
		}
	})
}

// checkNotified catches orders that have changed, and would wait for a long poll to run out.
func (w *world) checkNotified(node string, last, work nodeapi.Assignments) {
	orders := func(work nodeapi.Assignments) string {
		byID := map[string]model.Assignment{}
		for _, a := range work.Instances {
			a.Seen = ""
			byID[a.ID] = a
		}
		return string(state.Encode([]any{byID, work.Holders, work.Filers, work.Slots, slices.Sorted(slices.Values(work.Tombstones))}))
	}
	w.d.lock()
	defer w.d.unlock()
	if last.Cursor == w.d.cursor(node) && !w.d.poll(node).inBacklog {
		assert.JSONEq(w, orders(last), orders(work), "%s was not notified", node)
	}
}

func (w *world) report(node string, report nodeapi.Report) error {
	_, err := w.d.Report(node, report)
	return err
}

func (n fakeNode) report(facts model.Facts, work nodeapi.Assignments) nodeapi.Report {
	report := nodeapi.Report{Facts: &facts, Load: n.load, Events: n.events}
	if report.Load.Gauges == nil {
		report.Load.Gauges = map[string]float64{api.CPUIdle: 100}
	}
	for _, f := range work.Filers {
		report.Samples = append(report.Samples, nodeapi.LatencySample{Filer: f.Name, Sequence: uint64(time.Now().Unix()), Milliseconds: n.latency})
	}
	for _, id := range work.Tombstones {
		report.Ended = append(report.Ended, nodeapi.Ended{ID: id})
	}
	for _, a := range work.Instances {
		instance := nodeapi.InstanceReport{ID: a.ID, Waveform: a.Waveform, Component: a.Component}
		switch {
		case a.Goal == model.GoalFetch:
			instance.State = api.StateFetched
		case a.Goal == model.GoalStage:
			instance.State = api.StateStaged
		case n.finished[a.Waveform+"."+a.Component]:
			instance.State = api.StateFinished
		case a.Suspension != nil && !a.Suspension.Lifted:
			instance.State, instance.Released = api.StateSuspended, len(a.Suspension.Licenses) > 0
		case a.SpeaksCORBA():
			instance.State, instance.IOR = api.StateRunning, "IOR:"+a.ID
			if a.Control != nil && !n.hung {
				instance.Applied, instance.Started = a.Control.Version, a.Control.Started
			}
		case a.Command[0] == crashes:
			instance.State, instance.Cause = api.StateFailed, "crashed"
		case a.Command[0] == neverSettles:
			instance.State = api.StateSettling
		default:
			instance.State, instance.Cores, instance.MemoryMB = api.StateRunning, n.cores, n.memoryMB
		}
		report.Instances = append(report.Instances, instance)
	}
	return report
}

// set changes how a node behaves, and lets it report.
func (w *world) set(name string, n fakeNode) {
	w.mu.Lock()
	w.nodes[name] = &n
	w.mu.Unlock()
	time.Sleep(2 * time.Second)
}

// sized is a waveform with one component, c.
func sized(name string, cores float64, nodes ...string) api.Spec {
	return running("run", name, cores, nodes...)
}

func running(command, name string, cores float64, nodes ...string) api.Spec {
	c := api.Component{Command: []string{command}, Needs: api.Needs{CPUCores: &cores}}
	return api.Spec{Waveform: &api.WaveformSpec{Name: name, Nodes: nodes, Components: map[string]api.Component{"c": c}}}
}

func reserving(name string, cores float64) api.Spec {
	return api.Spec{Reservation: &api.ReservationSpec{Name: name, CPUCores: cores}}
}

// within puts the component of a sized waveform into a reservation.
func within(reservation string, spec api.Spec) api.Spec {
	c := spec.Waveform.Components["c"]
	c.Collocation = new("g")
	spec.Waveform.Components["c"], spec.Waveform.Collocations = c, map[string]api.Collocation{"g": {Reservation: &reservation}}
	return spec
}

// proposal creates spec, or updates what has its name.
func (w *world) proposal(spec api.Spec) api.Proposal {
	var p api.Proposal
	switch {
	case spec.Node != nil:
		p = w.destruction(api.KindNode, spec.Node.Name)
	case spec.Reservation != nil:
		p = w.destruction(api.KindReservation, spec.Reservation.Name)
	case spec.Filer != nil:
		p = w.destruction(api.KindFiler, spec.Filer.Name)
	case spec.License != nil:
		p = w.destruction(api.KindLicense, spec.License.Name)
	default:
		p = w.destruction(api.KindWaveform, spec.Waveform.Name)
	}
	p.Spec = spec
	return p
}

func (w *world) destruction(kind api.Kind, name string) api.Proposal {
	w.d.lock()
	defer w.d.unlock()
	return api.Proposal{Kind: kind, Name: name, Prior: w.d.core.State.Ref(kind, name)}
}

func (w *world) preview(run string, p api.Proposal) (api.Preview, error) {
	return w.d.Preview(w.Context(), api.PreviewRequest{Proposal: p, Run: run, Applying: new(false)})
}

func (w *world) plan(run string, p api.Proposal) api.Change {
	w.Helper()
	preview, err := w.preview(run, p)
	require.NoError(w, err)
	return api.Change{Proposal: p, Placement: preview.Placement, Holdings: preview.Holdings, Revisions: preview.Revisions, Timeout: time.Minute}
}

// begin submits a change, and returns a function that waits for its end.
func (w *world) begin(change api.Change) func() api.Operation {
	w.Helper()
	key := rand.Text()
	operation, err := w.d.Submit(w.Context(), key, change)
	require.NoError(w, err)
	return func() api.Operation {
		for range 1000 {
			operation, err = w.d.Operation(w.Context(), key)
			if operation.Done {
				break
			}
		}
		require.True(w, operation.Done, operation.Waiting)
		return operation
	}
}

func (w *world) apply(p api.Proposal) api.Change {
	w.Helper()
	change := w.plan(rand.Text(), p)
	require.Nil(w, w.begin(change)().Failure)
	return change
}

func (w *world) refused(change api.Change) *api.Error {
	w.Helper()
	_, err := w.d.Submit(w.Context(), rand.Text(), change)
	var refusal *api.Error
	require.ErrorAs(w, err, &refusal)
	return refusal
}

func (w *world) subscribed() map[string]float64 {
	cores := map[string]float64{}
	for _, n := range w.d.Status(w.Context()).Nodes {
		cores[n.Name] = n.Utilization.Subscribed
	}
	return cores
}

func (w *world) assignments(node string) nodeapi.Assignments {
	work, err := w.d.Assignments(w.Context(), node, "")
	require.NoError(w, err)
	return work
}

func emptyStore(t *testing.T) (*store.Store, filestore.Store) {
	files, err := filestore.Open(t.TempDir())
	require.NoError(t, err)
	records, err := store.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	return records, files
}

func open(t *testing.T, records store.Records, files filestore.Store) *Domain {
	d, err := Open(Config{Records: records, Files: files, Publish: func(Credentials) {}, DownAfter: DefaultDownAfter, Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	return d
}
