package gpp

import (
	"fmt"

	"terraform-provider-rh/internal/api"
)

// Crossing is a threshold that makes a node BUSY.
type Crossing struct {
	Name string
	// Reason is a clause, as in "its cpu_idle threshold is 0".
	Reason string
}

// crossings tests each threshold. A measurement that is missing crosses none.
func crossings(thresholds api.Thresholds, gauges map[string]float64) []Crossing {
	var crossed []Crossing
	for _, g := range api.Gauges {
		limit := g.Threshold(thresholds)
		value, measured := gauges[g.Name]
		side := "under"
		if g.Ceiling {
			side = "over"
		}
		switch {
		case limit == 0:
			crossed = append(crossed, Crossing{g.Name, "its " + g.Name + " threshold is 0"})
		case limit == api.ThresholdOff || !measured:
		case g.Ceiling && value > limit, !g.Ceiling && value < limit:
			crossed = append(crossed, Crossing{g.Name, fmt.Sprintf("its %s is %.1f %s, %s the threshold of %v", g.Name, value, g.Unit, side, limit)})
		}
	}
	return crossed
}
