//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// goBenchmark is a Go benchmark, and the bound on one metric of each of its cases.
type goBenchmark struct {
	pkg, name, metric string
	target            func(r *report, name string, bound, measured float64)
	bound             float64
}

var goBenchmarks = []goBenchmark{
	{"./agent/internal/domain/schedule/placement", "Reschedule", "x-bare", (*report).atMost, 4},
	{"./agent/internal/domain/schedule/placement", "Throughput", "placements/s", (*report).atLeast, 100_000},
	{"./agent/internal/domain/schedule/placement", "LikeChildren", "ns/op", (*report).atMost, 1_000_000},
	{"./agent/internal/domain/schedule/placement", "Radios", "ms/solve", (*report).atMost, 50},
}

func benchGo(ctx context.Context, _ options, out *report) error {
	for _, b := range goBenchmarks {
		_, err := b.run(ctx, out)
		if err != nil {
			return err
		}
	}
	return nil
}

// run adds the benchmark's results to a report, and returns its output.
func (b goBenchmark) run(ctx context.Context, out *report, flags ...string) (string, error) {
	progress("running Benchmark%s of %s", b.name, b.pkg)
	args := append([]string{"test", "-run", "^$", "-bench", "^Benchmark" + b.name + "$", b.pkg}, flags...)
	output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput()
	if err == nil {
		err = b.fold(string(output), out)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", b.name, err, output)
	}
	return string(output), nil
}

// fold reads the result lines: a name, a count, and then pairs of value and unit.
func (b goBenchmark) fold(output string, out *report) error {
	found := false
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		if len(fields) < 4 || !strings.HasPrefix(fields[0], "Benchmark") {
			continue
		}
		name := strings.TrimPrefix(fields[0], "Benchmark")
		var metrics []string
		for i := 2; i+1 < len(fields); i += 2 {
			value, err := strconv.ParseFloat(fields[i], 64)
			if err != nil {
				return err
			}
			unit := fields[i+1]
			metrics = append(metrics, fields[i]+" "+unit)
			if unit == b.metric {
				b.target(out, name+", "+unit, b.bound, value)
				found = true
			}
		}
		out.row("%s\t%s", name, strings.Join(metrics, ", "))
	}
	if !found {
		return fmt.Errorf("it reported no %s", b.metric)
	}
	return nil
}
