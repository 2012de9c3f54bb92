//go:build linux

package main

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testcomponent"
	"terraform-provider-rh/internal/wait"
)

const (
	tapRounds = 7
	// tapSettling is long enough for the buffers between a sender and its viewer to fill, and for the node to notice.
	tapSettling  = 2500 * time.Millisecond
	tapMeasuring = time.Second
	toneSamples  = 8192
	toneSender   = "Messenger_1"
)

// benchTap measures an omniORB component that computes a tone as fast as it can, with and without a tap on it.
// The cases take turns, so that a change in the machine's speed meets them all.
func benchTap(ctx context.Context, o options, out *report) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	d, err := startTone(ctx, dir, o.agent)
	if err != nil {
		return err
	}
	viewers := []struct {
		name  string
		form  api.TapForm
		reads bool
	}{{"a stalled recording", api.TapSamples, false}, {"a stalled spectrum", api.TapSpectrum, false}, {"a recording that reads", api.TapSamples, true}}
	alone, shares := []float64{}, make([][]float64, len(viewers))
	for round := 1; round <= tapRounds; round++ {
		progress("tapping a tone, round %d of %d", round, tapRounds)
		for i, viewer := range viewers {
			without, err := d.toneRate(ctx)
			if err != nil {
				return err
			}
			with, err := d.tappedRate(ctx, viewer.form, viewer.reads)
			if err != nil {
				return err
			}
			alone, shares[i] = append(alone, without), append(shares[i], with/without)
		}
	}
	out.row("viewer\tthe sender's rate, in millions of samples a second")
	out.row("none\t%.1f", median(alone)/1e6)
	for i, viewer := range viewers {
		out.row("%s\t%.1f", viewer.name, median(alone)*median(shares[i])/1e6)
		if !viewer.reads {
			out.atLeast("rate with "+viewer.name+", times that with none", 0.98, median(shares[i]))
		}
	}
	return nil
}

func startTone(ctx context.Context, dir, program string) (*domain, error) {
	d, err := startDomain(ctx, dir, program)
	if err != nil {
		return nil, err
	}
	sad, err := testcomponent.WriteMessengers(dir+"/sdr", "tone", 1, "", "")
	if err := errors.Join(err, d.admitUnlimited(ctx, founderName)); err != nil {
		return nil, err
	}
	env := map[string]string{"SAMPLES": "1", "UNPACED": "1", "TONE_SAMPLES": strconv.Itoa(toneSamples)}
	_, err = d.deploySAD(ctx, &api.WaveformSpec{Name: "tone", SADFile: &sad, Nodes: []string{founderName}, Components: map[string]api.Component{toneSender: {Env: env}}})
	return d, err
}

func (d *domain) tappedRate(ctx context.Context, form api.TapForm, reads bool) (float64, error) {
	stream, err := d.Tap(ctx, "tone", api.Tap{Component: toneSender, Port: "samples", Form: form})
	if err != nil {
		return 0, err
	}
	defer wait.For(ctx, tapSettling/5) // The next measurement must not meet this tap.
	defer stream.Close()
	if reads {
		go func() { _, _ = io.Copy(io.Discard, stream) }()
	}
	wait.For(ctx, tapSettling)
	return d.toneRate(ctx)
}

// toneRate is in samples a second.
func (d *domain) toneRate(ctx context.Context) (float64, error) {
	sent := func() (float64, time.Time, error) {
		readings, err := d.Properties(ctx, "tone", []string{toneSender + ".packets"})
		if err != nil {
			return 0, time.Time{}, err
		}
		packets, err := strconv.ParseFloat(string(readings[0].Value), 64)
		return packets * toneSamples, time.Now(), err
	}
	before, began, err := sent()
	if err != nil {
		return 0, err
	}
	wait.For(ctx, tapMeasuring)
	after, ended, err := sent()
	return (after - before) / ended.Sub(began).Seconds(), err
}
