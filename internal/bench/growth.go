//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

// expense is what a piece of work took. cpu is that of the supervisor's processes and of the commands that were run.
type expense struct{ cpu, wall time.Duration }

func expenseOf(work func() error) (expense, error) {
	before := cpuTime() + usedBy(unix.RUSAGE_CHILDREN)
	began := time.Now()
	err := work()
	wall := time.Since(began)
	return expense{cpuTime() + usedBy(unix.RUSAGE_CHILDREN) - before, wall}, err
}

func usedBy(who int) time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(who, &usage) // It fails only for an unknown who.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// medianExpense is for work that is short, and can be repeated.
func medianExpense(work func() error) (expense, error) {
	var cpu, wall []time.Duration
	for range 3 {
		one, err := expenseOf(work)
		if err != nil {
			return one, err
		}
		cpu, wall = append(cpu, one.cpu), append(wall, one.wall)
	}
	return expense{median(cpu), median(wall)}, nil
}

// runQuietly runs a command and drops its output.
func runQuietly(cmd *exec.Cmd) error {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	err := cmd.Run()
	if err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, &complaints)
	}
	return nil
}

// shell returns the work of running a script in a folder.
func shell(ctx context.Context, dir, script string) func() error {
	return func() error {
		cmd := exec.CommandContext(ctx, "sh", "-ec", script)
		cmd.Dir = dir
		return runQuietly(cmd)
	}
}

// command returns rh-agent, as an operator of the domain would run it.
func (d *domain) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "RH_ENDPOINT="+client.DefaultAddress, "RH_TOKEN_FILE="+d.tokenFile(token.Operator))
	return cmd
}

// growth compares pieces of work at a usual size and at ten times that. Each is added at the usual size first.
type growth struct {
	names    []string
	expenses map[string][]expense
	floors   map[string]time.Duration
}

// add takes the cost of some work, and the CPU time of the least that it has to do.
func (g *growth) add(name string, measured expense, floor time.Duration) {
	if g.expenses == nil {
		g.expenses, g.floors = map[string][]expense{}, map[string]time.Duration{}
	}
	if !slices.Contains(g.names, name) {
		g.names = append(g.names, name)
	}
	progress("%s: %.0f ms of CPU", name, milliseconds(measured.cpu))
	g.expenses[name], g.floors[name] = append(g.expenses[name], measured), floor
}

// overFloor is the ratio at the larger size.
func (g *growth) overFloor(name string) float64 {
	return float64(g.expenses[name][1].cpu) / float64(g.floors[name])
}

func (g *growth) report(out *report) {
	out.row("in ms\tusual: CPU\twall\tten times: CPU\twall\tgrowth of CPU\tfloor\tover the floor")
	for _, name := range g.names {
		usual, large := g.expenses[name][0], g.expenses[name][1]
		out.row("%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f\t%.0f\t%.1f", name, milliseconds(usual.cpu), milliseconds(usual.wall), milliseconds(large.cpu), milliseconds(large.wall),
			float64(large.cpu)/float64(usual.cpu), milliseconds(g.floors[name]), g.overFloor(name))
	}
}
