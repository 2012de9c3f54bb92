package api

// FilerState is the band that a filer's filtered latency is in. It is empty
// while the filer is not measured.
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
