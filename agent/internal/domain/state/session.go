package state

import (
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// Session is what the domain has heard from an agent since it started.
type Session struct {
	// Reported is set from the node's first report to this process, and made is when it made its last.
	Reported bool
	Made     api.Moment
	Heard    time.Time
	Load     api.Load
	Cores    map[ComponentKey]*gpp.Millicores
	// Version counts those to its load and to what is charged there.
	Version int
	// Watched is that count as of the last look at its usage.
	Watched int
	Orphans []Orphan
	Samples []api.LatencySample
	// IoRates are by instance.
	IoRates map[string]float64
}

type ComponentKey struct{ Waveform, Component string }

func (db *DB) Session(name string) *Session {
	if db.Sessions[name] == nil {
		db.Sessions[name] = &Session{}
	}
	return db.Sessions[name]
}

// SetLoad records what a node has measured.
func (db *DB) SetLoad(node string, load api.Load) {
	db.Session(node).Load = load
	db.invalidateNode(node)
}

func (db *DB) Connected(node string) bool {
	l := db.Sessions[node]
	return l != nil && db.Now.Sub(l.Heard) < db.DownAfter
}

// RecordUsage shares the load evenly, as that of a host's guests cannot be told apart.
func (l *Session) RecordUsage(reported api.InstanceReport, sharers []string) {
	if reported.IORate > 0 {
		if l.IoRates == nil {
			l.IoRates = map[string]float64{}
		}
		l.IoRates[reported.ID] = reported.IORate
	}
	if reported.Cores != nil {
		for _, component := range sharers {
			l.Cores[ComponentKey{reported.Waveform, component}] = new(gpp.FromCores(min(max(*reported.Cores, 0), api.MaxCores) / float64(len(sharers))))
		}
	}
}
