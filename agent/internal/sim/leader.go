package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

const (
	downAfter = 10 * time.Second
	// firstReportWait is how long a new leader keeps users waiting for nodes that have not reported.
	firstReportWait = 5 * time.Second
)

// leader does for a core what package domain does: it commits in batches, holds replies
// back until what they tell of is stored, and keeps the nodes' long polls.
type leader struct {
	life
	core        *core.Core
	name        string
	started     time.Duration
	connections []connection
	// busy is set while a batch is being stored. writing has those who wait for
	// that batch, and gathering those who wait for the next.
	busy               bool
	writing, gathering []func(error)
	// wakeups counts those of each node, and polls has the requests that wait for the next.
	wakeups map[string]int
	polls   map[string][]func()
	// answers are by their cursors.
	answers map[string]assigned
	// replacing is set while a replacement waits for its search.
	replacing bool
}

func (w *world) startLeader() {
	l := &leader{life: life{w: w}, name: fmt.Sprint("leader", w.nextSerial()), started: w.now, wakeups: map[string]int{}, polls: map[string][]func(){}, answers: map[string]assigned{}}
	w.log("%s starts", l.name)
	var err error
	l.core, err = core.New(core.Options{DownAfter: downAfter, Seed: l.name}, w.store)
	w.must(err)
	if l.core.Credentials() == nil {
		l.core.SetCredentials(state.Credentials{RevisionKey: "key"})
	}
	l.core.Start(w.read(w.skew), api.Storage{})
	w.leader = l
	l.tick()
}

// stopLeader ends the leader at once. A batch that it is writing may or may not be stored.
func (w *world) stopLeader() {
	w.leader.over = true
	for _, c := range w.leader.connections {
		c.reset()
	}
	w.leader = nil
}

func (l *leader) connected(c connection) {
	l.connections = append(slices.DeleteFunc(l.connections, func(c connection) bool { return *c.finished }), c)
}

// step gives the core the time, runs do, and carries out the effects.
func (l *leader) step(do func()) {
	l.core.SetTime(l.w.read(l.w.skew))
	do()
	for _, wakeup := range l.core.TakeEffects().Wakeups {
		l.wakeups[wakeup.Node]++
		for _, answer := range l.polls[wakeup.Node] {
			l.stepAfter(0, answer)
		}
		delete(l.polls, wakeup.Node)
	}
}

func (l *leader) stepAfter(delay time.Duration, do func()) { l.after(delay, func() { l.step(do) }) }

func (l *leader) tick() {
	l.stepAfter(gpp.SamplePeriod, func() {
		l.w.judge.noteSilence()
		l.core.Tick(false)
		if !l.replacing {
			l.replaceSlowly(new(schedule.Attempt))
		}
		if l.w.chance(0.03) {
			l.core.CleanUp()
			l.pruneFiles()
		}
		l.commit(func(error) {})
		l.tick()
	})
}

// replaceSlowly makes the replacements that need a search, and lets other steps in during each.
func (l *leader) replaceSlowly(attempt *schedule.Attempt) {
	l.replacing = false
	for l.core.HasSlowReplacements() {
		err := l.core.ReplaceNext(attempt)
		if errors.Is(err, schedule.ErrUnfinished) {
			attempt.Solve()
			l.replacing = true
			l.stepAfter(l.w.moment(), func() { l.replaceSlowly(attempt) })
			return
		}
		attempt = new(schedule.Attempt)
	}
}

// commit calls then when all that has changed so far is stored, or has been undone.
func (l *leader) commit(then func(error)) {
	switch {
	case l.core.Dirty():
		l.gathering = append(l.gathering, then)
		if !l.busy {
			l.write()
		}
	case l.busy:
		l.writing = append(l.writing, then)
	default:
		then(nil)
	}
}

