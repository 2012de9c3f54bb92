package process

import (
	"math"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

// fullScanEvery bounds how long a recycled pid can pass for the stranger that had it.
const fullScanEvery = 10 * time.Second

// Tracker knows which of the machine's processes belong to which component. One
// scan of /proc serves all components, so the cost grows with their number and
// not with its square.
type Tracker struct {
	// cgroups is the cgroup that is delegated to the agent, or "".
	cgroups string
	uid     int
	// withoutPidfd makes a test behave as an old kernel does.
	withoutPidfd bool

	mu sync.Mutex
	// bySession lacks a process that ended unseen: its pid may have led another session since.
	byInstance map[string]*Process
	bySession  map[int]*Process
	byIdentity map[Identity]*Process
	verdicts   map[int]verdict
	// doubtFrom is the start of the oldest process that may have been taken for a
	// stranger before its component was known.
	doubtFrom    uint64
	lastFullScan time.Time
}

// verdict is whose a process is: nobody's, if owner is nil. It is kept, since a
// process can lose the parent and the session by which it was known.
type verdict struct {
	start uint64
	owner *Process
}

// NewTracker uses cgroups if the agent has been delegated one.
func NewTracker(account Account) *Tracker {
	shedInheritance()
	return &Tracker{cgroups: delegatedCgroup(), uid: account.UID, byInstance: map[string]*Process{}, bySession: map[int]*Process{}, byIdentity: map[Identity]*Process{}}
}

// Cgroup returns the cgroup below which components run, or "".
func (t *Tracker) Cgroup() string { return t.cgroups }

func (t *Tracker) add(p *Process, leadsSession bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byInstance[p.instance], t.byIdentity[p.Identity], t.doubtFrom = p, p, min(t.doubtFrom, p.Start)
	if leadsSession {
		t.bySession[p.PID] = p
	}
}

func (t *Tracker) remove(p *Process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byInstance, p.instance)
	delete(t.byIdentity, p.Identity)
	if t.bySession[p.PID] == p {
		delete(t.bySession, p.PID)
	}
}

// members returns the live processes of p, from a scan that began after the call.
func (t *Tracker) members(p *Process) ([]stat, error) {
	asked := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.lastFullScan.After(asked) {
		if err := t.scan(true); err != nil {
			return nil, err
		}
	}
	return p.members, nil
}

// scan gives each Process its members. Unless full, it does not read again what
// it knows for a stranger.
func (t *Tracker) scan(full bool) error {
	if len(t.byInstance) == 0 {
		t.verdicts = nil
		return nil
	}
	began := time.Now()
	pids, err := listPIDs()
	if err != nil {
		return err
	}
	s := scan{Tracker: t, stats: make(map[int]stat, len(t.byInstance)), fresh: make(map[int]verdict, len(pids))}
	for _, pid := range pids {
		if v, known := t.verdicts[pid]; known && !full && v.owner == nil && v.start < t.doubtFrom {
			s.fresh[pid] = v
		} else if st, err := readStat(pid); err == nil { // otherwise it has ended since the listing
			s.stats[pid] = st
		}
	}
	for _, p := range t.byInstance {
		p.members = nil
	}
	for _, st := range s.stats {
		if owner := s.ownerOf(st); owner != nil && st.running() {
			owner.members = append(owner.members, st)
		}
	}
	t.verdicts, t.doubtFrom = s.fresh, math.MaxUint64
	if full {
		t.lastFullScan = began
	}
	return nil
}

type scan struct {
	*Tracker
	stats map[int]stat
	fresh map[int]verdict
}

func (s scan) ownerOf(st stat) *Process {
	if v, judged := s.fresh[st.PID]; judged {
		return v.owner
	}
	// /proc is not read in one instant, so parents could form a cycle.
	s.fresh[st.PID] = verdict{start: st.Start}
	v, known := s.verdicts[st.PID]
	stands := v.owner == nil && v.start < s.doubtFrom || v.owner != nil && s.byInstance[v.owner.instance] == v.owner
	if !known || v.start != st.Start || !stands {
		v = verdict{st.Start, s.judge(st)}
	}
	s.fresh[st.PID] = v
	return v.owner
}

func (s scan) judge(st stat) *Process {
	if p := s.byIdentity[st.Identity]; p != nil {
		return p
	}
	// The kernel reuses a pid only once no session bears it, so a stranger with the
	// leader's pid shows that the session is over.
	if p := s.bySession[st.session]; p != nil && st.Start >= p.sessionFrom && !s.taken(p.Identity) {
		return p
	}
	if parent, ok := s.stats[st.parent]; ok {
		if p := s.ownerOf(parent); p != nil {
			return p
		}
	}
	if st.PID == os.Getpid() || st.session == 0 && st.residentPages == 0 {
		return nil // the agent, or a thread of the kernel
	}
	// A daemon has left both its session and its parent.
	if p := s.byInstance[instanceOfCgroup(st.PID)]; p != nil {
		return p
	}
	if p := s.byInstance[s.markOf(st.PID)]; p != nil && st.Start >= p.Start {
		return p
	}
	return nil
}

func (s scan) taken(leader Identity) bool {
	if holder, ok := s.stats[leader.PID]; ok {
		return holder.Start != leader.Start
	}
	_, stranger := s.fresh[leader.PID]
	return stranger
}

// markOf returns the instance in a process's environment. Anybody can copy that,
// so it counts only for the components' own user.
func (t *Tracker) markOf(pid int) string {
	if !t.owns(pid) {
		return ""
	}
	return variable(pid, api.VarInstance)
}

func (t *Tracker) owns(pid int) bool {
	var info unix.Stat_t
	return unix.Stat(procFile(pid, ""), &info) == nil && int(info.Uid) == t.uid
}

// Find returns the first process of an instance whose launch an agent began but
// did not live to record, or the zero Identity.
func (t *Tracker) Find(instance string) (Identity, error) {
	pids, err := listPIDs()
	var first Identity
	for _, pid := range pids {
		st, err := readStat(pid)
		if err == nil && st.session == pid && st.running() && (first.PID == 0 || st.compare(first) < 0) && t.markOf(pid) == instance {
			first = st.Identity
		}
	}
	return first, err
}
