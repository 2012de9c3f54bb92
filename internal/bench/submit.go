//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func waveformName(index int) string { return fmt.Sprintf("w%04d", index) }

// submitAll returns the acknowledged placements, in the order of the waveforms' names.
func submitAll(ctx context.Context, d *domain, strategy string, waveforms int) ([]api.Placement, int, error) {
	promised := make([]api.Placement, waveforms)
	var taken, replans atomic.Int64
	clients, ctx := errgroup.WithContext(ctx)
	for range commitClients {
		clients.Go(func() error {
			operator, err := d.newClient()
			for i := int(taken.Add(1)) - 1; err == nil && i < len(promised); i = int(taken.Add(1)) - 1 {
				promised[i], err = submit(ctx, operator, replicated(waveformName(i), strategy, commitReplicas), &replans)
			}
			return err
		})
	}
	err := clients.Wait()
	return promised, int(replans.Load()), err
}

// submit plans again if another client has taken the room, which a preview does not hold.
func submit(ctx context.Context, operator *client.Client, spec *api.WaveformSpec, replans *atomic.Int64) (api.Placement, error) {
	for {
		change, err := planChange(ctx, operator, spec, api.Ref{})
		if err != nil {
			return nil, err
		}
		if _, err := operator.Submit(ctx, rand.Text(), change); !api.HasCode(err, api.CodeNoFit) {
			return change.Placement, err
		}
		replans.Add(1)
	}
}

// readBack fails unless the domain has every component as running where it was promised.
func readBack(ctx context.Context, d *domain, promised []api.Placement) error {
	status, err := d.Status(ctx)
	if err != nil {
		return err
	}
	if len(status.Waveforms) != len(promised) {
		return fmt.Errorf("%d of %d waveforms are there after kill -9", len(status.Waveforms), len(promised))
	}
	for i, w := range status.Waveforms {
		running := api.Placement{}
		for _, c := range w.Components {
			if c.State == api.StateRunning {
				running[c.Name] = c.Node
			}
		}
		if len(w.Components) != commitReplicas || !maps.Equal(running, promised[i]) {
			return fmt.Errorf("after kill -9, waveform %s is not running as it was acknowledged", w.Name)
		}
	}
	return nil
}
