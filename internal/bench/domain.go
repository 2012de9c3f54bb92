//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	"terraform-provider-rh/agent/simulated"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

const founderName = "bench"

// domain is a founding agent, and an operator's client of it.
type domain struct {
	*client.Client
	dir     string
	address string
	process *os.Process
}

// startDomain founds one in dir, or opens the one that is there.
func startDomain(ctx context.Context, dir, program string, flags ...string) (*domain, error) {
	return startDomainAt(ctx, client.DefaultAddress, dir, program, flags...)
}

// startDomainAt is startDomain for one of several that run at once.
func startDomainAt(ctx context.Context, address, dir, program string, flags ...string) (*domain, error) {
	process, err := startDaemon(dir, program, append([]string{"serve", "--data-dir", "data", "--name", founderName, "--listen", address}, flags...)...)
	if err != nil {
		return nil, err
	}
	d := &domain{dir: dir, address: address, process: process}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return d, retry(ctx, func() (err error) {
		if d.Client, err = d.newClient(); err == nil {
			_, err = d.Events(ctx, 0, false)
		}
		return err
	})
}

func (d *domain) tokenFile(role token.Role) string { return d.dir + "/data/" + string(role) + ".token" }

// newClient returns an operator with a connection of its own.
func (d *domain) newClient() (*client.Client, error) {
	return client.FromSettings(client.Settings{Endpoint: d.address, TokenFile: d.tokenFile(token.Operator)})
}

func (d *domain) admit(ctx context.Context, node api.NodeSpec) error {
	_, err := d.Apply(ctx, api.Change{Proposal: api.Proposal{Kind: api.KindNode, Name: node.Name, Spec: api.Spec{Node: &node}}, Timeout: patience})
	return err
}

// admitUnlimited lets a real agent take any number of components, however busy the machine.
func (d *domain) admitUnlimited(ctx context.Context, name string) error {
	return d.admit(ctx, api.NodeSpec{Name: name, Thresholds: &api.Thresholds{Ignore: new(true)}})
}

// simulate joins and admits simulated nodes.
func (d *domain) simulate(ctx context.Context, nodes int) (*simulated.Fleet, error) {
	return d.joinSimulated(ctx, nodes, func(ctx context.Context, name string) error { return d.admit(ctx, api.NodeSpec{Name: name}) })
}

func (d *domain) joinSimulated(ctx context.Context, nodes int, admit func(ctx context.Context, name string) error) (*simulated.Fleet, error) {
	joinToken, err := token.ReadFile(d.tokenFile(token.Join))
	if err != nil {
		return nil, err
	}
	return simulated.Start(ctx, simulated.Config{Address: d.address, JoinToken: joinToken, Nodes: nodes, Admit: admit})
}

// nodesMarkedDown reads the log, as the domain keeps only its latest events.
func (d *domain) nodesMarkedDown() (int, error) {
	log, err := os.ReadFile(d.dir + "/output")
	return bytes.Count(log, []byte("event="+api.EventNodeDown)), err
}

// replicated is a waveform of one component. It settles at once, as waiting would measure nothing.
func replicated(name, strategy string, replicas int) *api.WaveformSpec {
	return &api.WaveformSpec{Name: name, Strategy: &strategy, SettleTime: new("1ms"), Components: map[string]api.Component{
		"worker": {Command: component, Needs: api.Needs{Replicas: new(int64(replicas)), CPUCores: new(0.1), MemoryMB: new(int64(64))}},
	}}
}

// planChange previews a waveform in a run of its own, and returns the change that was shown.
func planChange(ctx context.Context, operator *client.Client, spec *api.WaveformSpec, prior api.Ref) (api.Change, error) {
	proposal := api.Proposal{Kind: api.KindWaveform, Name: spec.Name, Prior: prior, Spec: api.Spec{Waveform: spec}}
	preview, err := operator.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: rand.Text()})
	return api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: patience}, err
}

var errRolledBack = errors.New("the change was rolled back")

// rollOut creates or updates a waveform, and waits until it runs.
func (d *domain) rollOut(ctx context.Context, spec *api.WaveformSpec, prior api.Ref) (api.Ref, error) {
	change, err := planChange(ctx, d.Client, spec, prior)
	if err != nil {
		return prior, err
	}
	operation, err := d.Apply(ctx, change)
	if operation.Failure != nil {
		return prior, errors.Join(errRolledBack, errors.New(operation.Failure.Message))
	}
	return operation.Ref, err
}
