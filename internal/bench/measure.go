//go:build linux

package main

import (
	"context"
	"errors"
	"runtime"
	"syscall"
	"time"

	"terraform-provider-rh/internal/wait"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	// quietTime is the wait before a reading, and window the time over which CPU is read.
	quietTime = 6 * time.Second
	window    = 15 * time.Second
	crashes   = 7
	patience  = 10 * time.Minute
)

var component = []string{"/bin/sleep", "86400"}

// wakefulComponent runs between any two samples, as one that does real work does.
var wakefulComponent = []string{"/usr/bin/perl", "-e", "select undef, undef, undef, 0.05 while 1"}

// supervisor is a program that holds a fleet's state and runs its components.
type supervisor interface {
	// start returns once it could take work.
	start(ctx context.Context, dir string) error
	// deploy and remove return at once.
	deploy(ctx context.Context, count int) error
	remove(ctx context.Context) error
	// crashWatch returns a function that waits until the API tells of one more crash.
	crashWatch(ctx context.Context) (func() error, error)
}

type result struct {
	name  string
	count int
	idle  memoryUse
	// perComponent is in MiB, and cpu is in percent of one core.
	perComponent, cpu   float64
	start, stop, notice time.Duration
}

// depth is how far a measurement goes. Each includes those before it.
type depth int

const (
	untilCPU depth = iota
	untilStopped
	untilIdle
)

func measure(ctx context.Context, s supervisor, count int, until depth) (r result, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return r, err
	}
	defer cleanUp(&err)

	if err := s.start(ctx, dir); err != nil {
		return r, err
	}
	wait.For(ctx, quietTime)
	r.count = count
	empty := memory()

	if r.start, err = timeUntil(ctx, count, func() error { return s.deploy(ctx, count) }); err != nil {
		return r, err
	}
	wait.For(ctx, quietTime)
	before := cpuTime()
	wait.For(ctx, window)
	r.cpu = 100 * float64(cpuTime()-before) / float64(window)
	r.perComponent = (memory().pss - empty.pss) / float64(count)
	if until == untilCPU {
		return r, nil
	}

	if r.notice, err = timeToNotice(ctx, s); err != nil {
		return r, err
	}
	if _, err := timeUntil(ctx, count, func() error { return nil }); err != nil {
		return r, err
	}
	wait.For(ctx, time.Second)
	if r.stop, err = timeUntil(ctx, 0, func() error { return s.remove(ctx) }); err != nil || until == untilStopped {
		return r, err
	}
	// Idle memory is read last, since a program that has done no work yet has touched little of its code.
	wait.For(ctx, quietTime)
	r.idle = memory()
	return r, nil
}

// timeBareStart is the floor of a start: a fork and an exec for each component, on all cores, and nothing else.
func timeBareStart(ctx context.Context, count int) (time.Duration, error) {
	defer endAll()
	return timeUntil(ctx, count, func() error {
		var forks errgroup.Group
		forks.SetLimit(runtime.NumCPU())
		for range count {
			forks.Go(func() error {
				_, err := syscall.ForkExec(component[0], component, nil)
				return err
			})
		}
		return forks.Wait()
	})
}

// timeUntil is the time from an action until the kernel has that many components.
func timeUntil(ctx context.Context, count int, action func() error) (time.Duration, error) {
	began := time.Now()
	err := action()
	for err == nil {
		looking := time.Now()
		if components, _ := census(); len(components) == count {
			break
		}
		// Looking takes CPU from what is measured, so it gets a tenth of the time at most.
		wait.For(ctx, max(5*time.Millisecond, 9*time.Since(looking)))
		err = ctx.Err()
	}
	return time.Since(began), err
}

// timeToNotice is the median over several components, each killed once.
func timeToNotice(ctx context.Context, s supervisor) (time.Duration, error) {
	components, _ := census()
	var times []time.Duration
	for i, victim := range components[:crashes] {
		await, err := s.crashWatch(ctx)
		if err != nil {
			return 0, err
		}
		began := time.Now()
		if err := errors.Join(unix.Kill(victim.PID, unix.SIGKILL), await()); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
		wait.For(ctx, 300*time.Millisecond+time.Duration(i)*37*time.Millisecond) // out of step with any timer
	}
	return median(times), nil
}

// retry repeats an attempt until it succeeds or ctx ends.
func retry(ctx context.Context, attempt func() error) error {
	for {
		if err := attempt(); err == nil || ctx.Err() != nil {
			return err
		}
		wait.For(ctx, 100*time.Millisecond)
	}
}
