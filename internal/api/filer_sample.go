package api

// FilerState is the band that a filer's filtered latency is in. It is empty
// until the filer has been measured.
type FilerState string

// The states of a filer.
const (
	FilerOpenLoop     FilerState = "S1-OpenLoop"
	FilerSteady       FilerState = "S2-Steady"
	FilerFeedbackLoop FilerState = "S3-FeedbackLoop"
	FilerPreemption   FilerState = "S4-Preemption"
)

// State returns the band that a latency is in.
func (l LatencyLimits) State(milliseconds float64) FilerState {
	switch {
	case milliseconds <= l.L1:
		return FilerOpenLoop
	case milliseconds <= l.L2:
		return FilerSteady
	case milliseconds <= l.L3:
		return FilerFeedbackLoop
	}
	return FilerPreemption
}

// LatencySample is one node's latest measurement of one filer. At most one of
// the last four fields is set, and none if there was no traffic to measure.
type LatencySample struct {
	Filer string `json:"filer"`
	// Series is drawn anew whenever Sequence starts again, as after a restart.
	Series   string `json:"series"`
	Sequence uint64 `json:"sequence"`

	Milliseconds *float64 `json:"milliseconds,omitempty"`
	Hung         bool     `json:"hung,omitempty"`
	// Absent is set on a node that does not have the filer's path.
	Absent bool   `json:"absent,omitempty"`
	Error  string `json:"error,omitempty"`
}
