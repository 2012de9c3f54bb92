package domain

import (
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// link is what the domain has heard from an agent since it started.
type link struct {
	// reported is set from the node's first report to this process, and made is when it made its last.
	reported bool
	made     api.Moment
	heard    time.Time
	load     api.Load
	cores    map[componentKey]*gpp.Millicores
	// changes counts those to its load and to what is charged there.
	changes int
	// watched is that count as of the last look at its usage.
	watched int
	orphans []orphan
	samples []api.LatencySample
	// ioRates are by instance.
	ioRates map[string]float64
}

type componentKey struct{ waveform, component string }

func (d *Core) link(name string) *link {
	if d.links[name] == nil {
		d.links[name] = &link{}
	}
	return d.links[name]
}

// setLoad records what a node has measured.
func (d *Core) setLoad(node string, load api.Load) {
	d.link(node).load = load
	d.unsettle(node)
}
