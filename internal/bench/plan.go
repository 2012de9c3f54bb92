//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/simulated"
	"terraform-provider-rh/internal/api"
)

const (
	planNodes     = 50
	planWaveforms = 1000
)

const plannedWaveform = `
resource "rh_waveform" %[1]q {
  name        = %[1]q
  settle_time = "1ms"
  components = {
    source = { command = ["/usr/bin/source", "--out", "$(RH_PORT_OUT)"], cpu_cores = 0.2 }
    demod  = { command = ["/usr/bin/demod", "--in", "$(RH_PORT_IN)"], cpu_cores = 0.5, memory_mb = 256 }
    status = { command = ["/usr/bin/status"], env = { LEVEL = "info" } }
  }
  connections = { samples = { from = "source.out", to = "demod.in" } }
}
`

// benchPlan has Terraform plan the same waveforms with release 0.1.0, with this build, and with a provider that does nothing.
// They take turns at each plan, so that a change in the machine's speed falls on all.
func benchPlan(ctx context.Context, o options, out *report) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	err = os.Mkdir(dir+"/earlier", 0o755)
	if err != nil {
		return err
	}
	ours, fleet, err := startRelease(ctx, o.terraform, o.provider, o.agent, dir, "127.0.0.1:7500")
	if err != nil {
		return err
	}
	defer fleet.Stop()
	earlier, earlierFleet, err := startRelease(ctx, o.terraform, o.earlier, o.earlier+"/rh-agent", dir+"/earlier", "127.0.0.1:7501")
	if err != nil {
		return err
	}
	defer earlierFleet.Stop()
	null, err := newWorkspace(ours.domain, o.terraform, o.nullProvider)
	if err != nil {
		return err
	}
	contestants := []*workspace{earlier, ours, null}
	for _, w := range contestants {
		err = w.configure(forEachWaveform(planWaveforms, plannedWaveform))
		if err != nil {
			return err
		}
	}

	out.row("%d waveforms\t\ttime\tCPU of Terraform\tthe provider\tthe agent", planWaveforms)
	err = comparePlans(ctx, out, "first plan", fmt.Sprintf("Plan: %d to add", planWaveforms), contestants)
	if err != nil {
		return err
	}
	for _, w := range []*workspace{earlier, ours} {
		progress("creating %d waveforms", planWaveforms)
		err = createWaveforms(ctx, w)
		if err != nil {
			return err
		}
	}
	err = null.copyStateFrom(ours)
	if err != nil {
		return err
	}
	return comparePlans(ctx, out, "empty plan", "No changes", contestants)
}

// startRelease founds a domain of simulated nodes, and returns a workspace that uses it.
func startRelease(ctx context.Context, terraform, providerDir, agent, dir, address string) (*workspace, *simulated.Fleet, error) {
	d, err := startDomainAt(ctx, address, dir, agent)
	if err != nil {
		return nil, nil, err
	}
	w, err := newWorkspace(d, terraform, providerDir)
	if err != nil {
		return nil, nil, err
	}
	fleet, err := d.simulate(ctx, planNodes)
	return w, fleet, err
}

// createWaveforms leaves the domain and the state as an apply would. Terraform applies only the first waveform, and
// the others are copies of it. It would take minutes over all, as it writes its whole state after each.
func createWaveforms(ctx context.Context, w *workspace) error {
	_, err := w.run(ctx, "1 added", "apply", "-auto-approve", "-target=rh_waveform."+waveformName(0))
	if err != nil {
		return err
	}
	first, err := w.domain.Read(ctx, api.KindWaveform, waveformName(0))
	if err != nil {
		return err
	}
	var state map[string]any
	stored, err := os.ReadFile(w.dir + "/terraform.tfstate")
	err = errors.Join(err, json.Unmarshal(stored, &state))
	if err != nil {
		return err
	}
	resources := slices.Repeat(state["resources"].([]any), planWaveforms)
	var creates errgroup.Group
	creates.SetLimit(100)
	for i := 1; i < planWaveforms; i++ {
		creates.Go(func() error {
			spec := *first.Waveform
			spec.Name = waveformName(i)
			_, err := w.domain.rollOut(ctx, &spec, api.Ref{})
			if err != nil {
				return err
			}
			created, err := w.domain.Read(ctx, api.KindWaveform, spec.Name)
			resources[i] = copyOfEntry(resources[0].(map[string]any), spec.Name, created)
			return err
		})
	}
	err = creates.Wait()
	if err != nil {
		return err
	}
	state["resources"] = resources
	stored, err = json.MarshalIndent(state, "", "  ")
	return errors.Join(err, os.WriteFile(w.dir+"/terraform.tfstate", stored, 0o600))
}

// copyOfEntry makes a waveform's entry in Terraform's state from that of another with the same configuration.
func copyOfEntry(original map[string]any, name string, created api.Resource) map[string]any {
	entry, instance := maps.Clone(original), maps.Clone(original["instances"].([]any)[0].(map[string]any))
	attributes := maps.Clone(instance["attributes"].(map[string]any))
	attributes["name"], attributes["id"], attributes["placement"], attributes["revisions"] = name, created.ID, created.Placement, created.Revisions
	instance["attributes"], instance["identity"] = attributes, map[string]any{"name": name}
	entry["name"], entry["instances"] = name, []any{instance}
	return entry
}

// comparePlans takes the workspaces of 0.1.0, this build and the null provider, in that order.
func comparePlans(ctx context.Context, out *report, plan, expected string, contestants []*workspace) error {
	var costs []cost
	for i, name := range []string{"0.1.0", "this build", "null provider"} {
		progress("%s: %s", plan, name)
		c, err := contestants[i].run(ctx, expected, "plan")
		if err != nil {
			return err
		}
		out.row("%s\t%s\t%.2f s\t%.2f s\t%.2f s\t%.2f s", plan, name, c.wall.Seconds(), c.terraform.Seconds(), c.provider.Seconds(), c.agent.Seconds())
		costs = append(costs, c)
	}
	earlier, ours, null := costs[0], costs[1], costs[2]
	out.atMost(plan+", against 0.1.0", 0.5, ours.wall.Seconds()/earlier.wall.Seconds())
	out.atMost(plan+", the same in CPU time", 0.5, ours.cpu().Seconds()/earlier.cpu().Seconds())
	out.atMost(plan+", against the null provider", 2, ours.wall.Seconds()/null.wall.Seconds())
	return nil
}
