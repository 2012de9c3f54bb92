//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	checkedComponents = 1000
	firstCheckedPort  = 10_000
)

// benchHealth measures the agent with the same processes, first without checks and then with.
func benchHealth(ctx context.Context, o options, out *report) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	a := &agent{path: o.agent}
	err = errors.Join(a.start(ctx, dir), copyProgram("/proc/self/exe", dir+"/listener"))
	if err != nil {
		return err
	}
	var prior api.Ref
	cpu := map[bool]float64{}
	for _, checked := range []bool{false, true} {
		progress("measuring %d components, with checks: %t", checkedComponents, checked)
		prior, err = a.applyAndRest(ctx, prior, listeners(dir+"/listener", checked))
		if err != nil {
			return err
		}
		cpu[checked] = cpuPercent(ctx, a.domain.process.Pid, 2*window)
	}
	status, err := a.domain.Status(ctx)
	if err != nil {
		return err
	}
	for _, c := range status.Waveforms[0].Components {
		if c.State != api.StateRunning || c.Restarts > 0 {
			return fmt.Errorf("%s is %s: it %s", c.Name, c.State, c.Cause)
		}
	}
	out.row("components\tCPU without checks\twith a TCP check every %s", api.DefaultHealthInterval)
	out.row("%d\t%.2f %%\t%.2f %%", checkedComponents, cpu[false], cpu[true])
	out.atMost("CPU for the checks, % of a core", 2, cpu[true]-cpu[false])
	return nil
}

// applyAndRest creates or updates the waveform, and waits until the agent is quiet again.
func (a *agent) applyAndRest(ctx context.Context, prior api.Ref, spec *api.WaveformSpec) (api.Ref, error) {
	proposal := api.Proposal{Kind: api.KindWaveform, Name: spec.Name, Prior: prior, Spec: api.Spec{Waveform: spec}}
	preview, err := a.domain.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: "bench"})
	if err != nil {
		return prior, err
	}
	operation, err := a.domain.Apply(ctx, api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: patience})
	wait.For(ctx, quietTime)
	return operation.Ref, err
}

func listeners(program string, checked bool) *api.WaveformSpec {
	spec := &api.WaveformSpec{Name: "bench", Components: map[string]api.Component{}}
	for i := range checkedComponents {
		port := strconv.Itoa(firstCheckedPort + i)
		c := api.Component{Command: []string{program, "-listen", port}}
		if checked {
			c.Health = &api.HealthCheck{TCP: &port}
		}
		spec.Components[fmt.Sprint("c", i)] = c
	}
	return spec
}

// becomeListener makes this program a component like those of the other parts, with a port open.
func becomeListener(port int) error {
	err := listenOn(port)
	if err != nil {
		return err
	}
	return unix.Exec(component[0], component, os.Environ())
}

// listenOn opens a socket that outlasts an exec.
func listenOn(port int) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}), unix.Listen(socket, 1))
}
