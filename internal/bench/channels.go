//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/assembly"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/testcomponent"
	"terraform-provider-rh/internal/token"
	"terraform-provider-rh/internal/wait"
)

const (
	burst       = 50_000
	burstRounds = 3
	secondNode  = "second"
	// omniEventsFactory is where omniEvents listens by default.
	omniEventsFactory = "corbaloc::127.0.0.1:11169/omniEvents"
)

// benchChannels times bursts of messages between the same omniORB components, through our channel and through one of omniEvents.
func benchChannels(ctx context.Context, o options, out *report) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	d, err := startTwoNodes(ctx, dir, o.agent)
	if err != nil {
		return err
	}
	foreign, err := startOmniEvents(ctx, dir+"/omnievents")
	if err != nil {
		return fmt.Errorf("omniEvents, from the package omnievents: %w", err)
	}
	out.row("subscribers\tomniEvents, events a second\tours, on one node\tours, across nodes")
	for _, subscribers := range []int{1, 4} {
		var rates []float64
		for _, layout := range []struct{ channel, node string }{{foreign, founderName}, {"channel:news", founderName}, {"channel:news", secondNode}} {
			progress("measuring %d subscribers of %.12s on the node %s", subscribers, layout.channel, layout.node)
			rate, err := d.eventRate(ctx, layout.channel, layout.node, subscribers)
			if err != nil {
				return err
			}
			rates = append(rates, rate)
		}
		out.row("%d\t%.0f\t%.0f\t%.0f", subscribers, rates[0], rates[1], rates[2])
		out.atLeast(fmt.Sprintf("rate to %d on one node, times omniEvents'", subscribers), 2, rates[1]/rates[0])
		out.atLeast(fmt.Sprintf("rate to %d across nodes, times omniEvents'", subscribers), 2, rates[2]/rates[0])
	}
	return nil
}

func startTwoNodes(ctx context.Context, dir, program string) (*domain, error) {
	d, err := startDomain(ctx, dir, program)
	if err != nil {
		return nil, err
	}
	err = os.Mkdir(dir+"/second", 0o755)
	if err != nil {
		return nil, err
	}
	_, err = startDaemon(dir+"/second", program, "serve", "--data-dir", "data", "--name", secondNode, "--listen", "127.0.0.1:7422",
		"--join", "https://"+client.DefaultAddress, "--token-file", d.tokenFile(token.Join))
	if err != nil {
		return nil, err
	}
	return d, errors.Join(d.admitUnlimited(ctx, founderName), d.admitUnlimited(ctx, secondNode))
}

// startOmniEvents returns the IOR of a channel that is set up as REDHAWK does it, with the shortest cycle,
// but with a queue that loses nothing of a burst.
func startOmniEvents(ctx context.Context, dir string) (channel string, err error) {
	program, err := exec.LookPath("omniEvents")
	if err == nil {
		err = os.Mkdir(dir, 0o755)
	}
	if err == nil {
		_, err = startDaemon(dir, program, "-f", "-l", dir, "-ORBconfigFile", os.DevNull)
	}
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err = retry(ctx, func() error {
		output, err := exec.CommandContext(ctx, "eventc", "-v", "-c", "10", "-q", fmt.Sprint(2*burst), omniEventsFactory, "-ORBconfigFile", os.DevNull).Output()
		channel = strings.TrimSpace(string(output))
		if strings.HasPrefix(channel, "IOR:") {
			return nil // eventc goes on to look for a naming service, which is not needed.
		}
		return errors.Join(errors.New("eventc printed no IOR"), err)
	})
	return channel, err
}

// eventRate is the median over some bursts, each timed until every subscriber has all of it.
func (d *domain) eventRate(ctx context.Context, channel, subscribersNode string, subscribers int) (float64, error) {
	removeSink, err := d.deployMessengers(ctx, "sink", subscribersNode, subscribers, "messages_in", channel)
	if err != nil {
		return 0, err
	}
	removeSource, err := d.deployMessengers(ctx, "source", founderName, 1, "messages_out", channel)
	if err != nil {
		return 0, err
	}
	var heard []string
	for i := range subscribers {
		heard = append(heard, fmt.Sprintf("Messenger_%d.heard", i+1))
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var rates []float64
	for round := 1; round <= burstRounds; round++ {
		total, began := fmt.Sprint(round*burst), time.Now()
		err = d.Tune(ctx, "source", api.Tuning{Values: map[string]string{"send": total}})
		for behind := true; behind && err == nil; {
			wait.For(ctx, 50*time.Millisecond)
			var readings []api.Reading
			readings, err = d.Properties(ctx, "sink", heard)
			behind = slices.ContainsFunc(readings, func(r api.Reading) bool { return string(r.Value) != total })
		}
		if err != nil {
			return 0, err
		}
		rates = append(rates, burst/time.Since(began).Seconds())
	}
	return median(rates), errors.Join(removeSource(), removeSink())
}

func (d *domain) deployMessengers(ctx context.Context, name, node string, count int, port, channel string) (remove func() error, err error) {
	sad, err := testcomponent.WriteMessengers(d.dir+"/sdr", name, count, port, "news")
	if err != nil {
		return nil, err
	}
	written := &api.WaveformSpec{Name: name, SADFile: &sad, Nodes: []string{node}, Bindings: map[string]string{"news": channel}}
	expanded := assembly.Expand(api.Spec{Waveform: written}, nil, d.dir+"/sdr")
	proposal := api.Proposal{Kind: api.KindWaveform, Name: name, Spec: expanded.Spec}
	preview, err := d.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: rand.Text()})
	if err != nil {
		return nil, err
	}
	change := api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: patience}
	operation, err := d.ApplyWithProgress(ctx, change, func(string) {}, slices.Collect(maps.Values(expanded.Sources))...)
	if operation.Failure != nil {
		err = errors.New(operation.Failure.Message)
	}
	return func() error {
		_, err := d.Apply(ctx, api.Change{Proposal: api.Proposal{Kind: api.KindWaveform, Name: name, Prior: operation.Ref}, Timeout: patience})
		return err
	}, err
}
