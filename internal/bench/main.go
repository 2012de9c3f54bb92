//go:build linux

// Command bench measures rh-agent and the provider against their targets.
// `make bench` builds and starts it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

type options struct {
	only                   string
	agent, nomad           string
	terraform              string
	provider, nullProvider string
	earlier                string
	soak                   time.Duration
	puzzles, seed          int
}

type part struct {
	name    string
	measure func(context.Context, options, *report) error
	// onRequest keeps it out of a run of all parts.
	onRequest bool
}

var parts = []part{
	{name: "supervision", measure: benchSupervision},
	{name: "health", measure: benchHealth},
	{name: "flows", measure: benchFlows},
	{name: "solver", measure: benchGo},
	{name: "commit", measure: benchCommit},
	{name: "replace", measure: benchReplace},
	{name: "release", measure: benchRelease},
	{name: "plan", measure: benchPlan},
	{name: "destroy", measure: benchDestroy},
	{name: "lifecycle", measure: benchLifecycle},
	{name: "largest-node", measure: benchLargestNode},
	{name: "limits", measure: benchLimits},
	{name: "beside", measure: benchBeside},
	{name: "channels", measure: benchChannels},
	{name: "tap", measure: benchTap},
	{name: "bundles", measure: benchBundles},
	{name: "shipping", measure: benchShipping, onRequest: true},
	{name: "reads", measure: benchReads, onRequest: true},
	{name: "logs", measure: benchLogs},
	{name: "fits", measure: benchFits, onRequest: true},
	{name: "redhawk", measure: benchRedhawk, onRequest: true},
	{name: "soak", measure: benchSoak(inBbolt), onRequest: true},
	{name: "soak-etcd", measure: benchSoak(inEtcd), onRequest: true},
}

func main() {
	var o options
	flag.StringVar(&o.only, "only", "", "the one part to run")
	flag.StringVar(&o.agent, "agent", "bin/rh-agent", "the agent to measure")
	flag.StringVar(&o.nomad, "nomad", "", "the Nomad to measure beside it, if any")
	flag.StringVar(&o.terraform, "terraform", "terraform", "the Terraform to plan with")
	flag.StringVar(&o.provider, "provider", "bin", "the folder of the provider to measure")
	flag.StringVar(&o.nullProvider, "null-provider", "bin/null", "the folder of the provider that does nothing")
	flag.StringVar(&o.earlier, "earlier", "bin/earlier", "the folder with the provider and the agent of release 0.1.0")
	flag.DurationVar(&o.soak, "soak", 10*time.Minute, "how long the soak lasts")
	flag.IntVar(&o.puzzles, "puzzles", 8, "how many problems of each family the fits part solves")
	flag.IntVar(&o.seed, "seed", 1000, "the seed of those problems")
	port := flag.Int("listen", 0, "be a component of the health part, which listens on this port")
	stage := flag.Bool("stage", false, "be a component of the flows part")
	flag.Parse()
	if *stage {
		log.Fatal(becomeStage())
	}
	if *port != 0 {
		log.Fatal(becomeListener(*port))
	}
	// The simulated nodes share the cores with the agent, so they trade memory for CPU.
	debug.SetGCPercent(400)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := isolated(ctx, func() error { return run(ctx, o) })
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	chosen := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.name != o.only && (o.only != "" || p.onRequest) })
	if len(chosen) == 0 {
		var names []string
		for _, p := range parts {
			names = append(names, p.name)
		}
		return fmt.Errorf("%q is none of the parts %v", o.only, names)
	}
	for _, p := range chosen {
		var out report
		if err := p.measure(ctx, o, &out); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		if err := out.print(os.Stdout, p.name); err != nil {
			return err
		}
	}
	return nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
