package queue

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// A pool with a free_command shares its licence server with others. The domain has one node run the command
// when a job waits for a count, and grants only the seats that were free and are not pending. A seat is
// pending from its grant until a count begins that is sure to include it.

// seatHolder is a job whose process is running, and so has its seats or is about to check them out.
type seatHolder struct {
	state.JobRun
	licenses map[string]int64
}

func (qu *Queue) seatHolders(t *Tally) []seatHolder {
	var holders []seatHolder
	add := func(id string, status api.InstanceStatus, job api.Job) {
		if len(job.Licenses) > 0 && !status.StartedAt.IsZero() && status.State != api.StateSuspended {
			holders = append(holders, seatHolder{state.JobRun{Instance: id, StartedAt: status.StartedAt.UnixNano()}, job.Licenses})
		}
	}
	for _, j := range t.running {
		add(j.ID, j.Status, j.Job.Job)
	}
	for _, o := range qu.UnmanagedJobs() {
		add(o.ID, o.InstanceStatus, *o.Job)
	}
	return holders
}

// checkedOut returns, for each pool that has a count, how many of the seats that jobs hold were checked out before it.
// The count has those as taken already.
func (qu *Queue) checkedOut(t *Tally) map[string]int64 {
	seats := map[string]int64{}
	for name, l := range qu.Licenses.Rows {
		if l.Seats.Count == nil {
			continue
		}
		for _, holder := range qu.seatHolders(t) {
			since, seen := l.RunningSince[holder.JobRun]
			if seen && l.Seats.Count.NotBefore.Sub(since) >= l.Spec.TimeToCheckOut() {
				seats[name] += holder.licenses[name]
			}
		}
	}
	return seats
}

// WatchSeats notes since when each job has been running, by the domain's own clock. It also gives up
// on a node that does not answer, and forgets a count or a failure once no job waits for another.
func (qu *Queue) WatchSeats() {
	var t *Tally
	for name, l := range api.Sorted(qu.Licenses.Rows) {
		if l.Spec.FreeCommand == nil {
			continue
		}
		if t == nil {
			t = qu.tally()
		}
		since := map[state.JobRun]time.Time{}
		for _, holder := range qu.seatHolders(t) {
			if holder.licenses[name] > 0 {
				since[holder.JobRun] = qu.Now
			}
			if earlier, seen := l.RunningSince[holder.JobRun]; seen {
				since[holder.JobRun] = earlier
			}
		}
		l.RunningSince = since

		switch s := l.Seats; {
		case s.Query != "" && (!qu.Connected(s.Node) || qu.Now.Sub(s.Asked) > api.LicenseCommandTimeout+qu.DownAfter):
			qu.TakeSeatCounts(s.Node, []nodeapi.SeatCount{{ID: s.Query, Pool: name, Error: "the node did not answer"}})
		case s.Query == "" && qu.Now.Sub(s.Next) > l.Spec.Interval():
			l.Seats = state.Seats{Node: s.Node}
		}
	}
}

// TakeSeatCounts takes in what a node has counted, if it is what the domain waits for.
func (qu *Queue) TakeSeatCounts(node string, counts []nodeapi.SeatCount) {
	for _, count := range counts {
		l := qu.Licenses.Rows[count.Pool]
		if l == nil || l.Seats.Query == "" || l.Seats.Query != count.ID || l.Seats.Node != node {
			continue
		}
		qu.SetSeatQuery(l, node, "")
		s := &l.Seats
		if count.Error == "" {
			s.Count, s.Failures, s.Problem = &state.SeatCount{Free: min(max(count.Free, 0), api.MaxLicenses), NotBefore: s.Asked}, 0, ""
		} else {
			s.Count, s.Failures, s.Problem = nil, s.Failures+1, api.Printable(fmt.Sprintf("free_command failed on %s: %.300s", node, count.Error))
			qu.Log(slog.LevelWarn, "cannot count the free licences", "license", count.Pool, "problem", s.Problem)
		}
		s.Next = qu.Now.Add(model.CommandPause(l.Spec.Interval(), s.Failures))
	}
}

// SeatQueriesFor returns the commands that a node is to run.
func (qu *Queue) SeatQueriesFor(node string) []nodeapi.SeatQuery {
	var queries []nodeapi.SeatQuery
	for name, l := range api.Sorted(qu.Licenses.Rows) {
		if l.Seats.Query != "" && l.Seats.Node == node {
			queries = append(queries, nodeapi.SeatQuery{ID: l.Seats.Query, Pool: name, Command: l.Spec.FreeCommand, Env: qu.NodeInfo(node).Spec().Env})
		}
	}
	return queries
}

// lacksSeats says why a pool's licence server cannot be relied on for a job's seats, or returns "".
func (q queuePass) lacksSeats(j placedJob, l state.License, count int64) string {
	// Without a release_command, nothing has taken a suspended job's seats from it on the server.
	if l.Spec.FreeCommand == nil || j.Job.SuspendedBy != "" && l.Spec.ReleaseCommand == nil {
		return ""
	}
	pool, s := l.Spec.Name, l.Seats
	q.needsCount[pool] = true
	pending := q.licenses[pool] - q.checkedOut[pool]
	switch {
	case s.Problem != "":
		return "as its " + s.Problem
	case s.Count != nil && s.Count.Free < count:
		return fmt.Sprintf("of which its server has %d free", s.Count.Free)
	case s.Count != nil && s.Count.Free-pending < count:
		return fmt.Sprintf("of which its server has %d free, while other jobs may yet check out %d", s.Count.Free, pending)
	case s.Count == nil || !q.Now.Before(s.Next):
		return "whose free seats are being counted"
	}
	return ""
}

// askForCounts has each free_command run that is due, and that a job waits for.
func (q queuePass) askForCounts() {
	for pool := range api.Sorted(q.needsCount) {
		l := q.Licenses.Rows[pool]
		if l.Seats.Query != "" || q.Now.Before(l.Seats.Next) {
			continue
		}
		nodes := q.countingNodes(pool)
		if len(nodes) == 0 {
			l.Seats = state.Seats{Next: q.Now, Problem: "free_command has no node to run on: it needs one that is up, with an agent newer than release 0.1.0"}
			continue
		}
		// The command stays on a node for as long as it works there.
		turn, found := slices.BinarySearch(nodes, l.Seats.Node)
		if found && l.Seats.Failures > 0 {
			turn++
		}
		l.Seats.Asked = q.Now
		q.SetSeatQuery(l, nodes[turn%len(nodes)], q.NewID())
	}
}

// countingNodes returns, in order, the nodes that may be asked for a count. Those on which
// jobs wait are preferred, since they must be able to reach the licence server.
func (q queuePass) countingNodes(pool string) []string {
	waiting := map[string]bool{}
	for _, j := range slices.Concat(q.suspended, q.queued) {
		waiting[j.Node] = waiting[j.Node] || j.Job.Licenses[pool] > 0
	}
	able, preferred := map[string]bool{}, map[string]bool{}
	for _, s := range q.AllNodes() {
		if s.Node == nil || !q.Connected(s.Name) || !s.Facts().CountsSeats() {
			continue
		}
		able[s.Name] = true
		if waiting[s.Name] {
			preferred[s.Name] = true
		}
	}
	if len(preferred) > 0 {
		able = preferred
	}
	return slices.Sorted(maps.Keys(able))
}
