package domain

import (
	"cmp"
	"time"

	"terraform-provider-rh/internal/api"
)

// agent is a machine that has joined.
type agent struct {
	// These are of the one certificate that may use the name; see pki.Badge.
	Key        string    `json:"key"`
	Lineage    string    `json:"lineage"`
	Generation int       `json:"generation,omitempty"`
	Facts      api.Facts `json:"facts"`
	// Down is set from its silence until its next report. Doubted is set while it may be
	// the domain that is cut off.
	Down    bool `json:"down,omitempty"`
	Doubted bool `json:"doubted,omitempty"`
	// UsageState and Crossed are what the events have told so far.
	UsageState api.UsageState `json:"usage_state,omitempty"`
	Crossed    []string       `json:"crossed,omitempty"`
}

// node is an rh_node. A retired one was destroyed while in use: it takes no new
// users and goes with the last.
type node struct {
	Ref     api.Ref      `json:"ref"`
	Spec    api.NodeSpec `json:"spec"`
	Origin  *api.Origin  `json:"origin,omitempty"`
	Retired bool         `json:"retired,omitempty"`
}

// reservation retires as a node does.
type reservation struct {
	Ref     api.Ref             `json:"ref"`
	Spec    api.ReservationSpec `json:"spec"`
	Node    string              `json:"node"`
	Retired bool                `json:"retired,omitempty"`
}

type waveform struct {
	Name string  `json:"name"`
	Ref  api.Ref `json:"ref"`
	// Claim is that of the import from which it was made, if any.
	Claim string `json:"claim,omitempty"`
	// Current is nil until the create has succeeded.
	Current *version `json:"current,omitempty"`
	Rollout *rollout `json:"rollout,omitempty"`
	// Instances holds, by ID, those of both versions during a roll-out.
	Instances map[string]*instance `json:"instances"`

	// byNode groups the Instances, and ordered sorts them. Each is nil if that must be redone.
	byNode  map[string][]*instance
	ordered []*instance

	triedReplacing time.Time
	toldStranded   bool
}

// version is a waveform with everything decided, enough to launch it again.
type version struct {
	Spec   api.WaveformSpec `json:"spec"`
	Origin *api.Origin      `json:"origin,omitempty"`
	layout
	Revisions map[string]string `json:"revisions"`
	// Summarized is set if it has large parts, unless 0.1.0 made it. KeptHashes has
	// those of them that are still hashed as 0.1.0 did; see revision.go.
	Summarized bool                `json:"summarized,omitempty"`
	KeptHashes map[string]keptHash `json:"kept_hashes,omitempty"`
	// Listeners are by stream, Nodes by name and Instances by part.
	Listeners map[string]listener     `json:"listeners,omitempty"`
	Nodes     map[string]nodeSettings `json:"nodes,omitempty"`
	Instances map[string]string       `json:"instances"`

	// Choices are by component, and Hosts by a name that is among the Instances too.
	Choices map[string]choice `json:"choices,omitempty"`
	Hosts   map[string]host   `json:"hosts,omitempty"`
	// Tuned holds, by component and id, the values that an operator has set.
	Tuned   tunedValues `json:"tuned,omitempty"`
	HasJobs bool        `json:"has_jobs,omitempty"`
	// Requeued counts, by component, the updates that asked more of its filers or licence pools.
	Requeued map[string]int `json:"requeued,omitempty"`
	// Inherited is by component or host, for those that were adopted.
	Inherited map[string]inheritance `json:"inherited,omitempty"`

	// stake holds for as long as the current version is stakedBeside.
	stake        *stake
	stakedBeside *version
}

// inheritance is what a component keeps of the process that it took over, for as
// long as it stays on that node.
type inheritance struct {
	Node string `json:"node"`
	// Key is that of the environment, which only the node has.
	Key string `json:"key"`
	// Revision, which the import showed, stands for AsFound. That also covers the
	// names and the rh_node, which were not settled at the import.
	Revision string `json:"revision,omitempty"`
	AsFound  string `json:"as_found,omitempty"`
}

// choice is the build of a REDHAWK component that its node runs.
type choice struct {
	ID  string `json:"id"`
	Key string `json:"key"`
	NIC string `json:"nic,omitempty"`
	// Resets counts the times that a value was taken away, which only a restart can do.
	Resets int `json:"resets,omitempty"`
}

// host is a ComponentHost, which the domain adds for the shared libraries on a node.
type host struct {
	Node     string   `json:"node"`
	Guests   []string `json:"guests"`
	Revision string   `json:"revision"`
}

// nodeSettings is what an rh_node gives to each of its components.
type nodeSettings struct {
	Env          map[string]string `json:"env,omitempty"`
	Blacklist    string            `json:"blacklist,omitempty"`
	CORBAAddress string            `json:"corba_address,omitempty"`
}

// listener is the address of a stream.
type listener struct {
	Node string `json:"node"`
	Host string `json:"host"`
	Port int    `json:"port,omitempty"`
	// Open is set once it has been dialled from another node.
	Open bool `json:"open,omitempty"`
}

