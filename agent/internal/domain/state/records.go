package state

import (
	"encoding/json"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Agent is a machine that has joined.
type Agent struct {
	// Key, Lineage and Generation identify the one certificate that may use the name; see pki.NodeCert.
	Key        string      `json:"key"`
	Lineage    string      `json:"lineage"`
	Generation int         `json:"generation,omitempty"`
	Facts      model.Facts `json:"facts"`
	// Down is set once it has been silent for too long, until its next report. Doubted is also set if the silence may be
	// because the domain itself is cut off.
	Down    bool `json:"down,omitempty"`
	Doubted bool `json:"doubted,omitempty"`
	// Unheard is set from a restore until its next report.
	Unheard bool `json:"unheard,omitempty"`
	// OnFormerCA is set from a replacement of the CA until it uses a certificate of the new one.
	OnFormerCA bool `json:"on_former_ca,omitempty"`
	// UsageState and Crossed are the usage state and the exceeded thresholds as the latest events gave them.
	UsageState api.UsageState `json:"usage_state,omitempty"`
	Crossed    []string       `json:"crossed,omitempty"`
}

// Node is an rh_node. A retired one was destroyed while in use: it takes no new
// users and goes with the last.
type Node struct {
	Ref     api.Ref      `json:"ref"`
	Spec    api.NodeSpec `json:"spec"`
	Origin  *api.Origin  `json:"origin,omitempty"`
	Retired bool         `json:"retired,omitempty"`
	// Bitstreams has, by api.AcceleratorProvider, the accelerators whose definitions have changed.
	Bitstreams map[string]Bitstream `json:"bitstreams,omitempty"`
	// Next is a change to accelerators that are held. It takes effect once their holders run with it.
	Next *Node `json:"next,omitempty"`
	// Reprogramming is the key of the operation that restarts them. It is "" while Next waits for other nodes to change too.
	Reprogramming string `json:"reprogramming,omitempty"`

	// definitions caches Definition, as a command may be large and have many holders.
	definitions map[string]string
}

func (n *Node) identity() (api.Ref, bool) { return n.Ref, n.Retired }
func (n *Node) retire()                   { n.Retired = true }

func (n *Node) set(ref api.Ref, change api.Change, before resourceRecord) {
	*n = Node{Ref: ref, Spec: *change.Node, Origin: change.Origin}
	// A node can be fenced while a reprogramming is taken back.
	if was, existed := before.(*Node); existed && was.Reprogramming != "" {
		n.Next, n.Reprogramming = was.Next, was.Reprogramming
	}
}

func (n *Node) describe(db *DB, resource *api.Resource) {
	resource.Node, resource.Origin = &n.Spec, n.Origin
	if a := db.Agents.Rows[n.Spec.Name]; a != nil {
		resource.Hardware = new(n.Spec.Hardware(a.Facts.Hardware))
	}
}

// Reservation is an rh_hostcollocation_reservation. Like a Node, it retires if it is destroyed while in
// use.
type Reservation struct {
	Ref     api.Ref             `json:"ref"`
	Spec    api.ReservationSpec `json:"spec"`
	Node    string              `json:"node"`
	Retired bool                `json:"retired,omitempty"`
}

func (r *Reservation) identity() (api.Ref, bool) { return r.Ref, r.Retired }
func (r *Reservation) retire()                   { r.Retired = true }

func (r *Reservation) set(ref api.Ref, change api.Change, _ resourceRecord) {
	*r = Reservation{Ref: ref, Spec: *change.Reservation, Node: change.Placement[change.Name]}
}

func (r *Reservation) describe(_ *DB, resource *api.Resource) {
	workload := r.Workload()
	resource.Spec, resource.Placement = workload.Spec, workload.Placement
}

// Waveform is an rh_waveform, with its instances and any roll-out that is under way.
type Waveform struct {
	Name string  `json:"name"`
	Ref  api.Ref `json:"ref"`
	// Claim identifies the import from which the waveform was made, if there was one.
	Claim string `json:"claim,omitempty"`
	// Current is nil until the create has succeeded.
	Current *Version `json:"current,omitempty"`
	Rollout *Rollout `json:"rollout,omitempty"`
	// Instances holds, by ID, those of both versions during a roll-out.
	Instances map[string]*Instance `json:"instances"`

	// Allocations are those that it has ordered on devices.
	Allocations []DeviceAllocation `json:"allocations,omitempty"`

	// byNode groups the Instances, and ordered sorts them. Each is nil if that must be redone.
	byNode  map[string][]*Instance
	ordered []*Instance
	// changedAt is the DB's Clock when the assignments of its instances may last have changed.
	changedAt int

	TriedReplacing   time.Time `json:"-"`
	NextSearch       time.Time `json:"-"`
	ReportedStranded bool      `json:"-"`
}

// Version is a waveform with everything decided, enough to launch it again.
type Version struct {
	Spec   api.WaveformSpec `json:"spec"`
	Origin *api.Origin      `json:"origin,omitempty"`
	Layout
	Revisions map[string]string `json:"revisions"`
	// Summarized is set if it has large parts, unless 0.1.0 made it. KeptHashes has
	// those of them that are still hashed as 0.1.0 did; see schedule/revision.go.
	Summarized bool                `json:"summarized,omitempty"`
	KeptHashes map[string]KeptHash `json:"kept_hashes,omitempty"`
	// Listeners are by stream, Nodes by name and Instances by part.
	Listeners map[string]Listener     `json:"listeners,omitempty"`
	Nodes     map[string]NodeSettings `json:"nodes,omitempty"`
	Instances map[string]string       `json:"instances"`

	// Peers has, by connection, the external ports of other waveforms that it dials.
	Peers map[string]Peer `json:"peers,omitempty"`
	// NewPorts holds, until it has been rolled out, the streams whose ports the nodes must find free.
	NewPorts map[string]bool `json:"new_ports,omitempty"`

	// Choices are by component, and Hosts by a name that is among the Instances too.
	Choices map[string]Choice `json:"choices,omitempty"`
	Hosts   map[string]Host   `json:"hosts,omitempty"`
	// Tuned holds, by component and id, the values that an operator has set.
	Tuned   TunedValues `json:"tuned,omitempty"`
	HasJobs bool        `json:"has_jobs,omitempty"`
	// Switched holds the parts that an operator has started (true) or stopped against the configuration.
	Switched map[string]bool `json:"switched,omitempty"`
	// Requeued counts, by component, the updates that asked more of its filers or licence pools.
	Requeued map[string]int `json:"requeued,omitempty"`
	// Inherited is by component or host, for those that were adopted.
	Inherited map[string]Inheritance `json:"inherited,omitempty"`
	// Lost holds the parts of a backup that their nodes turned out not to have; see MarkLost.
	Lost map[string]bool `json:"lost,omitempty"`

	// allocation is cached, and valid while the waveform's current version is allocatedBeside.
	allocation      *Allocation
	allocatedBeside *Version
	// configurations caches a hash for each component; see SameConfiguration.
	configurations map[string]string
}

// Inheritance is what a component keeps of the process that it took over, for as
// long as it stays on that node.
type Inheritance struct {
	Node string `json:"node"`
	// Key names the process's environment, which only the node has.
	Key string `json:"key"`
	// Revision is the one that the import showed. The component keeps it for as long as its real hash equals AsFound. The
	// two differ because the names and the rh_node were not known at the import.
	Revision string `json:"revision,omitempty"`
	AsFound  string `json:"as_found,omitempty"`
}

// Choice is the build of a REDHAWK component that its node runs.
type Choice struct {
	ID  string `json:"id"`
	Key string `json:"key"`
	NIC string `json:"nic,omitempty"`
	// Resets counts how often a property's value was removed from the configuration. Only a restart brings back its default.
	Resets int `json:"resets,omitempty"`
}

// Host is a ComponentHost, which the domain adds for the shared libraries on a node.
type Host struct {
	Node     string   `json:"node"`
	Guests   []string `json:"guests"`
	Revision string   `json:"revision"`
}

// NodeSettings is what an rh_node gives to each of its components.
type NodeSettings struct {
	Env          map[string]string `json:"env,omitempty"`
	Blacklist    string            `json:"blacklist,omitempty"`
	CORBAAddress string            `json:"corba_address,omitempty"`
}

// Instance is one launch of one part of a waveform on one node. A part is a component, a replica or a
// ComponentHost. A change that restarts the part makes a new instance.
type Instance struct {
	model.Assignment
	Node     string             `json:"node"`
	Revision string             `json:"revision"`
	Status   api.InstanceStatus `json:"-"` // It is stored in Statuses.
	Holding  api.Holding        `json:"holding,omitempty"`
	Job      *Job               `json:"job,omitempty"`
	// Reclaimed is set, until its roll-out is through, if the domain had lost its record.
	// While it is Unassigned, only its node has its orders. See also IsPlaceholder.
	Reclaimed  bool `json:"reclaimed,omitempty"`
	Unassigned bool `json:"unassigned,omitempty"`
	// LastHeard is its state before its node went down.
	LastHeard api.State `json:"last_heard,omitempty"`
	Blame
	// Wanted is the state that a REDHAWK component is to be in. Its Control is made from this and its peers' present
	// references.
	Wanted *ControlSpec `json:"wanted,omitempty"`
	Ending bool         `json:"ending,omitempty"`
	// Registered is as in nodeapi.MembersRequest.
	Registered string `json:"-"`

	// assigned is its latest assignment during a destroy, and assignedAt the DB's Clock when that was first given.
	assigned   *model.Assignment
	assignedAt int
}

// Blame is what a roll-out has noted of an instance, to tell which failures are its own. Package
// rollout has the rules.
type Blame struct {
	// Awaited is set once the roll-out has given the instance orders.
	Awaited bool `json:"awaited,omitempty"`
	// Excused is set if it, or the instance that it replaces, was failing already.
	Excused bool `json:"excused,omitempty"`
	// Bystander is set if it was healthy when the roll-out began, and Disturbed if it has had trouble since.
	Bystander bool `json:"bystander,omitempty"`
	Disturbed bool `json:"disturbed,omitempty"`
	// Since is when an excused instance was told to run, or when a disturbed one came back.
	Since time.Time `json:"since,omitzero"`
	// These are the fault, the number of crashes and the time of the last exit from before the roll-out, which is not blamed
	// for them.
	FaultBefore   string    `json:"fault_before,omitempty"`
	CrashesBefore int       `json:"crashes_before,omitempty"`
	ExitBefore    time.Time `json:"exit_before,omitzero"`
}

// Rollout is a change to a waveform that is under way.
type Rollout struct {
	// Phase is stored as flags; see storedRollout.
	Phase Phase `json:"-"`
	// Operations all end with it. There are several if a destroy was asked for again.
	Operations []string `json:"operations"`
	// Next is the version to reach. Even when that has been given up, its
	// capacity is held until the end.
	Next *Version `json:"next,omitempty"`
	// Deadline is Timeout after its start, and later by the watch once that has begun.
	Timeout  time.Duration `json:"timeout,omitempty"`
	Deadline time.Time     `json:"deadline"`
	Repair   []string      `json:"repair,omitempty"`
	// Restart has the parts that rh-agent restart asked for, or that a reprogramming restarts. It is nil for any other roll-out.
	Restart map[string]bool `json:"restart,omitempty"`
	// Reprogramming is the key of a node's operation, if the roll-out is one of those that change its accelerators.
	Reprogramming string `json:"reprogramming,omitempty"`
	// Ready is set while its holders are up, and it waits only for the other roll-outs of that operation.
	Ready bool `json:"-"`

	Transition
	// Batches has, by part, the batch in which it gets its new instance. Any other part belongs to
	// batch 0. Batch is the one under way, and BatchUp when all of it had come up.
	Batches   map[string]int `json:"batches,omitempty"`
	Batch     int            `json:"batch,omitempty"`
	LastBatch int            `json:"last_batch,omitempty"`
	BatchUp   time.Time      `json:"batch_up,omitzero"`
	// WatchUntil is set once everything runs, if the waveform has a watch.
	WatchUntil time.Time `json:"watch_until,omitzero"`
	// Allocating is set once it has ordered or withdrawn allocations on devices.
	Allocating bool `json:"allocating,omitempty"`
	// StoppedJobs has the parts with restart = "never" whose run it has ended.
	StoppedJobs map[string]bool `json:"stopped_jobs,omitempty"`

	// Found is what a takeover adopts before it turns to Next.
	Found *Version `json:"found,omitempty"`
	// Reclaimed has, by part, the IDs of the orphans that it has taken up.
	Reclaimed map[string]string `json:"reclaimed,omitempty"`
	// Slots has, by part, the jobs that were admitted when the roll-out began. Their filer slots and licences are kept until
	// it ends, so that a rollback can start them again.
	Slots map[string]Job `json:"slots,omitempty"`
	// Failure is why it is RollingBack.
	Failure *api.Problem `json:"failure,omitempty"`
	// TakenPorts are by node, and in use by other programs.
	TakenPorts map[string][]int `json:"taken_ports"`
	Ended      []EndedInstance  `json:"ended,omitempty"`
	// Abandoned names the instances whose nodes could not confirm their end.
	Abandoned []string `json:"abandoned,omitempty"`

	// Waiting is what its last step waited for. It is nil from a restart until the next step.
	Waiting *Wait `json:"-"`
	// ProgressTold is the wait that the events last told of, and ProgressDue when they may tell of another.
	ProgressTold string    `json:"-"`
	ProgressDue  time.Time `json:"-"`
}

// SetTimeout says how long a roll-out that begins now may take.
func (r *Rollout) SetTimeout(now time.Time, timeout time.Duration) {
	r.Timeout = min(timeout, api.MaxDuration)
	r.Deadline = now.Add(r.Timeout)
}

// EndedInstance is a node's confirmation that an instance has ended.
type EndedInstance struct {
	nodeapi.Ended
	Component string `json:"component"`
	Node      string `json:"node"`
}

// Tombstone orders the end of the instance whose ID is its key.
type Tombstone struct {
	Node     string `json:"node"`
	Waveform string `json:"waveform"`
	// Abandoned is set if the instance may run on while its node is down, and
	// Destroyed if its waveform is gone and nobody has said that the node is off.
	Abandoned bool `json:"abandoned,omitempty"`
	Destroyed bool `json:"destroyed,omitempty"`
	// Licenses are those that the instance keeps for as long as Destroyed is set.
	Licenses map[string]int64 `json:"licenses,omitempty"`
}

// Operation is a change that was accepted. It is kept under the client's idempotency key.
type Operation struct {
	api.Operation
	Name string `json:"name"`
	// Reprograms is set if Name is that of a node whose change has roll-outs.
	Reprograms bool      `json:"reprograms,omitempty"`
	Accepted   time.Time `json:"accepted"`
	// By is the name of the token that asked for it.
	By string `json:"by,omitempty"`
}

// Revocation is kept under the lineage of a forgotten agent, or if that is not known under BanKey.
type Revocation struct {
	Node string `json:"node"`
}

// BanKey returns the key of a revocation that locks out any agent with that name.
func BanKey(name string) string { return "name " + name }

// Forgotten reports whether an agent with that name was forgotten, and none has joined since.
func (db *DB) Forgotten(name string) bool {
	for _, r := range db.Revocations.Rows {
		if r.Node == name {
			return db.Agents.Rows[name] == nil
		}
	}
	return false
}

// KeptHash is the full hash of a large part, which holds for as long as its summary hash is the same.
type KeptHash struct {
	Summary string `json:"summary"`
	Full    string `json:"full"`
}

// TunedValues are the values that operators have set, by component and property id.
type TunedValues map[string]map[string]json.RawMessage

// Upload keeps a bundle from being pruned until the applies that declared it have
// made their changes. It is stored, so that it outlasts a restart or a failover.
type Upload struct {
	// Applies counts those that have yet to make their change.
	Applies int `json:"applies"`
	// Named is when a request to this process last named the bundle.
	Named time.Time `json:"-"`
}
