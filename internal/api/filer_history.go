package api

import "time"

// MaxFilerHistory is how many cycles of a filer a domain remembers: two hours at the default period.
const MaxFilerHistory = 240

// FilerCycle is a filer just after one control cycle.
type FilerCycle struct {
	Time time.Time `json:"time"`
	// LatencyMS is nil if there was no fresh measurement, and Limit if nothing was held back.
	LatencyMS *float64 `json:"latency_ms,omitempty"`
	Limit     *int     `json:"limit,omitempty"`
	Running   int      `json:"running"`
}
