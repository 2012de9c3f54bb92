package node

import (
	"context"
	"reflect"
	"time"

	"terraform-provider-rh/agent/internal/latency"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// filerProbe measures one filer, in a goroutine of its own so that a hung mount blocks nothing
// else. The node's lock guards all but changed.
type filerProbe struct {
	// wanted is nil while the domain does not ask. The filerProbe is kept, as its goroutine may be stuck.
	wanted  *nodeapi.Measurement
	changed chan struct{}
	sample  *nodeapi.LatencySample
}

// measureFilers is called with the lock held.
func (n *Node) measureFilers(ctx context.Context, wanted []nodeapi.Measurement) {
	byName := map[string]*nodeapi.Measurement{}
	for i, m := range wanted {
		byName[m.Name] = &wanted[i]
		if n.filerProbes[m.Name] == nil {
			probe := &filerProbe{changed: make(chan struct{}, 1)}
			n.filerProbes[m.Name] = probe
			n.running.Go(func() { n.keepSampling(ctx, probe) })
		}
	}
	for name, probe := range n.filerProbes {
		if !reflect.DeepEqual(probe.wanted, byName[name]) {
			probe.wanted, probe.sample = byName[name], nil
			notify(probe.changed)
		}
	}
}

func (n *Node) keepSampling(ctx context.Context, probe *filerProbe) {
	var wanted *nodeapi.Measurement
	failures := 0 // of a latency_command, in a row
	meter := latency.NewMeter(latency.Options{Node: n.Name, Account: n.Account, Run: func(ctx context.Context, command []string) ([]byte, error) {
		n.mu.Lock()
		env := api.Value(probe.wanted, nodeapi.Measurement{}).Env
		n.mu.Unlock()
		return process.RunHook(ctx, n.Account, command, env)
	}})
	for due := (<-chan time.Time)(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-probe.changed:
			failures = 0
		case <-due:
		}
		n.mu.Lock()
		wanted, due = probe.wanted, nil
		n.mu.Unlock()
		if wanted == nil {
			continue
		}
		sample := meter.Sample(ctx, wanted.FilerSpec)
		n.mu.Lock()
		if probe.wanted == wanted {
			probe.sample = &sample
		}
		n.mu.Unlock()
		n.requestReport()
		failures++
		if sample.Error == "" || wanted.LatencyCommand == nil {
			failures = 0
		}
		// Samples are taken at multiples of the interval, which is just before the domain reads them.
		due = time.After(time.Until(time.Now().Truncate(wanted.Interval()).Add(model.CommandPause(wanted.Interval(), failures))))
	}
}

// samples is called with the lock held.
func (n *Node) samples() []nodeapi.LatencySample {
	var samples []nodeapi.LatencySample
	for _, probe := range api.Sorted(n.filerProbes) {
		if probe.sample != nil {
			samples = append(samples, *probe.sample)
		}
	}
	return samples
}

// filerPaths returns the path of each filer that has one, by its name.
func (n *Node) filerPaths() map[string]string {
	n.mu.Lock()
	defer n.mu.Unlock()
	paths := map[string]string{}
	for name, probe := range n.filerProbes {
		if probe.wanted != nil && probe.wanted.Path != nil {
			paths[name] = *probe.wanted.Path
		}
	}
	return paths
}
