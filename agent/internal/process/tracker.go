package process

import (
	"cmp"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

const (
	// fullScanEvery bounds how long a new process goes unnoticed if it has the pid of one that the last scan saw.
	fullScanEvery = 10 * time.Second
	// rereadEvery bounds the age of what can change while a process sleeps, as when the kernel takes pages from it.
	rereadEvery = 30 * time.Second
)

// Tracker knows which of the machine's processes belong to which component. One scan of /proc
// finds the new processes of all components, and none is made while the machine starts no process.
type Tracker struct {
	cgroups  *cgroupTree
	oomKills oomKills
	uid      int
	// withoutPidfd makes a test behave as an old kernel does.
	withoutPidfd bool

	mu sync.Mutex
	// The components, by three keys. bySession leaves out one whose process ended
	// unseen, as its pid may have led another session since.
	byInstance   map[string]*Process
	bySession    map[int]*Process
	byIdentity   map[Identity]*Process
	attributions map[int]attribution
	// recheckFrom is the start of the oldest component added since the last scan. A process
	// that is no older may belong to it, even if that scan found it to be unrelated.
	recheckFrom uint64
	// lastScan is the latest scan of either kind, and lastReread the latest time that all members were read.
	lastScan, lastFullScan scanTime
	lastReread             time.Time
	// active is set if the last Scan found that a component had run.
	active bool
}

// scanTime is when a scan began, and what countForks returned then.
type scanTime struct {
	began time.Time
	forks int64
}

// attribution says which component a process belongs to, or nil for none. It is kept, since a
// process can lose the parent and the session by which it was known.
type attribution struct {
	start     uint64
	cpuClock  int64
	component *Process
}

// NewTracker uses cgroups if the agent has been delegated one.
func NewTracker(account Account) *Tracker {
	resetInheritedState()
	return &Tracker{cgroups: flatTree(delegatedCgroup()), uid: account.UID, byInstance: map[string]*Process{}, bySession: map[int]*Process{}, byIdentity: map[Identity]*Process{}}
}

// Cgroup returns the cgroup below which components run, or "".
func (t *Tracker) Cgroup() string { return string(t.cgroups.root) }

func (t *Tracker) add(p *Process, leadsSession bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byInstance[p.instance], t.byIdentity[p.Identity], t.recheckFrom = p, p, min(t.recheckFrom, p.Start)
	if leadsSession {
		t.bySession[p.PID] = p
	}
}

func (t *Tracker) remove(p *Process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byInstance, p.instance)
	delete(t.byIdentity, p.Identity)
	p.statFile.close()
	p.cgroupFile.close()
	if t.bySession[p.PID] == p {
		delete(t.bySession, p.PID)
	}
}

// Scan brings the members of all components up to date, for Measure. For a process
// that has not run since the last call, it makes one system call.
func (t *Tracker) Scan() error {
	t.oomKills.sample()
	t.mu.Lock()
	defer t.mu.Unlock()
	rereadAll := time.Since(t.lastReread) > rereadEvery
	if rereadAll {
		t.lastReread = time.Now()
	}
	var failure error
	wasActive := t.active
	t.active = false
	for _, p := range t.byInstance {
		failure = cmp.Or(failure, p.refresh(rereadAll))
		t.active = t.active || p.changed
	}
	// Only a component that has run can have a new process. One more scan
	// follows, since a process can fork and exit while /proc is being read.
	full := time.Since(t.lastFullScan.began) > fullScanEvery
	if full || t.active || wasActive || t.recheckFrom != math.MaxUint64 {
		failure = cmp.Or(failure, t.scan(full))
	}
	return failure
}

// members returns the live processes of p, as they are at some time after the call.
func (t *Tracker) members(p *Process) ([]stat, error) {
	asked := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.lastFullScan.began.After(asked) {
		if err := t.scan(true); err != nil {
			return nil, err
		}
	}
	err := p.refresh(true)
	return p.members, err
}

// refresh reads again all members, or only those that have run, and drops those that have ended.
// It is called with the tracker's lock held.
func (p *Process) refresh(all bool) (failure error) {
	first := slices.IndexFunc(p.members, func(m stat) bool { return all || m.mayHaveChanged() })
	if first < 0 {
		return nil
	}
	members := append(make([]stat, 0, len(p.members)), p.members[:first]...)
	for i, member := range p.members[first:] {
		if i > 0 && !all && !member.mayHaveChanged() {
			members = append(members, member)
			continue
		}
		switch st, err := p.readMember(member.PID); {
		case err == nil && st.Identity == member.Identity && st.running():
			members = append(members, st)
		case err != nil && !isGone(err):
			members, failure = append(members, member), err
		}
	}
	p.members, p.changed = members, true
	return failure
}

// readMember keeps only the file of the first process open. The others may be many, and come and go.
func (p *Process) readMember(pid int) (stat, error) {
	if pid == p.PID {
		return p.statFile.readStat(pid)
	}
	return readStat(pid)
}

