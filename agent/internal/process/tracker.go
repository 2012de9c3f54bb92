package process

import (
	"math"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

// fullScanEvery bounds how long a reused pid can be mistaken for the unrelated process that had it.
const fullScanEvery = 10 * time.Second

// Tracker knows which of the machine's processes belong to which component. One
// scan of /proc serves all components, so the cost grows with their number and
// not with its square.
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
	recheckFrom  uint64
	lastFullScan time.Time
}

// attribution says which component a process belongs to, or nil for none. It is kept, since a
// process can lose the parent and the session by which it was known.
type attribution struct {
	start     uint64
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

// scan gives each Process its members. Unless full, it skips the processes
// that are known to belong to no component.
func (t *Tracker) scan(full bool) error {
	if len(t.byInstance) == 0 {
		t.attributions = nil
		return nil
	}
	began := time.Now()
	pids, err := listPIDs()
	if err != nil {
		return err
	}
	s := scan{Tracker: t, stats: make(map[int]stat, len(t.byInstance)), fresh: make(map[int]attribution, len(pids))}
	for _, pid := range pids {
		if v, known := t.attributions[pid]; known && !full && v.component == nil && v.start < t.recheckFrom {
			s.fresh[pid] = v
		} else if st, err := readStat(pid); err == nil { // otherwise it has ended since the listing
			s.stats[pid] = st
		}
	}
	for _, p := range t.byInstance {
		p.members = nil
	}
	for _, st := range s.stats {
		if component := s.componentOf(st); component != nil && st.running() {
			component.members = append(component.members, st)
		}
	}
	t.attributions, t.recheckFrom = s.fresh, math.MaxUint64
	if full {
		t.lastFullScan = began
	}
	return nil
}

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
	valid := v.component == nil && v.start < s.recheckFrom || v.component != nil && s.byInstance[v.component.instance] == v.component
	if !known || v.start != st.Start || !valid {
		v = attribution{st.Start, s.attribute(st)}
	}
	s.fresh[st.PID] = v
	return v.component
}

// attribute finds the component of a process that no earlier scan has placed.
func (s scan) attribute(st stat) *Process {
	if p := s.byIdentity[st.Identity]; p != nil {
		return p
	}
	// The kernel reuses a pid only once no session bears it, so another process with the
	// leader's pid shows that the session is over.
	if p := s.bySession[st.session]; p != nil && st.Start >= p.sessionFrom && !s.pidReused(p.Identity) {
		return p
	}
	if parent, ok := s.stats[st.parent]; ok {
		if p := s.componentOf(parent); p != nil {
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
	if p := s.byInstance[s.instanceVariable(st.PID)]; p != nil && st.Start >= p.Start {
		return p
	}
	return nil
}

// pidReused reports whether another process now has the leader's pid.
func (s scan) pidReused(leader Identity) bool {
	if holder, ok := s.stats[leader.PID]; ok {
		return holder.Start != leader.Start
	}
	_, unrelated := s.fresh[leader.PID]
	return unrelated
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