func (l *leader) write() {
	w := l.w
	writes, err := l.core.BeginCommit()
	w.must(err)
	l.busy, l.writing, l.gathering = true, l.gathering, nil
	l.after(w.moment(), func() {
		var outcome error
		if w.chance(w.weather.writeFaults) {
			w.struck("a write of the domain fails", l.name)
			outcome = errDisk
		}
		// With etcd, a write that is reported as failed may have been stored.
		if outcome == nil || w.chance(0.3) {
			w.store.commit(writes)
			for _, write := range writes {
				if write.Table == "tombstones" {
					w.judge.tombstoned[write.Key] = true
				}
				w.log("%s stores %s/%s %08x", l.name, write.Table, write.Key, crc32.ChecksumIEEE(write.Value))
			}
		}
		l.stepAfter(w.moment(), func() { l.written(outcome) })
	})
}

func (l *leader) written(outcome error) {
	err := l.core.EndCommit(outcome, l.w.store)
	waiting := l.writing
	l.busy, l.writing = false, nil
	if err != nil {
		waiting, l.gathering = append(waiting, l.gathering...), nil
	}
	for _, then := range waiting {
		then(err)
	}
	if l.gathering != nil {
		l.write()
	}
}

// replyWhenStored is the reply to a request whose answer tells of records.
func replyWhenStored[T any](l *leader, reply func(T, error), answer T, refusal error) {
	l.commit(func(err error) {
		if err != nil {
			reply(*new(T), err)
			return
		}
		reply(answer, refusal)
	})
}

// assignments is a long poll without a time limit, so a wake-up that is missed is never made up for.
func (l *leader) assignments(node, cursor string, reply func(nodeapi.Assignments, error)) {
	current := func() string { return fmt.Sprint(l.name, ".", l.wakeups[node]) }
	woken, _, _ := strings.Cut(cursor, " ")
	respond := func() {
		earlier := l.answers[cursor]
		work, err := l.core.AssignmentsSince(node, earlier.clock)
		work.Cursor = fmt.Sprint(current(), " ", node, " ", len(l.answers))
		l.answers[work.Cursor] = l.checkUnchanged(node, work.Unchanged, earlier)
		l.w.judge.noteAssigned(work)
		replyWhenStored(l, reply, work, err)
	}
	if woken == current() {
		l.polls[node] = append(l.polls[node], respond)
		return
	}
	respond()
}

// assigned is what a node has once it has got the assignments with some cursor.
type assigned struct {
	clock     int
	instances map[string]string
}

// checkUnchanged fails the run if an assignment that is left out differs from the one that the node has.
func (l *leader) checkUnchanged(node string, unchanged []string, earlier assigned) assigned {
	all, _ := l.core.Assignments(node) // A refusal has none.
	now := assigned{l.core.State.Clock, map[string]string{}}
	for _, a := range all.Instances {
		a.Seen = "" // Only a new agent has a use for it.
		encoded, _ := json.Marshal(a)
		now.instances[a.ID] = string(encoded)
	}
	for _, id := range unchanged {
		if now.instances[id] != earlier.instances[id] {
			l.w.fail("%s is not told that %s has become %s", node, earlier.instances[id], now.instances[id])
		}
	}
	return now
}

func (l *leader) report(node string, report nodeapi.Report, reply func(nodeapi.Receipt, error)) {
	l.w.judge.noteSilence() // The node counts as down until this moment.
	receipt, changed, err := l.core.Report(node, report)
	if err == nil {
		l.w.judge.heard[node] = l.w.now
	}
	if changed {
		replyWhenStored(l, reply, receipt, err)
		return
	}
	reply(receipt, err)
}

// serveUser answers with what request returns. It repeats one that is unfinished, as its attempt asks.
func serveUser[T any](l *leader, request func(*core.Core, *schedule.Attempt) (T, error), attempt *schedule.Attempt, reply func(T, error)) {
	again := func() { serveUser(l, request, attempt, reply) }
	if l.w.now < l.started+firstReportWait && !l.core.AllHaveReported() {
		l.stepAfter(retryPause, again)
		return
	}
	answer, err := request(l.core, attempt)
	switch {
	case !errors.Is(err, schedule.ErrUnfinished):
		replyWhenStored(l, reply, answer, err)
	case attempt.NeedsSolve():
		attempt.Solve()
		l.stepAfter(l.w.moment(), again)
	default:
		l.stepAfter(attempt.RetryAt.Sub(l.w.read(l.w.skew)), again)
	}
}
