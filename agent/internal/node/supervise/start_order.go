package supervise

import (
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// StartOrder lets a node start REDHAWK components one after another, without a call to the domain for
// each. The domain orders all their starts at once, with StartsInTurn, and each such order is kept from
// its instance until those with a lower start order have started. Nothing is stored, since the next agent
// gets the same assignments. The zero value is ready for use, and it is not safe for concurrent use.
type StartOrder struct {
	// assignments are the latest, and are kept only while held has an entry.
	assignments []model.Assignment
	held        map[string]bool
}

// Records returns the record of an instance, or false if the node has none.
type Records func(id string) (Record, bool)

// Take returns the domain's assignments as the instances are to get them now. unchanged has the IDs of those that
// the domain has left out, as they are the same as before. In a create it does so only for whole waveforms.
func (s *StartOrder) Take(assignments []model.Assignment, unchanged []string, recordOf Records) []model.Assignment {
	kept := slices.DeleteFunc(slices.Clone(s.assignments), func(a model.Assignment) bool { return !slices.Contains(unchanged, a.ID) })
	assignments = append(kept, assignments...)
	// By waveform, turn has the lowest start order at which a start is outstanding.
	turn, held := map[string]int64{}, map[string]bool{}
	for _, a := range assignments {
		if a.Control == nil || !a.Control.Started {
			continue
		}
		r, _ := recordOf(a.ID)
		lowest, found := turn[a.Waveform]
		if !r.WasStarted && r.Status.State != api.StateFinished && (!found || a.Policy.StartOrder < lowest) {
			turn[a.Waveform] = a.Policy.StartOrder
		}
	}
	given := append([]model.Assignment(nil), assignments...)
	for i, a := range assignments {
		lowest, found := turn[a.Waveform]
		if !a.StartsInTurn || !found || a.Policy.StartOrder <= lowest {
			continue
		}
		if r, _ := recordOf(a.ID); r.Control == nil || !r.Control.Started {
			given[i].Control, held[a.ID] = r.Control, true
		}
	}
	*s = StartOrder{}
	if len(held) > 0 {
		s.assignments, s.held = assignments, held
	}
	return given
}

// Release returns the assignments whose turn has come since the last call. It is to be called when a record has changed.
func (s *StartOrder) Release(recordOf Records) (due []model.Assignment) {
	wasHeld := s.held
	for _, a := range s.Take(s.assignments, nil, recordOf) {
		if wasHeld[a.ID] && !s.held[a.ID] {
			due = append(due, a)
		}
	}
	return due
}
