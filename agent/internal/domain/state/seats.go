package state

import "time"

// Seats is what this process knows of the licence server behind a pool that has a free_command.
type Seats struct {
	// Query is the ID of the run of the command that is under way, or "".
	// Node was the last to be asked for one, at the time Asked.
	Query, Node string
	Asked       time.Time
	// Next is the earliest time for another run. Count is good until then.
	Next time.Time
	// Count is nil before the first run and after a failure.
	Count *SeatCount
	// Failures counts the failed runs in a row, and Problem describes the last.
	Failures int
	Problem  string
}

// SeatCount is a number of free seats. The server was asked for it some time after NotBefore.
type SeatCount struct {
	Free      int64
	NotBefore time.Time
}

// JobRun identifies one process of a job. After a restart the job has to check its seats out again.
type JobRun struct {
	Instance  string
	StartedAt int64
}

// SetSeatQuery asks a node to run a pool's free_command or, with an empty query, withdraws that.
func (db *DB) SetSeatQuery(l *License, node, query string) {
	l.Seats.Node, l.Seats.Query = node, query
	db.wake(node)
}
