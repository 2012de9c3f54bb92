//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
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
	burst       = 30_000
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
	layouts := []struct{ name, channel, node string }{
		{"omniEvents", foreign, founderName}, {"one node", "channel:news", founderName}, {"two nodes", "channel:news", secondNode},
	}
	out.row("channel\tsubscribers\tevents a second\tCPU of the service for each\tof the components\tevents a second if the service took none")
	for _, subscribers := range []int{1, 4} {
		var theirs float64
		for _, layout := range layouts {
			progress("measuring %s, with %d subscribers", layout.name, subscribers)
			rate, cpu, floor, err := d.eventRate(ctx, layout.channel, layout.node, subscribers)
			if err != nil {
				return err
			}
			ceiling := float64(runtime.NumCPU()) / floor.Seconds()
			out.row("%s\t%d\t%.0f\t%s\t%s\t%.0f", layout.name, subscribers, rate, cpu.Round(time.Microsecond), floor.Round(time.Microsecond), ceiling)
			if layout.channel == foreign {
				theirs = rate
			} else {
				out.atLeast(fmt.Sprintf("rate on %s to %d, times omniEvents'", layout.name, subscribers), 2, rate/theirs)
			}
		}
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

// startOmniEvents returns the IOR of a channel with the cycle of 20 ms that REDHAWK gives it,
// and with a queue that loses nothing of a burst.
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
		output, err := exec.CommandContext(ctx, "eventc", "-v", "-c", "20000000", "-q", fmt.Sprint(2*burst), omniEventsFactory, "-ORBconfigFile", os.DevNull).Output()
		channel = strings.TrimSpace(string(output))
		if strings.HasPrefix(channel, "IOR:") {
			return nil // eventc goes on to look for a naming service, which is not needed.
		}
		return errors.Join(errors.New("eventc printed no IOR"), err)
	})
	return channel, err
}

// eventRate is the median over some bursts, each timed until every subscriber has all of it.
// cpu is what the agents and omniEvents have used for each event, and floor what the components have.
func (d *domain) eventRate(ctx context.Context, channel, subscribersNode string, subscribers int) (rate float64, cpu, floor time.Duration, err error) {
	removeSink, err := d.deployMessengers(ctx, "sink", subscribersNode, subscribers, "messages_in", channel)
	if err != nil {
		return 0, 0, 0, err
	}
	removeSource, err := d.deployMessengers(ctx, "source", founderName, 1, "messages_out", channel)
	if err != nil {
		return 0, 0, 0, err
	}
	var heard []string
	for i := range subscribers {
		heard = append(heard, fmt.Sprintf("Messenger_%d.heard", i+1))
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var rates []float64
	before, floorBefore := cpuTime(), d.componentsCPUTime(ctx)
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
			return 0, 0, 0, err
		}
		rates = append(rates, burst/time.Since(began).Seconds())
	}
	cpu = (cpuTime() - before) / (burstRounds * burst)
	floor = (d.componentsCPUTime(ctx) - floorBefore) / (burstRounds * burst)
	return median(rates), cpu, floor, errors.Join(removeSource(), removeSink())
}

func (d *domain) componentsCPUTime(ctx context.Context) (sum time.Duration) {
	status, _ := d.Status(ctx) // The bursts fail too if the domain does not answer.
	for _, w := range status.Waveforms {
		for _, c := range w.Components {
			sum += cpuTimeOf(c.PID)
		}
	}
	return sum
}

func (d *domain) deployMessengers(ctx context.Context, name, node string, count int, port, channel string) (remove func() error, err error) {
	sad, err := testcomponent.WriteMessengers(d.dir+"/sdr", name, count, port, "news")
	if err != nil {
		return nil, err
	}
	written := &api.WaveformSpec{Name: name, SADFile: &sad, Nodes: []string{node}, Bindings: map[string]string{"news": channel}}
	return d.deploySAD(ctx, written)
}

// deploySAD applies a waveform whose sad_file is in the domain's folder sdr.
func (d *domain) deploySAD(ctx context.Context, written *api.WaveformSpec) (remove func() error, err error) {
	name := written.Name
	expanded := assembly.Expand(api.Spec{Waveform: written}, nil, d.dir+"/sdr")
	for _, source := range expanded.Sources {
		err = d.Upload(ctx, source)
		if err != nil {
			return nil, err
		}
	}
	proposal := api.Proposal{Kind: api.KindWaveform, Name: name, Spec: expanded.Spec}
	preview, err := d.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: rand.Text()})
	if err != nil {
		return nil, err
	}
	change := api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: patience}
	operation, err := d.Apply(ctx, change)
	if operation.Failure != nil {
		err = errors.New(operation.Failure.Message)
	}
	return func() error {
		_, err := d.Apply(ctx, api.Change{Proposal: api.Proposal{Kind: api.KindWaveform, Name: name, Prior: operation.Ref}, Timeout: patience})
		return err
	}, err
}
