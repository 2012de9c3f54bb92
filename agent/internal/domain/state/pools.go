package state

import (
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/queue/filer"
	"terraform-provider-rh/internal/api"
)

// A pool is what jobs draw on: a filer, or licences. It retires as a node does.

// Filer is an rh_filer, with the state of its throttle. Like a Node, it retires if it is destroyed while
// in use.
type Filer struct {
	Ref     api.Ref          `json:"ref"`
	Spec    api.FilerSpec    `json:"spec"`
	Retired bool             `json:"retired,omitempty"`
	Control filer.Controller `json:"control"`

	NextCycle time.Time `json:"-"`
	// Resumable is how many jobs the last cycle lets resume, whatever the limit.
	Resumable int `json:"-"`
	// MeasuringNodes are the nodes that run its latency_command, or nil for all.
	MeasuringNodes []string `json:"-"`
	// History is not stored, so it begins anew with the domain's process.
	History []api.FilerCycle `json:"-"`
}

func (f *Filer) identity() (api.Ref, bool) { return f.Ref, f.Retired }
func (f *Filer) retire()                   { f.Retired = true }

// set keeps the state of the throttle through an update.
func (f *Filer) set(ref api.Ref, change api.Change, before resourceRecord) {
	*f = Filer{Ref: ref, Spec: *change.Filer}
	if old, exists := before.(*Filer); exists {
		f.Control, f.History = old.Control, old.History
	}
}

func (f *Filer) describe(_ *DB, resource *api.Resource) { resource.Filer = &f.Spec }

// License is an rh_license. Like a Node, it retires if it is destroyed while in use.
type License struct {
	Ref     api.Ref         `json:"ref"`
	Spec    api.LicenseSpec `json:"spec"`
	Retired bool            `json:"retired,omitempty"`

	// Seats is not stored, so no count outlives the domain's process or comes back with a backup.
	Seats Seats `json:"-"`
	// RunningSince has, if the pool has a free_command, when this process first saw each of its jobs run.
	RunningSince map[JobRun]time.Time `json:"-"`
}

func (l *License) identity() (api.Ref, bool) { return l.Ref, l.Retired }
func (l *License) retire()                   { l.Retired = true }

// set forgets the count and the back-off, so that a corrected command is tried at once.
func (l *License) set(ref api.Ref, change api.Change, before resourceRecord) {
	*l = License{Ref: ref, Spec: *change.License}
	if old, exists := before.(*License); exists && l.Spec.FreeCommand != nil {
		l.RunningSince = old.RunningSince
	}
}

func (l *License) describe(_ *DB, resource *api.Resource) { resource.License = &l.Spec }

// Effective returns the spec that the throttle goes by. A destroyed filer is disabled, so its jobs are
// gradually let go.
func (f *Filer) Effective() api.FilerSpec {
	spec := f.Spec
	if f.Retired {
		spec.Enabled = new(false)
	}
	return spec
}

// PoolsOf returns the filers and licence pools that a job names.
func PoolsOf(job api.Job) []ResourceName {
	var pools []ResourceName
	for _, name := range job.Filers {
		pools = append(pools, ResourceName{api.KindFiler, name})
	}
	for _, name := range slices.Sorted(maps.Keys(job.Licenses)) {
		pools = append(pools, ResourceName{api.KindLicense, name})
	}
	return pools
}
