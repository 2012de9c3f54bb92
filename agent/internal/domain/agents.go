package domain

import (
	"context"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// firstReportWait is how long a domain that has just started holds its
// answers back for nodes that have not reported to it.
const firstReportWait = 5 * time.Second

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

	// generation counts changes to the node's assignments, and closes changed. The node last asked at fetched.
	generation, fetched int
	inBacklog           bool
	changed             chan struct{}
	// queries wait here for the node to poll.
	queries chan api.Query
}

type componentKey struct{ waveform, component string }

func (d *Domain) link(name string) *link {
	if d.links[name] == nil {
		d.links[name] = &link{changed: make(chan struct{}), queries: make(chan api.Query)}
	}
	return d.links[name]
}

// notify wakes the node's long poll.
func (d *Domain) notify(node string) {
	l := d.link(node)
	l.generation++
	close(l.changed)
	l.changed = make(chan struct{})
}

func (d *Domain) notifyAll() {
	for name := range d.links {
		d.notify(name)
	}
}

func (d *Domain) awaitFirstReports(ctx context.Context) {
	patience := time.Until(d.started.Add(firstReportWait))
	if patience <= 0 {
		return
	}
	d.waitFor(ctx, patience, func() bool {
		return !slices.ContainsFunc(d.allSites(), func(s *site) bool { return !s.down() && !s.link.reported })
	})
}
