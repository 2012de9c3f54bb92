package domain

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/filer"
	"terraform-provider-rh/internal/api"
)

// A pool is what jobs draw on: a filer, or licences. It retires as a node does.

type filerRecord struct {
	Ref     api.Ref          `json:"ref"`
	Spec    api.FilerSpec    `json:"spec"`
	Retired bool             `json:"retired,omitempty"`
	Control filer.Controller `json:"control"`

	nextCycle time.Time
	// thaw is how many jobs the last cycle lets resume, whatever the limit.
	thaw int
	// askers are the nodes that run its latency_command, or nil for all.
	askers []string
	// history is not stored, so it begins anew with the domain's process.
	history []api.FilerCycle
}

type licenseRecord struct {
	Ref     api.Ref         `json:"ref"`
	Spec    api.LicenseSpec `json:"spec"`
	Retired bool            `json:"retired,omitempty"`
}

// effective lets a destroyed filer's jobs go by and by.
func (f *filerRecord) effective() api.FilerSpec {
	spec := f.Spec
	if f.Retired {
		spec.Enabled = new(false)
	}
	return spec
}

func (d *Core) putFiler(ref api.Ref, spec api.FilerSpec) {
	f := &filerRecord{Ref: ref, Spec: spec}
	if old := d.filers.rows[spec.Name]; old != nil {
		f.Control, f.history = old.Control, old.history
	}
	d.filers.put(spec.Name, f)
}

// poolsOf returns the keys of those that a job names.
func poolsOf(job api.Job) []resourceName {
	var pools []resourceName
	for _, name := range job.Filers {
		pools = append(pools, resourceName{api.KindFiler, name})
	}
	for _, name := range slices.Sorted(maps.Keys(job.Licenses)) {
		pools = append(pools, resourceName{api.KindLicense, name})
	}
	return pools
}

// checkPools refuses a job that names a pool which is not there for it.
func (v *view) checkPools(s subject) *misfit {
	for name, c := range api.Sorted(s.Waveform.Components) {
		for _, pool := range poolsOf(c.Job) {
			live, planned := v.plan.pools[pool]
			if !planned {
				live = v.d.ref(pool.kind, pool.name).ID != ""
			}
			// Its old users keep one that has retired.
			if live || v.d.now.about[uses(pool.kind, pool.name)][claimKey(s.Kind, s.Name)] && s.Prior.ID != "" {
				continue
			}
			return &misfit{Problem: api.Problem{Path: api.Path{"components", name, string(pool.kind) + "s"}, Message: fmt.Sprintf(
				"%s needs %s %s, which does not exist or is destroyed. If it is in this configuration, refer to it as %s.NAME.name, so that it is planned first",
				name, pool.kind, pool.name, pool.kind.TypeName())}}
		}
	}
	return nil
}

// licenseTotal returns the size that a pool will have, and whether that is known.
func (v *view) licenseTotal(pool string) (int64, bool) {
	if total, planned := v.plan.licenses[pool]; planned {
		return total, true
	}
	if l := v.d.licenses.rows[pool]; l != nil {
		return l.Spec.Total, true
	}
	return 0, false
}

// warnOfLicenses tells of a job that its pool cannot serve as it is.
func (pl *planner) warnOfLicenses() {
	for name, c := range api.Sorted(pl.Waveform.Components) {
		for pool, count := range api.Sorted(c.Licenses) {
			total, known := pl.view.licenseTotal(pool)
			outcome := "It stays queued until that is raised."
			if !c.Throttled() {
				outcome = "As it is not throttled, it overdraws the pool."
			}
			if known && count > total {
				pl.warn("Too few licences for "+name+" of "+pl.Name, api.Path{"components", name, "licenses"},
					"%s needs %d of %s, whose total is %d. %s", name, count, pool, total, outcome)
			}
		}
	}
}
