//go:build !race

package server

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

// These tests try each limit's worst product with another. They bound bytes and not
// seconds, and count the client's allocations too. None may run in parallel. The race
// detector allocates more and would take minutes, so make unit runs them without it.

const (
	mib = 1 << 20
	// A copy of 1 MiB for each of 1,000 replicas is far beyond all of these.
	previewAllocation = 250 * mib
	applyAllocation   = 600 * mib
	storedBytes       = 16 * mib
	assignmentBytes   = 8 * mib
)

func allocatedBy(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func numbered(format string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

func mapOf[V any](names []string, value V) map[string]V {
	m := map[string]V{}
	for _, name := range names {
		m[name] = value
	}
	return m
}

var longValue = strings.Repeat("s", 65_000)

func largeEnv(count int) map[string]string { return mapOf(numbered("V%d", count), longValue) }

func replicated(c api.Component) api.WaveformSpec {
	c.Replicas = new(int64(api.MaxComponents))
	if c.Command == nil {
		c.Command = []string{"run"}
	}
	return api.WaveformSpec{Components: map[string]api.Component{"c": c}}
}

func ofComponents(count int, component func(i int) api.Component) api.WaveformSpec {
	spec := api.WaveformSpec{Components: map[string]api.Component{}}
	for i, name := range numbered("c%d", count) {
		c := component(i)
		c.Command = []string{"run"}
		spec.Components[name] = c
	}
	return spec
}

func with(spec api.WaveformSpec, change func(*api.WaveformSpec)) api.WaveformSpec {
	change(&spec)
	return spec
}

func withProperty(spec api.WaveformSpec, names ...string) api.WaveformSpec {
	spec.Properties = map[string]map[string]json.RawMessage{"c": mapOf(names, json.RawMessage(`"`+longValue+`"`))}
	return spec
}

// product is a waveform, and the one node that it is for.
type product struct {
	node     api.NodeSpec
	mounts   []string
	waveform api.WaveformSpec
	unknown  api.Paths
	// Where a node has many providers, each request for one is tried on a copy of its usage.
	// Those copies are garbage at once, but they count as allocated.
	copiesProviders bool
	// refusal is a part of the message, if the preview is to fail.
	refusal string
}

func products() map[string]product {
	labels, mounts := mapOf(numbered("label%d", api.MaxEntries), strings.Repeat("v", 255)), numbered("/"+strings.Repeat("m", 4000)+"%03d", api.MaxEntries)
	plain := func(int) api.Component { return api.Component{} }
	devices := func(count int) api.ResourceProviders {
		return api.ResourceProviders{"card": {Inventories: map[string]api.Inventory{"VF": {Total: int64(count), AllocationRatio: new(1000.0), Devices: numbered("/%d", count)}}}}
	}
	asks := func(resources map[string]int64) api.Component {
		return api.Component{Needs: api.Needs{ResourceRequest: api.ResourceRequest{Resources: resources}}}
	}
	classes := numbered("CLASS%d", api.MaxClasses)
	providers := func(classCount int, total int64) api.ResourceProviders {
		return mapOf(numbered("card%d", api.MaxProviders), api.ResourceProvider{Inventories: mapOf(classes[:classCount], api.Inventory{Total: total})})
	}
	connected := func(listeners, dialers int64, connections int, port string) api.WaveformSpec {
		spec := ofComponents(2, func(i int) api.Component {
			return api.Component{Needs: api.Needs{Replicas: &[]int64{listeners, dialers}[i]}}
		})
		spec.Connections = mapOf(numbered("link%d", connections), api.Connection{From: "c1." + port, To: "c0." + port})
		return spec
	}
	var manyUnknown api.Paths
	for _, name := range numbered("V%d", 50_000) {
		manyUnknown = append(manyUnknown, api.Path{"components", "c", "env", name})
	}
	return map[string]product{
		"replicas alone":        {waveform: replicated(api.Component{})},
		"replicas x env":        {waveform: replicated(api.Component{Env: largeEnv(30)})},
		"replicas x variables":  {waveform: replicated(api.Component{Env: mapOf(numbered("V%d", 50_000), "")})},
		"replicas x too much":   {waveform: replicated(api.Component{Env: largeEnv(61)}), refusal: "limit on n is 2097152 bytes"},
		"replicas x command":    {waveform: replicated(api.Component{Command: slices.Repeat([]string{longValue}, 30)})},
		"replicas x arguments":  {waveform: replicated(api.Component{Command: slices.Repeat([]string{"$(RH_NODE)"}, 100_000)})},
		"replicas x properties": {waveform: withProperty(replicated(api.Component{}), numbered("p%d", 30)...)},
		"replicas x node's env": {node: api.NodeSpec{Env: largeEnv(30)}, waveform: replicated(api.Component{Env: map[string]string{"V0": "own"}})},
		"components x node's variables": {
			node: api.NodeSpec{Env: mapOf(numbered("V%d", 50_000), "")}, waveform: ofComponents(api.MaxComponents, plain),
		},
		"references x property": {
			waveform: withProperty(replicated(api.Component{Command: []string{"run", strings.Repeat("$(RH_PROP_P)", 5000)}}), "p"),
			refusal:  "argument 1 of c is 325000000 bytes long",
		},
		"arguments x property": {
			waveform: withProperty(replicated(api.Component{Command: slices.Repeat([]string{"$(RH_PROP_P)"}, 100_000)}), "p"), refusal: "limit on n",
		},
		"missing references x variables": {
			waveform: replicated(api.Component{Command: slices.Repeat([]string{"$(RH_NO)"}, 100_000), Env: mapOf(numbered("RH_%d", 100_000), "")}), refusal: "has no variable RH_NO",
		},
		"replicas x working_dir": {waveform: replicated(api.Component{WorkingDir: new("/" + longValue)}), refusal: "limit is 4095"},
		"replicas x mounts":      {mounts: mounts, waveform: replicated(api.Component{Needs: api.Needs{RequiresMounts: mounts}})},
		"components x labels": {
			node: api.NodeSpec{Labels: labels},
			waveform: with(ofComponents(api.MaxComponents, func(int) api.Component {
				return api.Component{Needs: api.Needs{NodeLabels: map[string]string{"label0": labels["label0"]}}}
			}), func(s *api.WaveformSpec) { s.NodeLabels = labels }),
		},
		"components x too many labels": {
			waveform: with(ofComponents(api.MaxComponents, plain), func(s *api.WaveformSpec) { s.NodeLabels = mapOf(numbered("l%d", 100_000), "") }), refusal: "limit is 256",
		},
		"replicas x nodes": {
			waveform: with(replicated(api.Component{}), func(s *api.WaveformSpec) { s.Nodes = append(numbered("absent%d", api.MaxCandidateNodes-1), "n") }),
		},
		"replicas x not_with": {waveform: replicated(api.Component{Needs: api.Needs{NotWith: numbered("other%d/c", api.MaxComponents)}})},
		"collocated replicas x not_with": {
			waveform: with(replicated(api.Component{Needs: api.Needs{Collocation: new("all"), NotWith: numbered("other%d/c", api.MaxComponents)}}),
				func(s *api.WaveformSpec) { s.Collocations = map[string]api.Collocation{"all": {}} }),
		},
		"components x not_with": {waveform: ofComponents(api.MaxComponents, func(i int) api.Component {
			return api.Component{Needs: api.Needs{NotWith: numbered(fmt.Sprint("w", i, "/c%d"), 100)}}
		})},
		"collocated components x not_with": {waveform: with(ofComponents(api.MaxComponents, func(i int) api.Component {
			return api.Component{Needs: api.Needs{Collocation: new("all"), NotWith: numbered(fmt.Sprint("w", i, "/c%d"), 100)}}
		}), func(s *api.WaveformSpec) { s.Collocations = map[string]api.Collocation{"all": {}} })},
		"replicas x connections":         {waveform: connected(1, 999, 20, strings.Repeat("p", 63))},
		"listeners x connections":        {waveform: connected(999, 1, 20, strings.Repeat("p", 63))},
		"idle listeners x connections":   {waveform: connected(1000, 0, api.MaxConnections, "p"), refusal: "limit is 20000"},
		"idle dialers x connections":     {waveform: connected(0, 1000, api.MaxConnections, "p")},
		"connections said to be unknown": {waveform: connected(500, 500, api.MaxConnections, "p"), unknown: api.Paths{{"connections"}}, refusal: "limit is 20000"},
		"ports said to be unknown":       {waveform: connected(1, 999, 1, strings.Repeat("p", mib)), unknown: api.Paths{{"connections"}}, refusal: "limit is 255"},
		"replicas x unknown values":      {waveform: replicated(api.Component{Env: mapOf(numbered("V%d", 50_000), "")}), unknown: manyUnknown},
		"replicas x devices":             {node: api.NodeSpec{ResourceProviders: devices(10_000)}, waveform: replicated(asks(map[string]int64{"VF": 10_000})), refusal: "limit of 4 MiB"},
		"replicas x a shared device":     {node: api.NodeSpec{ResourceProviders: devices(1)}, waveform: replicated(asks(map[string]int64{"VF": 1}))},
		"replicas x classes":             {waveform: replicated(asks(mapOf(classes, int64(1)))), refusal: "limit is 5000"},
		"replicas x classes x providers": {
			copiesProviders: true, node: api.NodeSpec{ResourceProviders: providers(5, 1000)},
			waveform: replicated(asks(mapOf(classes[:5], int64(1)))),
		},
		"replicas x too few providers": {node: api.NodeSpec{ResourceProviders: providers(1, 1)}, waveform: replicated(asks(mapOf(classes[:1], int64(1)))), refusal: "CLASS0"},
		"components x providers": {
			copiesProviders: true, node: api.NodeSpec{ResourceProviders: providers(1, 1000)},
			waveform: ofComponents(api.MaxComponents, func(i int) api.Component { return asks(mapOf(classes[:1], int64(i/2+1))) }),
		},
		"components x too few providers": {
			copiesProviders: true, node: api.NodeSpec{ResourceProviders: providers(1, 1000)},
			waveform: ofComponents(api.MaxComponents, func(i int) api.Component { return asks(mapOf(classes[:1], int64(i/2+400))) }), refusal: "CLASS0",
		},
		"replicas x spans": {
			copiesProviders: true, node: api.NodeSpec{ResourceProviders: providers(1, 1000)},
			waveform: replicated(api.Component{Needs: api.Needs{ResourceRequest: api.ResourceRequest{Resources: mapOf(classes[:1], int64(512)), ResourceSpan: classes[:1]}}}), refusal: "search budget",
		},
		"replicas x filers": {waveform: replicated(api.Component{Needs: api.Needs{Job: api.Job{Filers: numbered("f%d", api.MaxEntries)}}}), refusal: "limit is 20000"},
		"replicas x a slot's command": {
			node: api.NodeSpec{Env: largeEnv(15), ResourceProviders: api.ResourceProviders{"slot": {Accelerators: map[string]api.Accelerator{
				"fft": {Command: slices.Repeat([]string{longValue}, 15), Inventories: map[string]api.Inventory{"FFT": {Total: 1000}}},
			}}}},
			waveform: replicated(asks(map[string]int64{"FFT": 1})),
		},
	}
}

// fleet is a domain with one node, which runs nothing and reports what a real one would.
type fleet struct {
	served
	node  *client.Client
	facts model.Facts
}

func newFleet(t *testing.T, spec api.NodeSpec, mounts []string) fleet {
	f := fleet{served: serve(t), facts: facts}
	f.node = f.served.node("n")
	f.facts.Machine, f.facts.Points, f.facts.Ports = "n", mounts, model.PortRange{First: 1, Last: 65535}
	_, err := f.domain.Report("n", nodeapi.Report{Facts: &f.facts})
	require.NoError(t, err)
	spec.Name, spec.CPUCores, spec.Thresholds = "n", new(1000.0), &api.Thresholds{Ignore: new(true)}
	_, err = f.domain.Submit(t.Context(), rand.Text(), api.Change{Proposal: api.Proposal{Kind: api.KindNode, Name: "n", Spec: api.Spec{Node: &spec}}})
	require.NoError(t, err)
	return f
}

func proposalOf(name string, spec api.WaveformSpec) api.Proposal {
	spec.Name = name
	return api.Proposal{Kind: api.KindWaveform, Name: name, Spec: api.Spec{Waveform: &spec}}
}

func (f fleet) preview(p api.Proposal, unknown api.Paths) (api.Preview, error) {
	return f.as(token.Planner).Preview(f.t.Context(), api.PreviewRequest{Proposal: p, Run: rand.Text(), Applying: new(false), Unknown: unknown})
}

// apply returns the node's last assignments.
func (f fleet) apply(p api.Proposal, planned api.Preview) (work nodeapi.Assignments) {
	key, change := rand.Text(), api.Change{Proposal: p, Placement: planned.Placement, Holdings: planned.Holdings, Revisions: planned.Revisions, Timeout: time.Hour}
	_, err := f.domain.Submit(f.t.Context(), key, change)
	require.NoError(f.t, err)
	for range 2 { // to fetch, and to run
		work, err = nodeclient.Assignments(f.t.Context(), f.node, "")
		require.NoError(f.t, err)
		var report nodeapi.Report
		for _, a := range work.Instances {
			state := map[model.Goal]api.State{model.GoalFetch: api.StateFetched, model.GoalRun: api.StateRunning}[a.Goal]
			report.Instances = append(report.Instances, nodeapi.InstanceReport{ID: a.ID, Waveform: a.Waveform, InstanceStatus: api.InstanceStatus{State: state}})
		}
		_, err = nodeclient.Report(f.t.Context(), f.node, report)
		require.NoError(f.t, err)
	}
	operation, err := f.domain.Operation(f.t.Context(), key)
	require.NoError(f.t, err)
	require.True(f.t, operation.Done, operation.Waiting)
	require.Nil(f.t, operation.Failure)
	return work
}

// stored is the size of all records, which a backup has too.
func (f fleet) stored() (total int) {
	require.NoError(f.t, f.records.Snapshot(func(_, key string, value []byte) error {
		total += len(key) + len(value)
		return nil
	}))
	return total
}

func encodedSize(t *testing.T, value any) int {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return len(encoded)
}

func TestTheCostOfAWaveformFollowsItsRequest(t *testing.T) {
	for name, c := range api.Sorted(products()) {
		t.Run(name, func(t *testing.T) {
			f, p := newFleet(t, c.node, c.mounts), proposalOf("w", c.waveform)
			var planned api.Preview
			var err error
			allocated := allocatedBy(func() { planned, err = f.preview(p, c.unknown) })
			t.Logf("a request of %d KiB: the preview allocated %d MiB", encodedSize(t, p)>>10, allocated/mib)
			slack := 0
			if c.copiesProviders {
				slack = 400 * mib
			}
			assert.Less(t, allocated, previewAllocation+slack)
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				assert.NotContains(t, err.Error(), longValue[:10], "a value may be a secret")
				return
			}
			require.NoError(t, err)
			if c.unknown != nil {
				return
			}
			var work nodeapi.Assignments
			allocated = allocatedBy(func() { work = f.apply(p, planned) })
			t.Logf("the apply allocated %d MiB, stored %d KiB and assigned %d KiB", allocated/mib, f.stored()>>10, encodedSize(t, work)>>10)
			assert.Less(t, allocated, applyAllocation+slack)
			assert.Less(t, f.stored(), storedBytes)
			assert.Less(t, encodedSize(t, work), assignmentBytes)

			applied, err := f.domain.Read(t.Context(), p.Kind, p.Name)
			require.NoError(t, err)
			p.Prior = applied.Ref
			var again api.Preview
			allocated = allocatedBy(func() {
				again, err = f.preview(p, nil)
				f.domain.Status(t.Context())
			})
			t.Logf("the next preview and the status allocated %d MiB", allocated/mib)
			require.NoError(t, err)
			assert.Less(t, allocated, previewAllocation+slack)
			assert.Equal(t, planned.Computed, again.Computed)
		})
	}
}

func TestTheCostOfANodesEnvIsPaidOnceForAllItsWaveforms(t *testing.T) {
	f := newFleet(t, api.NodeSpec{Env: largeEnv(16)}, nil)
	var work nodeapi.Assignments
	for _, name := range numbered("w%d", 10) {
		p := proposalOf(name, ofComponents(1, func(int) api.Component { return api.Component{} }))
		planned, err := f.preview(p, nil)
		require.NoError(t, err)
		work = f.apply(p, planned)
	}
	assert.Less(t, f.stored(), 3*mib, "one copy is in the node's own record")
	assert.Less(t, encodedSize(t, work), 2*mib)
}

func TestTheCostOfAQuestionFollowsItsRequest(t *testing.T) {
	f := newFleet(t, api.NodeSpec{}, nil)
	ask := func(count int, spec api.WaveformSpec) (err error) {
		var q api.Question
		for _, spec.Name = range numbered("w%d", count) {
			q.Waveforms = append(q.Waveforms, spec)
		}
		assert.Less(t, allocatedBy(func() { _, err = f.as(token.Planner).WhatIf(t.Context(), q) }), previewAllocation)
		return err
	}
	require.ErrorContains(t, ask(1000, replicated(api.Component{})), "limit is 5000")
	require.ErrorContains(t, ask(20_000, replicated(api.Component{})), "limit is 1000")
	naming := func(count int) api.WaveformSpec {
		return with(ofComponents(1, func(int) api.Component { return api.Component{} }), func(s *api.WaveformSpec) { s.Nodes = numbered("absent%d", count) })
	}
	require.ErrorContains(t, ask(25, naming(api.MaxCandidateNodes)), "limit is 20000")
	require.NoError(t, ask(1000, naming(20)))
	require.NoError(t, ask(5, replicated(api.Component{Env: largeEnv(10)})))
	require.NoError(t, ask(1000, ofComponents(5, func(int) api.Component { return api.Component{} })))
}

func TestTheCostOfDecodingFollowsTheRequest(t *testing.T) {
	s := serve(t)
	for body, want := range map[string]int{
		`{"waveforms":[` + strings.Repeat("{},", mib) + `{}]}`:                                                     http.StatusRequestEntityTooLarge,
		`{"waveforms":[{"components":{"c":{"cpu_cores":1e999999}}}]}`:                                              http.StatusBadRequest,
		`{"waveforms":[{"components":{"c":{"replicas":1` + strings.Repeat("0", mib) + `}}}]}`:                      http.StatusBadRequest,
		`{"waveforms":[{"name":"w","components":{"c":{"command":["run"]}},"properties":{"c":{"p":1e999999999}}}]}`: http.StatusOK,
	} {
		assert.Less(t, allocatedBy(func() {
			status, err := s.request(http.MethodPost, "/v1/questions", s.token(token.Planner).Text(), strings.NewReader(body))
			require.NoError(t, err)
			assert.Equal(t, want, status, "%.80s", body)
		}), 40*mib)
	}
}

func TestTheCostOfAnAnswerInFullIsThatOfOneAssignment(t *testing.T) {
	work := nodeapi.Assignments{Instances: slices.Repeat([]model.Assignment{{BaseEnv: []map[string]string{largeEnv(1)}}}, 1000)}
	assert.Less(t, allocatedBy(func() { writeInFull(io.Discard, work) }), 30*mib, "the answer has 62 MiB")
}

func TestTheCostOfAWaveformOnManyNodesFollowsItsRequest(t *testing.T) {
	f, env := newFleet(t, api.NodeSpec{}, nil), largeEnv(2)
	labels := mapOf(numbered("label%d", api.MaxEntries), "v")
	for _, name := range numbered("n%d", 200) {
		f.join(name)
		spec := api.NodeSpec{Name: name, Env: env, Labels: labels, Thresholds: &api.Thresholds{Ignore: new(true)}}
		_, err := f.domain.Submit(t.Context(), rand.Text(), api.Change{Proposal: api.Proposal{Kind: api.KindNode, Name: name, Spec: api.Spec{Node: &spec}}})
		require.NoError(t, err)
	}
	for _, name := range numbered("unadmitted%d", 50) {
		f.join(name)
	}
	words := numbered(strings.Repeat("w", 250)+"%d", api.MaxEntries)
	for name, c := range api.Sorted(map[string]product{
		"nodes x env": {waveform: replicated(api.Component{Env: mapOf(numbered("W%d", 25), longValue)})},
		"nodes x labels": {waveform: with(ofComponents(api.MaxComponents, func(i int) api.Component {
			return api.Component{Needs: api.Needs{NodeLabels: map[string]string{"label0": "v"}, Role: &api.Role{Per: new(fmt.Sprint("label", i%api.MaxEntries))}}}
		}), func(s *api.WaveformSpec) { s.NodeLabels = labels })},
		"nodes x not_with": {
			waveform: replicated(api.Component{Needs: api.Needs{NotWith: append(numbered("other%d/c", api.MaxComponents-1), "c")}}), refusal: "a node without w/c",
		},
		"nodes x processors":      {waveform: replicated(api.Component{Needs: api.Needs{Processors: words}}), refusal: "needs processor"},
		"nodes x device_requires": {waveform: replicated(api.Component{Needs: api.Needs{DeviceRequires: mapOf(words, words[0])}}), refusal: "deployer_requires"},
		"unadmitted nodes x components": {refusal: "deployer_requires", waveform: ofComponents(api.MaxComponents, func(i int) api.Component {
			return api.Component{Needs: api.Needs{DeviceRequires: map[string]string{"id": fmt.Sprint(i)}}}
		})},
		"nodes x absent nodes": {
			waveform: with(replicated(api.Component{}), func(s *api.WaveformSpec) { s.Nodes = numbered("absent%d", api.MaxCandidateNodes) }), refusal: "has not joined",
		},
	}) {
		t.Run(name, func(t *testing.T) {
			c.waveform.Strategy = new(api.StrategySpread)
			var err error
			allocated := allocatedBy(func() { _, err = f.preview(proposalOf("w", c.waveform), nil) })
			t.Logf("the preview allocated %d MiB", allocated/mib)
			assert.Less(t, allocated, previewAllocation)
			if c.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.refusal)
				assert.Less(t, len(err.Error()), mib)
			}
		})
	}
}
