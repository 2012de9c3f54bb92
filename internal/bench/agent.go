//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
)

// agent is one rh-agent that is both the domain and the node.
type agent struct {
	path string
	// command is that of each component.
	command []string
	domain  *domain
	// deployed yields the end of the create.
	deployed chan api.Operation
}

func (a *agent) start(ctx context.Context, dir string) (err error) {
	if a.domain, err = startDomain(ctx, dir, a.path); err != nil {
		return err
	}
	return a.domain.admitUnlimited(ctx, founderName)
}

func (a *agent) deploy(ctx context.Context, count int) error {
	spec := &api.WaveformSpec{Name: "bench", Components: map[string]api.Component{}}
	for i := range count {
		spec.Components[fmt.Sprint("c", i)] = api.Component{Command: a.command}
	}
	proposal := api.Proposal{Kind: api.KindWaveform, Name: spec.Name, Spec: api.Spec{Waveform: spec}}
	preview, err := a.domain.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: "bench"})
	if err != nil {
		return err
	}
	a.deployed = make(chan api.Operation, 1)
	go func() {
		// A failure shows as components that never come.
		operation, _ := a.domain.Apply(ctx, api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: patience})
		a.deployed <- operation
	}()
	return nil
}

func (a *agent) remove(ctx context.Context) error {
	destroy := api.Change{Proposal: api.Proposal{Kind: api.KindWaveform, Name: "bench", Prior: (<-a.deployed).Ref}, Timeout: patience}
	go func() { _, _ = a.domain.Apply(ctx, destroy) }()
	return nil
}

func (a *agent) crashWatch(ctx context.Context) (func() error, error) {
	events, err := a.domain.Events(ctx, 0, false)
	return func() error {
		for {
			newer, err := a.domain.Events(ctx, events[len(events)-1].Sequence, true)
			if err != nil || slices.ContainsFunc(newer, func(e api.Event) bool { return e.Kind == api.EventAbnormalTermination }) {
				return err
			}
			events = append(events, newer...)
		}
	}, err
}
