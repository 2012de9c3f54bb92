//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
)

// benchFits compares the solver with CBC and CaDiCaL. The work is done by a Go benchmark, since
// the solver's package is internal to the agent.
func benchFits(ctx context.Context, o options, out *report) error {
	for _, program := range []string{"cbc", "cadical", "prlimit"} {
		_, err := exec.LookPath(program)
		if err != nil {
			return fmt.Errorf("it needs Debian's packages coinor-cbc, cadical and util-linux: %w", err)
		}
	}
	share := goBenchmark{"./agent/internal/domain/schedule/placement", "Fits", "%-of-theirs", (*report).atLeast, 99}
	output, err := share.run(ctx, out, "-benchtime=1x", fmt.Sprint("-puzzles=", o.puzzles), fmt.Sprint("-puzzle-seed=", o.seed))
	if err != nil {
		return err
	}
	// The same results are judged again, by their times.
	var times report
	err = goBenchmark{metric: "x-their-time", target: (*report).atMost, bound: 0.1}.fold(output, &times)
	out.targets = append(out.targets, times.targets...)
	return err
}
