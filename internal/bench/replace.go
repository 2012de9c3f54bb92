//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

const (
	lostComponents = 100
	losses         = 5
)

// benchReplace times the replacement of a lost node's components. In each round the
// node that has them all is lost, and a new one takes them.
func benchReplace(ctx context.Context, o options, out *report) (err error) {
	progress("losing a node with %d components, %d times", lostComponents, losses)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	d, err := startDomain(ctx, dir, o.agent, "--down-after", "3s")
	if err != nil {
		return err
	}
	holder, err := startNode(ctx, d, o.agent, 0)
	if err != nil {
		return err
	}
	spec := replicated("bench", api.StrategyTogether, lostComponents)
	spec.OnNodeLoss = new(api.OnLossReplace)
	if _, err := d.rollOut(ctx, spec, api.Ref{}); err != nil {
		return err
	}

	out.row("loss\tcomponents\tfrom node_down until all run")
	var times []time.Duration
	for loss := 1; loss <= losses; loss++ {
		spare, err := startNode(ctx, d, o.agent, loss)
		if err != nil {
			return err
		}
		took, err := timeToReplace(ctx, d, holder)
		if err != nil {
			return err
		}
		// A read waits for the end of the roll-out.
		if _, err := d.Read(ctx, api.KindWaveform, spec.Name); err != nil {
			return err
		}
		out.row("%d\t%d\t%.3f s", loss, lostComponents, took.Seconds())
		holder, times = spare, append(times, took)
	}
	out.atMost("replacements running, slowest, s", 1, slices.Max(times).Seconds())
	return nil
}

// startNode joins and admits a real agent.
func startNode(ctx context.Context, d *domain, program string, number int) (*os.Process, error) {
	return startNodeWith(ctx, d, program, number, nil)
}

// startNodeWith is startNode for a node with labels.
func startNodeWith(ctx context.Context, d *domain, program string, number int, labels map[string]string) (*os.Process, error) {
	name := fmt.Sprint("node-", number)
	dir := d.dir + "/" + name
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	process, err := startDaemon(dir, program, "serve", "--data-dir", "data", "--name", name, "--listen", fmt.Sprint("127.0.0.1:", 7500+number),
		"--join", client.DefaultAddress, "--token-file", d.tokenFile(token.Join))
	if err != nil {
		return nil, err
	}
	return process, d.admit(ctx, api.NodeSpec{Name: name, Labels: labels, Thresholds: &api.Thresholds{Ignore: new(true)}})
}

// timeToReplace kills a node's agent and its components, as a power cut would.
func timeToReplace(ctx context.Context, d *domain, holder *os.Process) (time.Duration, error) {
	_, err := timeUntil(ctx, 0, func() error {
		err := kill(holder)
		components, _ := census()
		for _, p := range components {
			err = errors.Join(err, unix.Kill(p.PID, unix.SIGKILL))
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	killed := time.Now()
	if _, err := timeUntil(ctx, lostComponents, func() error { return nil }); err != nil {
		return 0, err
	}
	replaced := time.Now()
	events, err := d.Events(ctx, 0, false)
	if err != nil {
		return 0, err
	}
	down := slices.IndexFunc(events, func(e api.Event) bool { return e.Kind == api.EventNodeDown && e.Time.After(killed) })
	if down < 0 {
		return 0, errors.New("the components were replaced without a node_down event")
	}
	return replaced.Sub(events[down].Time), nil
}
