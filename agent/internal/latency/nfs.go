package latency

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// nfsStats measures the round trips that the node's own work makes to an NFS server.
type nfsStats struct {
	proc string
	// ping returns once the server of a mount point has answered.
	ping func(ctx context.Context, mountPoint string) error

	mu   sync.Mutex
	last nfsCounters
}

type nfsCounters struct {
	device, mountPoint                         string
	age                                        time.Duration
	operations, roundTripMS, replies, timeouts uint64
}

func (s *nfsStats) measure(ctx context.Context, path string) (float64, error) {
	before, now, err := s.advance(path)
	switch {
	case err != nil:
		return 0, err
	case !now.continues(before):
	case now.timeouts > before.timeouts:
		return 0, errHung
	// An operation that was given up is counted too, with a round trip of zero.
	case now.operations > before.operations && now.replies > before.replies:
		return float64(now.roundTripMS-before.roundTripMS) / float64(now.operations-before.operations), nil
	}

	// Operations are counted when they end, so a hung server looks like an idle one.
	if err := s.ping(ctx, now.mountPoint); err != nil {
		return 0, err
	}
	// The ping is not the node's work.
	if _, _, err := s.advance(path); err != nil {
		return 0, err
	}
	return 0, errIdle
}

// continues reports whether both are of one mount, with no reset in between.
func (c nfsCounters) continues(before nfsCounters) bool {
	return c.device == before.device && c.mountPoint == before.mountPoint && c.age >= before.age &&
		c.operations >= before.operations && c.roundTripMS >= before.roundTripMS
}

func (s *nfsStats) advance(path string) (before, now nfsCounters, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before = s.last
	s.last, err = readCounters(s.proc, path)
	return before, s.last, err
}

func readCounters(proc, path string) (nfsCounters, error) {
	mounts, err := readMounts(proc)
	if err != nil {
		return nfsCounters{}, fmt.Errorf("cannot read the NFS statistics: %w", err)
	}
	holder := mounts.holding(path)
	stats, ok := holder.Stats.(*procfs.MountStatsNFS)
	if !ok {
		return nfsCounters{}, errAbsent
	}
	counters := nfsCounters{device: holder.Device, mountPoint: holder.Mount, age: stats.Age}
	for _, operation := range stats.Operations {
		counters.operations += operation.Requests
		counters.roundTripMS += operation.CumulativeTotalResponseMilliseconds
		counters.timeouts += operation.MajorTimeouts
	}
	for _, transport := range stats.Transport {
		counters.replies += transport.Receives
	}
	return counters, nil
}
