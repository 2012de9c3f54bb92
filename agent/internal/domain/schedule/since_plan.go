package schedule

import (
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// Terraform passes nothing from a plan to its apply but the configuration. What an
// apply needs to know of its plan beyond the placement is read from the memos here.

// unknownAtPlan returns, for an apply, the attributes that the newest plan did not know.
func (sch *Scheduler) unknownAtPlan(request api.PreviewRequest) api.Paths {
	if !sch.mayBeApplying(request) {
		return nil
	}
	if plans := sch.earlierPlans(request.Proposal); len(plans) > 0 {
		return plans[0].Unknown
	}
	return nil
}

// changedFiles returns the end of a sentence that names the files which differ
// between two listings, or "" if one of those was left out.
func changedFiles(planned, now api.Listing) string {
	differences := bundle.Differences(planned, now)
	if planned == nil || now == nil || len(differences) == 0 {
		return ""
	}
	return ": " + api.Printable(placement.Abridge(differences))
}

// dropOlderListings leaves listings only to the newest memo of a name, which is the one
// that an apply is compared with.
func (sch *Scheduler) dropOlderListings(newest *state.Memo) {
	for key := range sch.MemosByName[state.ResourceKey(newest.Kind, newest.Name)] {
		if older := sch.Memos.Rows[key]; older != newest && older.Listings != nil {
			older.Listings = nil
			sch.Memos.Put(key, older)
		}
	}
}
