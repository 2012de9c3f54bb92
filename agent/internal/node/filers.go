package node

import (
	"context"
	"reflect"
	"time"

	"terraform-provider-rh/agent/internal/latency"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// gauge measures one filer, in a goroutine of its own so that a hung mount blocks nothing
// else. The node's lock guards all but changed.
type gauge struct {
	// wanted is nil while the domain does not ask. The gauge stays, as its probe may be stuck.
	wanted  *api.Measurement
	changed chan struct{}
	sample  *api.LatencySample
}

// measureFilers is called with the lock held.
func (n *Node) measureFilers(ctx context.Context, wanted []api.Measurement) {
	byName := map[string]*api.Measurement{}
	for i, m := range wanted {
		if byName[m.Name] = &wanted[i]; n.gauges[m.Name] == nil {
			g := &gauge{changed: make(chan struct{}, 1)}
			n.gauges[m.Name] = g
			n.running.Go(func() { n.keepSampling(ctx, g) })
		}
	}
	for name, g := range n.gauges {
		if !reflect.DeepEqual(g.wanted, byName[name]) {
			g.wanted, g.sample = byName[name], nil
			nudge(g.changed)
		}
	}
}

func (n *Node) keepSampling(ctx context.Context, g *gauge) {
	var wanted *api.Measurement
	meter := latency.NewMeter(latency.Options{Node: n.Name, Account: n.Account, Run: func(ctx context.Context, command []string) ([]byte, error) {
		n.mu.Lock()
		env := api.Value(g.wanted, api.Measurement{}).Env
		n.mu.Unlock()
		return process.RunHook(ctx, n.Account, command, env)
	}})
	for due := (<-chan time.Time)(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-g.changed:
		case <-due:
		}
		n.mu.Lock()
		wanted, due = g.wanted, nil
		n.mu.Unlock()
		if wanted == nil {
			continue
		}
		sample := meter.Sample(ctx, wanted.FilerSpec)
		n.mu.Lock()
		if g.wanted == wanted {
			g.sample = &sample
		}
		n.mu.Unlock()
		n.announce()
		// On the period's beat, just before the domain's cycle.
		due = time.After(time.Until(time.Now().Truncate(wanted.Interval()).Add(wanted.Interval())))
	}
}

// samples is called with the lock held.
func (n *Node) samples() []api.LatencySample {
	var samples []api.LatencySample
	for _, g := range api.Sorted(n.gauges) {
		if g.sample != nil {
			samples = append(samples, *g.sample)
		}
	}
	return samples
}
