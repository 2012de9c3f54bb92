//go:build linux

// Command bench measures rh-agent beside Nomad's raw_exec driver in one run.
// `make bench` builds and starts it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const compared = 100

var scaled = []int{300, 1000}

func main() {
	agent := flag.String("agent", "bin/rh-agent", "the agent to measure")
	nomad := flag.String("nomad", "", "the Nomad to measure beside it, if any")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := isolated(ctx, func() error { return run(ctx, *agent, *nomad) })
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, agentPath, nomadPath string) error {
	var failure error
	take := func(name string, s supervisor, count int) result {
		if failure != nil {
			return result{}
		}
		fmt.Fprintf(os.Stderr, "measuring %s with %d components\n", name, count)
		r, err := measure(ctx, s, count)
		if r.name = name; err != nil {
			failure = fmt.Errorf("%s: %w", name, err)
		}
		return r
	}

	ours := []result{take("rh-agent", &agent{path: agentPath}, compared)}
	var theirs []result
	if nomadPath != "" {
		theirs = append(theirs, take("Nomad", &nomad{path: nomadPath, logs: true}, compared), take("Nomad, logs off", &nomad{path: nomadPath}, compared))
	}
	for _, count := range scaled {
		ours = append(ours, take("rh-agent", &agent{path: agentPath}, count))
	}
	if failure != nil {
		return failure
	}
	return report(os.Stdout, ours, theirs)
}
