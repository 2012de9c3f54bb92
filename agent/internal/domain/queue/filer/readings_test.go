package filer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

type samples = map[string]nodeapi.LatencySample

func measured(milliseconds float64) nodeapi.LatencySample {
	return nodeapi.LatencySample{Milliseconds: &milliseconds}
}

func TestLatencyIsTheMedianOfWhatWasMeasured(t *testing.T) {
	hung := nodeapi.LatencySample{Hung: true}
	for want, given := range map[float64]samples{
		4:  {"a": measured(3), "b": measured(4), "c": hung},
		5:  {"a": measured(4), "b": measured(6)},
		9:  {"a": measured(9), "b": {Absent: true}, "c": {Error: "failed"}, "d": {}, "e": measured(-1)},
		54: {"a": measured(3), "b": hung, "c": hung},
	} {
		var c Controller
		c.Cycle(api.FilerSpec{}, given, Jobs{})
		assert.Equal(t, want, c.Latency)
	}
}

func TestNoSampleIsUsedTwice(t *testing.T) {
	var c Controller
	used := func(series string, sequence uint64) bool {
		c.Cycle(api.FilerSpec{}, samples{"a": {Series: series, Sequence: sequence, Hung: true}}, Jobs{})
		return c.Blind == 0
	}
	assert.True(t, used("x", 5))
	assert.False(t, used("x", 5))
	assert.False(t, used("x", 4))
	c.Cycle(api.FilerSpec{}, nil, Jobs{})
	assert.False(t, used("x", 5), "after the node was away")
	assert.True(t, used("y", 1), "after the node restarted")

	copied := c
	copied.Forget("a")
	assert.Empty(t, copied.Nodes)
	assert.Len(t, c.Nodes, 1)
}
