//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testchain"
)

const releases = 5

// stages are in start order, and each has the node of its number.
var stages = []string{"sink", "relay", "source"}

// benchRelease measures for how long the sink of a chain on three nodes gets no record, when all three
// stages are released at once. The last release has no health checks, and so waits out settle_time.
func benchRelease(ctx context.Context, o options, out *report) (err error) {
	progress("releasing a chain of three stages %d times", releases+1)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	d, err := startDomain(ctx, dir, o.agent)
	if err != nil {
		return err
	}
	for number, stage := range stages {
		if _, err := startNodeWith(ctx, d, o.agent, number, map[string]string{"stage": stage}); err != nil {
			return err
		}
	}

	out.row("release\thealth checks\tsilence at the sink\tapply")
	var ref api.Ref
	var silences []time.Duration
	for version, seen := 0, 1; version <= releases+1; version++ {
		checked, began := version <= releases, time.Now()
		ref, err = d.rollOut(ctx, chain(version, checked), ref)
		if err != nil {
			return err
		}
		took := time.Since(began)
		records, err := awaitVersion(ctx, dir+"/node-0/data/work/chain/sink", version)
		if err != nil {
			return err
		}
		silence := testchain.LongestSilence(records[seen-1:])
		seen = len(records)
		if version > 0 {
			silences = append(silences, silence)
			out.row("%d\t%t\t%.3f s\t%.3f s", version, checked, silence.Seconds(), took.Seconds())
		}
	}
	slowest := slices.Max(silences[:releases])
	out.atMost("silence with health checks, slowest, s", 0.5, slowest.Seconds())
	out.atMost("the same, against the silence without them", 0.11, float64(slowest)/float64(silences[releases]))
	return nil
}

func chain(version int, checked bool) *api.WaveformSpec {
	spec := &api.WaveformSpec{Name: "chain", Components: map[string]api.Component{}, Connections: map[string]api.Connection{
		"raw": {From: "source.out", To: "relay.in"}, "relayed": {From: "relay.out", To: "sink.in"},
	}}
	for order, stage := range stages {
		c := api.Component{Command: []string{"python3", "-c", testchain.Script}, Env: map[string]string{"VERSION": fmt.Sprint(version)}, StartOrder: new(int64(order))}
		c.NodeLabels = map[string]string{"stage": stage}
		if checked && stage == "source" {
			c.Health = &api.HealthCheck{Command: []string{"true"}}
		} else if checked {
			c.Health = &api.HealthCheck{TCP: new("in")}
		}
		spec.Components[stage] = c
	}
	return spec
}

// awaitVersion returns the sink's records, once the last has passed only stages of that version.
func awaitVersion(ctx context.Context, workDir string, version int) (records []testchain.Record, err error) {
	wanted := strings.Join(slices.Repeat([]string{fmt.Sprint(version)}, len(stages)), "/")
	err = retry(ctx, func() (err error) {
		records, err = testchain.Read(workDir)
		if err == nil && (len(records) == 0 || records[len(records)-1].Versions != wanted) {
			err = errors.New("no record has passed " + wanted)
		}
		return err
	})
	return records, err
}
