package schedule

import (
	"fmt"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// checkPools refuses a job that names a pool which is not there for it.
func (v *View) checkPools(s Subject) *Misfit {
	for name, c := range api.Sorted(s.Waveform.Components) {
		for _, pool := range state.PoolsOf(c.Job) {
			live, planned := v.plan.pools[pool]
			if !planned {
				live = v.sch.Ref(pool.Kind, pool.Name).ID != ""
			}
			// A retired pool still serves the waveforms that used it before.
			if live || v.sch.Held.ByTopic[state.TopicUses(pool.Kind, pool.Name)][state.ResourceKey(s.Kind, s.Name)] && s.Prior.ID != "" {
				continue
			}
			return &Misfit{Problem: api.Problem{Path: api.Path{"components", name, string(pool.Kind) + "s"}, Message: fmt.Sprintf(
				"%s needs %s %s, which does not exist or is destroyed. If it is in this configuration, refer to it as %s.NAME.name, so that it is planned first",
				name, pool.Kind, pool.Name, pool.Kind.TypeName())}}
		}
	}
	return nil
}

// licenseTotal returns the size that a pool will have, and whether that is known.
func (v *View) licenseTotal(pool string) (int64, bool) {
	if total, planned := v.plan.licenses[pool]; planned {
		return total, true
	}
	if l := v.sch.Licenses.Rows[pool]; l != nil {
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
