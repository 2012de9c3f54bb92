package state

import (
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Session is what this process has heard from one agent. None of it is stored but its orphans.
type Session struct {
	// Reported is when the node's last report came, or zero before its first to this process. Made is when the node made it.
	Reported time.Time
	Made     nodeapi.Moment
	// Heard is the time of its last report or heartbeat. Heartbeats count only until the next report is due.
	Heard, ReportDue time.Time
	Load             nodeapi.Load
	Cores            map[ComponentKey]*gpp.Millicores
	MemoryMB         map[ComponentKey]int64
	// Version counts the changes to its load and to what is charged there.
	Version int
	// Watched is the Version for which its usage state was last checked.
	Watched int
	// Orphans are decoded from the node's row in the table of that name.
	Orphans []Orphan
	Samples []nodeapi.LatencySample
	// FilerLoads are by instance, and then by filer.
	FilerLoads map[string]map[string]float64
	// TakenPorts holds those on which it found other programs, when a plan last asked.
	TakenPorts map[api.SocketPort]bool
}

// ComponentKey identifies a part among all waveforms.
type ComponentKey struct{ Waveform, Component string }

// Session returns the session of a node, and begins one if there is none.
func (db *DB) Session(name string) *Session {
	if db.Sessions[name] == nil {
		db.Sessions[name] = &Session{}
	}
	return db.Sessions[name]
}

// SetLoad records what a node has measured.
func (db *DB) SetLoad(node string, load nodeapi.Load) {
	db.Session(node).Load = load
	db.invalidateNode(node)
}

// Connected reports whether a node has been heard within DownAfter.
func (db *DB) Connected(node string) bool {
	l := db.Sessions[node]
	return l != nil && db.Now.Sub(l.Heard) < db.DownAfter
}

// RecordUsage shares the load evenly, as that of a host's guests cannot be told apart.
func (l *Session) RecordUsage(reported nodeapi.InstanceReport, sharers []string) {
	if len(reported.FilerLoads) > 0 {
		if l.FilerLoads == nil {
			l.FilerLoads = map[string]map[string]float64{}
		}
		l.FilerLoads[reported.ID] = reported.FilerLoads
	}
	if reported.Cores != nil {
		for _, component := range sharers {
			l.Cores[ComponentKey{reported.Waveform, component}] = new(gpp.FromCores(min(max(*reported.Cores, 0), api.MaxCores) / float64(len(sharers))))
		}
	}
}
