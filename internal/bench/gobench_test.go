//go:build linux

package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFoldJudgesEachCase(t *testing.T) {
	const output = `goos: linux
BenchmarkSolve/small-2   	      3	 400 ns/op	   2.5 x-bare
BenchmarkSolve/large-2   	      1	 900 ns/op	   5.5 x-bare
PASS
`
	b := goBenchmark{metric: "x-bare", target: (*report).atMost, bound: 5}
	var out report
	require.NoError(t, b.fold(output, &out))
	require.Equal(t, []string{"Solve/small-2, x-bare\tat most 5\t2.500\tholds", "Solve/large-2, x-bare\tat most 5\t5.500\tMISSED"}, out.targets)

	b.metric = "placements/s"
	require.ErrorContains(t, b.fold(output, &out), "no placements/s")
}
