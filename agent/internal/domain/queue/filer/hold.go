package filer

const (
	shortestHold = 2
	longestHold  = 32
	// A suspension within this many cycles after a hold has ended is a relapse: the jobs were resumed too early.
	relapseCycles = 16
)

// Hold keeps suspended jobs from resuming too early. Each relapse doubles it, so
// that a filer with no good number of jobs does not stop and start one all the time.
type Hold struct {
	// Length and Remaining count cycles with the latency at or under its target.
	Length    int `json:"length,omitempty"`
	Remaining int `json:"remaining,omitempty"`
	// Since counts the cycles after the hold ended.
	Since int `json:"since,omitempty"`
}

func (h *Hold) begin() {
	if h.Remaining == 0 {
		h.Length = clamp(2*h.Length, shortestHold, longestHold)
	}
	h.Remaining, h.Since = h.Length, 0
}

// pass counts a cycle in which nothing was suspended.
func (h *Hold) pass(lowLatency bool) {
	switch {
	case h.Remaining > 0 && lowLatency:
		h.Remaining--
	case h.Remaining == 0 && h.Length > 0:
		h.Since++
		if h.Since >= relapseCycles {
			*h = Hold{}
		}
	}
}