type instance struct {
	api.Assignment
	Node     string             `json:"node"`
	Revision string             `json:"revision"`
	Status   api.InstanceStatus `json:"-"` // see statuses
	Holding  api.Holding        `json:"holding,omitempty"`
	Job      *job               `json:"job,omitempty"`
	// Reclaimed is set, until its roll-out is through, if the domain had lost its record.
	// While it is Unassigned, only its node has its orders.
	Reclaimed  bool `json:"reclaimed,omitempty"`
	Unassigned bool `json:"unassigned,omitempty"`
	// LastHeard is its state before its node went down.
	LastHeard api.State `json:"last_heard,omitempty"`
	// Awaited is set while the outcome of a roll-out hangs on the instance.
	Awaited bool `json:"awaited,omitempty"`
	// CrashesBefore and FaultBefore were none of that roll-out's doing.
	FaultBefore   string `json:"fault_before,omitempty"`
	CrashesBefore int    `json:"crashes_before,omitempty"`
	// Wanted is what its Control is made from, as its peers come and go.
	Wanted *wanted `json:"wanted,omitempty"`
	Ending bool    `json:"ending,omitempty"`
}

// rollout is a change to a waveform that is under way.
type rollout struct {
	// Phase is stored as flags; see storedRollout.
	Phase Phase `json:"-"`
	// Operations all end with it. There are several if a destroy was asked for again.
	Operations []string `json:"operations"`
	// Next is the version to reach. Even when that has been given up, its
	// capacity is held until the end.
	Next     *version  `json:"next,omitempty"`
	Deadline time.Time `json:"deadline"`
	Repair   []string  `json:"repair,omitempty"`

	// Found is what a takeover adopts before it turns to Next.
	Found *version `json:"found,omitempty"`
	// Reclaimed has such instances by part.
	Reclaimed map[string]string `json:"reclaimed,omitempty"`
	// Slots has, by part, the jobs that had one at the start. It is theirs until the end, for a rollback.
	Slots map[string]job `json:"slots,omitempty"`
	// Failure is why it is RollingBack.
	Failure *api.Problem `json:"failure,omitempty"`
	// TakenPorts are by node, and in use by other programs.
	TakenPorts map[string][]int `json:"taken_ports"`
	Ended      []endedInstance  `json:"ended,omitempty"`
	// Abandoned names the instances whose nodes could not confirm their end.
	Abandoned []string `json:"abandoned,omitempty"`

	// Waiting is what its last step waited for. It is nil from a restart until the next step.
	Waiting *Wait `json:"-"`
}

type endedInstance struct {
	api.Ended
	Component string `json:"component"`
	Node      string `json:"node"`
}

// tombstone orders the end of the instance whose ID is its key.
type tombstone struct {
	Node     string `json:"node"`
	Waveform string `json:"waveform"`
	// Abandoned is set if the instance may run on while its node is down, and
	// Destroyed if nobody has said that the node is off.
	Abandoned bool `json:"abandoned,omitempty"`
	Destroyed bool `json:"destroyed,omitempty"`
}

// operation is kept under the client's idempotency key.
type operation struct {
	api.Operation
	Name     string    `json:"name"`
	Accepted time.Time `json:"accepted"`
}

// versions returns those that hold capacity.
func (w *waveform) versions() []*version {
	var versions []*version
	if w.Current != nil {
		versions = append(versions, w.Current)
	} else if w.Rollout != nil && w.Rollout.Found != nil {
		versions = append(versions, w.Rollout.Found)
	}
	if w.Rollout != nil && w.Rollout.Next != nil {
		versions = append(versions, w.Rollout.Next)
	}
	return versions
}

// nodeOf returns the node of a component or a host, or "".
func (v *version) nodeOf(name string) string { return cmp.Or(v.Placement[name], v.Hosts[name].Node) }

// target returns the version that the waveform is heading for, or nil for none.
func (w *waveform) target() *version {
	if w.Rollout == nil {
		return w.Current
	}
	switch w.Rollout.Phase {
	case Adopting:
		return w.Rollout.Found
	case RollingBack:
		return w.Current
	case Destroying:
		return nil
	}
	return w.Rollout.Next
}

// ref returns the live resource of that name, or the zero Ref.
func (d *Core) ref(kind api.Kind, name string) api.Ref {
	if n := d.nodes.rows[name]; kind == api.KindNode && n != nil && !n.Retired {
		return n.Ref
	}
	if r := d.reservations.rows[name]; kind == api.KindReservation && r != nil && !r.Retired {
		return r.Ref
	}
	if w := d.waveforms.rows[name]; kind == api.KindWaveform && w != nil {
		return w.Ref
	}
	if f := d.filers.rows[name]; kind == api.KindFiler && f != nil && !f.Retired {
		return f.Ref
	}
	if l := d.licenses.rows[name]; kind == api.KindLicense && l != nil && !l.Retired {
		return l.Ref
	}
	return api.Ref{}
}
