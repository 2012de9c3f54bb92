//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	measuredConnections = 1000
	flowCalls           = 10
)

// benchFlows measures an agent whose components are connected in a ring: while nobody looks, during calls, and with checks of flow.
func benchFlows(ctx context.Context, o options, out *report) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	a := &agent{path: o.agent}
	err = errors.Join(a.start(ctx, dir), copyProgram("/proc/self/exe", dir+"/stage"))
	if err != nil {
		return err
	}
	progress("measuring %d connections", measuredConnections)
	ref, err := a.applyAndRest(ctx, api.Ref{}, ring(dir+"/stage", nil))
	if err != nil {
		return err
	}
	pid := a.domain.process.Pid
	idle := cpuPercent(ctx, pid, 2*window)

	began, usedBefore := time.Now(), cpuTimeOf(pid)
	for range flowCalls {
		flows, err := a.domain.Flows(ctx, "")
		if err != nil {
			return err
		}
		for _, flow := range flows {
			if flow.State != api.FlowIdle {
				return fmt.Errorf("connection %s is %s. %s", flow.Connection, flow.State, flow.Note)
			}
		}
	}
	call := time.Since(began) / flowCalls
	perCall := milliseconds(cpuTimeOf(pid)-usedBefore)/flowCalls - idle/100*milliseconds(call)

	_, err = a.applyAndRest(ctx, ref, ring(dir+"/stage", &api.HealthCheck{Flow: new("out")}))
	if err != nil {
		return err
	}
	checked := cpuPercent(ctx, pid, 2*window)
	out.row("connections\tCPU unwatched\ta call takes\tand adds, in CPU time\tCPU with a flow check every %s", api.DefaultHealthInterval)
	out.row("%d\t%.2f %%\t%.0f ms\t%.0f ms\t%.2f %%", measuredConnections, idle, milliseconds(call), perCall, checked)
	out.atMost("CPU for a scrape every 15 s, % of a core", 2, perCall/150)
	out.atMost("CPU for the checks, % of a core", 4, checked-idle)
	return nil
}

func ring(program string, health *api.HealthCheck) *api.WaveformSpec {
	spec := &api.WaveformSpec{Name: "bench", Components: map[string]api.Component{}, Connections: map[string]api.Connection{}}
	for i := range measuredConnections {
		name, next := fmt.Sprint("c", i), fmt.Sprint("c", (i+1)%measuredConnections)
		spec.Components[name] = api.Component{Command: []string{program, "-stage"}, Health: health}
		spec.Connections[name] = api.Connection{From: name + ".out", To: next + ".in"}
	}
	return spec
}

// becomeStage makes this program a component like those of the other parts, with a connection on either side.
func becomeStage() error {
	err := listenOn(int(netip.MustParseAddrPort(os.Getenv("RH_PORT_IN")).Port()))
	if err != nil {
		return err
	}
	next := netip.MustParseAddrPort(os.Getenv("RH_PORT_OUT"))
	for {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		err = unix.Connect(socket, &unix.SockaddrInet4{Addr: next.Addr().As4(), Port: int(next.Port())})
		if err == nil {
			return unix.Exec(component[0], component, os.Environ())
		}
		_ = unix.Close(socket)
		wait.For(context.Background(), 500*time.Millisecond)
	}
}