// scan adds new processes to the members of their components. Only a full one
// checks that each pid which it knows still belongs to the same process.
func (t *Tracker) scan(full bool) error {
	if len(t.byInstance) == 0 {
		t.attributions, t.lastScan, t.lastFullScan = nil, scanTime{}, scanTime{}
		return nil
	}
	now, last := scanTime{time.Now(), countForks()}, t.lastScan
	if full {
		last = t.lastFullScan
	}
	if now.forks == 0 || now.forks != last.forks || t.recheckFrom != math.MaxUint64 {
		err := t.attributeAll(full)
		if err != nil {
			return err
		}
	}
	t.lastScan = now
	if full {
		t.lastFullScan = now
	}
	return nil
}

func (t *Tracker) attributeAll(full bool) error {
	pids, err := listPIDs()
	if err != nil {
		return err
	}
	s := scan{Tracker: t, stats: map[int]stat{}, fresh: make(map[int]attribution, len(pids))}
	for _, pid := range pids {
		// A process whose clock stands where it did is still the same one.
		v, known := t.attributions[pid]
		if known && t.stillHolds(v) && (!full || v.cpuClock >= 0 && v.cpuClock == cpuClockOf(pid)) {
			s.fresh[pid] = v
			continue
		}
		st, err := readStat(pid)
		if err == nil {
			s.stats[pid] = st
		} else if !isGone(err) {
			return err
		}
	}
	for _, st := range s.stats {
		p := s.componentOf(st)
		if p != nil && st.running() && !slices.ContainsFunc(p.members, func(m stat) bool { return m.Identity == st.Identity }) {
			p.members, p.changed = append(p.members, st), true
		}
	}
	t.attributions, t.recheckFrom = s.fresh, math.MaxUint64
	return nil
}

// stillHolds is false if the process's component has gone, or if it had none and may belong to a new one.
func (t *Tracker) stillHolds(v attribution) bool {
	if v.component == nil {
		return v.start < t.recheckFrom
	}
	return t.byInstance[v.component.instance] == v.component
}

// scan has the stats of the processes that had to be read, and the attributions that it has made or kept.
type scan struct {
	*Tracker
	stats map[int]stat
	fresh map[int]attribution
}

func (s scan) componentOf(st stat) *Process {
	if v, done := s.fresh[st.PID]; done {
		return v.component
	}
	// /proc is not read in one instant, so parents could form a cycle.
	s.fresh[st.PID] = attribution{start: st.Start}
	v, known := s.attributions[st.PID]
	if !known || v.start != st.Start || !s.stillHolds(v) {
		v.component = s.attribute(st)
	}
	s.fresh[st.PID] = attribution{st.Start, st.cpuClock, v.component}
	return v.component
}

// attribute finds the component of a process that no earlier scan has placed.
func (s scan) attribute(st stat) *Process {
	if p := s.byIdentity[st.Identity]; p != nil {
		return p
	}
	// The kernel reuses a pid only once no session bears it, so another process with the
	// leader's pid shows that the session is over.
	if p := s.bySession[st.session]; p != nil && st.Start >= p.sessionFrom && !p.pidReused() {
		return p
	}
	if parent, read := s.stats[st.parent]; read {
		s.componentOf(parent)
	}
	// The parent may not have been read in this scan, and a stranger may have its pid by now.
	if parent := s.fresh[st.parent]; parent.component != nil && !(Identity{st.parent, parent.start}).pidReused() {
		return parent.component
	}
	if st.PID == os.Getpid() || st.session == 0 && st.residentPages == 0 {
		return nil // the agent, or a thread of the kernel
	}
	// A daemon has left both its session and its parent.
	if p := s.byInstance[instanceOfCgroup(st.PID)]; p != nil {
		return p
	}
	if p := s.byInstance[s.instanceVariable(st.PID)]; p != nil && st.Start >= p.Start {
		return p
	}
	return nil
}

// instanceVariable returns the instance in a process's environment. Anybody can copy that,
// so it counts only for the components' own user.
func (t *Tracker) instanceVariable(pid int) string {
	if !belongsTo(pid, t.uid) {
		return ""
	}
	return variable(pid, api.VarInstance)
}

func belongsTo(pid, uid int) bool {
	var info unix.Stat_t
	return unix.Stat(procFile(pid, ""), &info) == nil && int(info.Uid) == uid
}

// Find returns the first process of an instance whose launch an agent began but
// did not live to record, or the zero Identity.
func (t *Tracker) Find(instance string) (Identity, error) {
	pids, err := listPIDs()
	var first Identity
	for _, pid := range pids {
		st, err := readStat(pid)
		if err == nil && st.session == pid && st.running() && (first.PID == 0 || st.compare(first) < 0) && t.instanceVariable(pid) == instance {
			first = st.Identity
		}
	}
	return first, err
}
