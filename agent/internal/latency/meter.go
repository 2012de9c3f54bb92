// Package latency measures a filer from one node: by a probe, from the kernel's
// NFS statistics, or by asking a command. It also measures which jobs load it.
package latency

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// The outcomes that are neither a measurement nor a failure.
var (
	errAbsent = errors.New("the node does not have the path")
	errIdle   = errors.New("no operations to measure")
	errHung   = errors.New("the mount does not answer")
)

// Options are what a Meter needs of its node.
type Options struct {
	Node    string
	Account process.Account
	// Run runs a latency_command, and ends it when ctx is done.
	Run func(ctx context.Context, command []string) (stdout []byte, err error)
	// Timeout replaces the one that follows from the spec.
	Timeout time.Duration
}

// Meter measures one filer. Keep it when the spec changes, since it knows
// whether a measurement is still stuck.
type Meter struct {
	options  Options
	series   string
	sequence atomic.Uint64
	// underWay is what the unfinished measurement, if there is one, measures.
	underWay atomic.Pointer[string]
	nfs      nfsStats
}

// NewMeter returns a Meter that has measured nothing.
func NewMeter(options Options) *Meter {
	m := &Meter{options: options, series: rand.Text()}
	m.nfs = nfsStats{proc: "/proc", ping: func(ctx context.Context, path string) error {
		_, err := m.runHelper(ctx, task{Dir: path})
		return err
	}}
	return m
}

// Sample measures once, and returns by its timeout or the end of ctx. While an
// earlier measurement of the same thing is stuck, it starts no other.
func (m *Meter) Sample(ctx context.Context, spec api.FilerSpec) nodeapi.LatencySample {
	sample := nodeapi.LatencySample{Filer: spec.Name, Series: m.series, Sequence: m.sequence.Add(1)}
	switch milliseconds, err := m.await(ctx, spec); {
	case err == nil:
		sample.Milliseconds = &milliseconds
	case errors.Is(err, errHung):
		sample.Hung = true
	case errors.Is(err, errAbsent):
		sample.Absent = true
	case !errors.Is(err, errIdle):
		sample.Error = fmt.Sprintf("%.500s", err)
	}
	return sample
}

func (m *Meter) await(ctx context.Context, spec api.FilerSpec) (float64, error) {
	timeout := cmp.Or(m.options.Timeout, timeoutFor(spec))
	late := errHung
	if spec.Path == nil {
		// A management interface that is down says nothing about the storage.
		late = fmt.Errorf("latency_command has not finished within %v", timeout)
	}
	subject := fmt.Sprintf("%q %q", api.Value(spec.Path, ""), spec.LatencyCommand)
	if stuck := m.underWay.Load(); stuck != nil && *stuck == subject {
		return 0, late
	}
	m.underWay.Store(&subject)

	ctx, cancel := context.WithTimeoutCause(ctx, timeout, late)
	defer cancel()
	var milliseconds float64
	done := make(chan error, 1)
	go func() {
		var err error
		milliseconds, err = m.measure(ctx, spec)
		m.underWay.CompareAndSwap(&subject, nil)
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return milliseconds, err
		}
	case <-ctx.Done():
	}
	return 0, context.Cause(ctx)
}

func (m *Meter) measure(ctx context.Context, spec api.FilerSpec) (float64, error) {
	switch {
	case spec.Path == nil:
		stdout, err := m.options.Run(ctx, spec.LatencyCommand)
		if err != nil {
			return 0, fmt.Errorf("latency_command: %w", err)
		}
		return parseMilliseconds(stdout)
	case api.Value(spec.Source, api.SourceProbe) == api.SourceNFSStats:
		return m.nfs.measure(ctx, *spec.Path)
	}
	return m.runHelper(ctx, task{Dir: *spec.Path, File: ".rh-probe-" + m.options.Node + "@" + spec.Name})
}

// timeoutFor leaves time to start a process and to probe at three times L3, so
// that a mount that is called hung is indeed over L3.
func timeoutFor(spec api.FilerSpec) time.Duration {
	if spec.Path == nil {
		return max(spec.Interval(), 10*time.Second)
	}
	const roundTrips = 6 // These are the five timed operations and the close.
	return 2*time.Second + time.Duration(3*roundTrips*spec.LatencyLimits().L3)*time.Millisecond
}
