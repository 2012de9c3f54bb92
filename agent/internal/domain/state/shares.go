package state

import (
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// ShareOf returns the floors and limits of an instance's process. They are worked out and not
// stored, since a reservation changes its size without a roll-out of its users.
func (db *DB) ShareOf(w *Waveform, in *Instance) model.Share {
	v := w.versionOf(in)
	switch {
	case v == nil || in.Hosted():
		return model.Share{}
	case in.IsHost():
		return db.hostShare(v, v.Hosts[in.Component].Guests)
	}
	return db.partShare(v, in.Component)
}

// versionOf returns the version that has the instance, or nil. If both have it, that is the target.
func (w *Waveform) versionOf(in *Instance) (found *Version) {
	for _, v := range w.Versions() {
		if v.Instances[in.Component] == in.ID && (found == nil || v == w.Target()) {
			found = v
		}
	}
	return found
}

func (db *DB) partShare(v *Version, part string) model.Share {
	c, d := v.Spec.Component(part), v.DemandOf(part)
	share := model.Share{Cores: api.Value(d.Cores, 0), MemoryMB: d.MemoryMB, CPULimit: api.Value(c.CPULimit, 0), MemoryLimitMB: api.Value(c.MemoryLimitMB, 0)}
	if r := db.Reservations.Rows[d.Reservation]; r != nil {
		share.Group, share.GroupCores = "reservation-"+d.Reservation, r.Spec.CPUCores
	} else if cores := api.Value(d.CollocationCores, 0); cores > 0 {
		share.Group, share.GroupCores = "collocation-"+v.Spec.Qualified(d.Collocation), cores
	}
	return share
}

// hostShare adds up the shares of the libraries in a ComponentHost. It has a limit only if each of them has one.
func (db *DB) hostShare(v *Version, guests []string) (sum model.Share) {
	var shares []model.Share
	groupFloors, memberFloors := map[string]float64{}, map[string]float64{}
	for _, guest := range guests {
		s := db.partShare(v, guest)
		shares = append(shares, s)
		sum.MemoryMB, sum.CPULimit, sum.MemoryLimitMB = sum.MemoryMB+s.MemoryMB, sum.CPULimit+s.CPULimit, sum.MemoryLimitMB+s.MemoryLimitMB
		groupFloors[s.Group], memberFloors[s.Group] = s.GroupCores, memberFloors[s.Group]+s.Cores
	}
	if slices.ContainsFunc(shares, func(s model.Share) bool { return s.CPULimit == 0 }) {
		sum.CPULimit = 0
	}
	if slices.ContainsFunc(shares, func(s model.Share) bool { return s.MemoryLimitMB == 0 }) {
		sum.MemoryLimitMB = 0
	}
	// A process can be in only one group. If its guests are in several, it takes their floors as its own.
	for group, floor := range api.Sorted(groupFloors) {
		if len(groupFloors) == 1 {
			sum.Cores, sum.Group, sum.GroupCores = memberFloors[group], group, floor
		} else {
			sum.Cores += max(floor, memberFloors[group])
		}
	}
	return sum
}

// LimitGaps says, in clauses, which limits of a part do not hold and why. adopted is
// set if the part runs in a process that was taken over.
func (db *DB) LimitGaps(v *Version, part string, adopted bool) (gaps []string) {
	c, node := v.Spec.Component(part), v.Placement[part]
	if c.CPULimit == nil && c.MemoryLimitMB == nil {
		return nil
	}
	share := db.partShare(v, part)
	if host := v.HostOf(part); host != "" {
		share = db.hostShare(v, v.Hosts[host].Guests)
	}
	const sharedHost = " is not enforced, as another library in its ComponentHost has none"
	switch {
	case c.CPULimit == nil:
	case !db.NodeInfo(node).Facts().Grants.CPUControl:
		gaps = append(gaps, "cpu_limit is not enforced, as the agent of "+node+" has no cgroup v2 with the cpu controller")
	case share.CPULimit == 0:
		gaps = append(gaps, "cpu_limit"+sharedHost)
	case adopted:
		gaps = append(gaps, "cpu_limit is not enforced until the imported process is restarted")
	case api.Value(c.RTPrio, 0) > 0:
		gaps = append(gaps, "cpu_limit is not enforced on its threads with a real-time priority")
	}
	if c.MemoryLimitMB != nil && share.MemoryLimitMB == 0 {
		gaps = append(gaps, "memory_limit_mb"+sharedHost)
	}
	return gaps
}

// LimitGapsOf is LimitGaps for an instance.
func (db *DB) LimitGapsOf(w *Waveform, in *Instance) []string {
	v := w.versionOf(in)
	if v == nil {
		return nil
	}
	return db.LimitGaps(v, in.Component, w.ProcessOf(in).StillAdopted())
}

// RecordMemory takes the memory that a node has measured for an instance, which is nil for an orphan.
// The libraries in a ComponentHost cannot be told apart, so they share evenly what it uses beyond their floors.
func (l *Session) RecordMemory(key ComponentKey, mb int64, w *Waveform, in *Instance) {
	mb = min(mb, api.MaxMemoryMB)
	if mb <= 0 {
		return
	}
	if in == nil || !in.IsHost() || w.versionOf(in) == nil {
		l.MemoryMB[key] = max(l.MemoryMB[key], mb) // With start_first, two copies may run.
		return
	}
	v := w.versionOf(in)
	guests := v.Hosts[in.Component].Guests
	for _, guest := range guests {
		mb -= v.DemandOf(guest).MemoryMB
	}
	for _, guest := range guests {
		l.MemoryMB[ComponentKey{key.Waveform, guest}] = v.DemandOf(guest).MemoryMB + max(mb, 0)/int64(len(guests))
	}
}
