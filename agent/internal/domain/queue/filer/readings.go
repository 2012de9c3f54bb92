package filer

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// hungFactor times L3 stands for a hung mount. It is high enough to take the
// filtered latency over L3 at once, and low enough to be forgotten soon after.
const hungFactor = 3

// NodeReading is the last sample that was taken from a node.
type NodeReading struct {
	Series   string `json:"series"`
	Sequence uint64 `json:"sequence"`
	// Latency is nil if the sample held no measurement.
	Latency *float64 `json:"latency,omitempty"`
}

// Forget drops what is known of a node that has left the domain for good.
func (c *Controller) Forget(node string) {
	c.Nodes = maps.Clone(c.Nodes)
	delete(c.Nodes, node)
}

// measure feeds the median of the new samples to the filter, and returns it
// with a description. It leaves Blind above zero if there was none.
func (c *Controller) measure(limits api.LatencyLimits, samples map[string]nodeapi.LatencySample) (latest float64, seen string) {
	values := c.take(limits, samples)
	if len(values) == 0 {
		c.Blind++
		return 0, fmt.Sprintf("no new measurement for %d cycles", c.Blind)
	}
	slices.Sort(values)
	latest = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	if c.State == "" {
		c.Latency = latest
	}
	c.Latency += latencyWeight * (latest - c.Latency)
	c.State, c.Blind = limits.State(c.Latency), 0
	return latest, fmt.Sprintf("%s at %.1f ms, after a median of %.1f ms over %d of %d nodes", c.State, c.Latency, latest, len(values), len(samples))
}

// take marks the samples as used, and returns the latencies of those that were not.
func (c *Controller) take(limits api.LatencyLimits, samples map[string]nodeapi.LatencySample) (values []float64) {
	nodes := make(map[string]NodeReading, len(samples))
	maps.Copy(nodes, c.Nodes)
	for node, sample := range samples {
		if last, ok := nodes[node]; ok && last.Series == sample.Series && last.Sequence >= sample.Sequence {
			continue
		}
		reading := NodeReading{Series: sample.Series, Sequence: sample.Sequence}
		if ms := sample.Milliseconds; sample.Hung {
			reading.Latency = new(hungFactor * limits.L3)
		} else if ms != nil && *ms >= 0 && *ms <= api.MaxLatencyMS {
			reading.Latency = new(*ms)
		}
		nodes[node] = reading
		if reading.Latency != nil {
			values = append(values, *reading.Latency)
		}
	}
	c.Nodes = nodes
	return values
}
