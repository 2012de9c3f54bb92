//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// shape is a configuration at one size.
type shape struct {
	waveforms, components int
	sad                   bool
}

func (s shape) String() string {
	kind := "plain"
	if s.sad {
		kind = "SAD"
	}
	return fmt.Sprintf("%d x %d %s", s.waveforms, s.components, kind)
}

// lifecycleShapes pairs each usual size with one that is ten times as large.
var lifecycleShapes = [][2]shape{
	{{10, 3, false}, {100, 3, false}},
	{{1, 30, false}, {1, 300, false}},
	{{3, 3, true}, {30, 3, true}},
	{{1, 10, true}, {1, 100, true}},
}

// step is a Terraform command, with the configuration that it runs on and what it must print.
type step struct {
	name, config, expected string
	args                   []string
	// forgets removes the state first.
	forgets bool
}

// benchLifecycle takes waveforms through their whole life with Terraform, on an agent that is domain and node.
// The floor of a step is the CPU time of Terraform itself, which no provider can do without.
func benchLifecycle(ctx context.Context, o options, out *report) error {
	out.row("waveforms x components\tstep\ttime\tCPU of Terraform, the floor\tthe provider\tthe agent\tall CPU against the floor\tgrowth of time\tof the provider's CPU\tof the agent's")
	for _, sizes := range lifecycleShapes {
		if sizes[0].sad && os.Getenv("SDRROOT") == "" {
			progress("leaving out %v, as that needs the variables of an installation of REDHAWK", sizes[0])
			continue
		}
		usual, err := measureLifecycle(ctx, o, sizes[0])
		if err != nil {
			return err
		}
		large, err := measureLifecycle(ctx, o, sizes[1])
		if err != nil {
			return err
		}
		worst := 0.0
		for i, step := range sizes[0].steps() {
			u, l := usual[i], large[i]
			out.row("%v\t%s\t%s\t\t\t", sizes[0], step.name, describeCost(u))
			out.row("%v\t%s\t%s\t%.1f\t%.1f\t%.1f", sizes[1], step.name, describeCost(l),
				float64(l.wall)/float64(u.wall), float64(l.provider)/float64(u.provider), float64(l.agent)/float64(u.agent))
			worst = max(worst, float64(l.provider+l.agent)/float64(u.provider+u.agent))
		}
		out.atMost(fmt.Sprintf("from %v to %v, the worst growth of our CPU", sizes[0], sizes[1]), 10*growthAllowance, worst)
	}
	return nil
}

func describeCost(c cost) string {
	return fmt.Sprintf("%.2f s\t%.2f s\t%.2f s\t%.2f s\t%.1f", c.wall.Seconds(), c.terraform.Seconds(), c.provider.Seconds(), c.agent.Seconds(), float64(c.cpu())/float64(c.terraform))
}

// measureLifecycle returns the cost of each step.
func measureLifecycle(ctx context.Context, o options, s shape) (costs []cost, err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return nil, err
	}
	defer cleanUp(&err)
	if s.sad {
		_, err = installChain(dir, s.components)
		if err != nil {
			return nil, err
		}
	}
	d, err := startDomain(ctx, dir, o.agent)
	if err != nil {
		return nil, err
	}
	w, err := newWorkspace(d, o.terraform, o.provider)
	err = errors.Join(err, d.admitForRedhawk(ctx))
	if err != nil {
		return nil, err
	}
	for _, step := range s.steps() {
		progress("%v: %s", s, step.name)
		err = w.configure(step.config)
		if step.forgets {
			err = errors.Join(err, os.Remove(w.dir+"/terraform.tfstate"))
		}
		if err != nil {
			return nil, err
		}
		c, err := w.run(ctx, step.expected, step.args...)
		if err != nil {
			return nil, err
		}
		costs = append(costs, c)
	}
	return costs, nil
}

func (s shape) steps() []step {
	apply, updated := []string{"apply", "-auto-approve"}, s.config(2)
	const readings = `
data "rh_waveform" %[1]q { name = %[1]q }
data "rh_node" %[1]q { name = "` + founderName + `" }
`
	const imports = `
import {
  to = rh_waveform.%[1]s
  id = %[1]q
}
`
	return []step{
		{name: "apply", config: s.config(1), args: apply, expected: fmt.Sprintf("%d added", s.waveforms)},
		{name: "update one", config: updated, args: apply, expected: "0 added, 1 changed"},
		{name: "refresh", config: updated, args: []string{"plan", "-refresh-only"}, expected: "No changes"},
		{name: "data sources", config: forEachWaveform(s.waveforms, readings), args: []string{"plan"}, expected: "No changes", forgets: true},
		{name: "import", config: updated + forEachWaveform(s.waveforms, imports), args: apply, expected: fmt.Sprintf("%d imported, 0 added, 0 changed", s.waveforms)},
		{name: "destroy", config: updated, args: []string{"destroy", "-auto-approve"}, expected: fmt.Sprintf("%d destroyed", s.waveforms)},
	}
}

// config gives each waveform a chain of connected components. The version restarts the first component of the first.
func (s shape) config(version int) string {
	var config strings.Builder
	for i := range s.waveforms {
		fmt.Fprintf(&config, "resource \"rh_waveform\" %[1]q {\n  name = %[1]q\n  settle_time = \"1ms\"\n", waveformName(i))
		if s.sad {
			fmt.Fprintf(&config, "  sad_file = \"/waveforms/chain.sad.xml\"\n  components = { c0 = { env = { VERSION = \"%d\" } } }\n}\n", version)
		} else {
			config.WriteString(plainChain(s.components, version) + "}\n")
		}
		version = 1
	}
	return config.String()
}

func plainChain(length, version int) string {
	var components, connections strings.Builder
	for i := range length {
		fmt.Fprintf(&components, "    c%d = { command = [\"/bin/sleep\", \"86400\"], env = { VERSION = \"%d\" } }\n", i, version)
		if i > 0 {
			fmt.Fprintf(&connections, "    to%d = { from = \"c%d.out\", to = \"c%[1]d.in\" }\n", i, i-1)
		}
		version = 1
	}
	return fmt.Sprintf("  components = {\n%s  }\n  connections = {\n%s  }\n", &components, &connections)
}
