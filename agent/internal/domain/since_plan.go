package domain

import (
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// Terraform passes nothing from a plan to its apply but the configuration. What an
// apply needs to know of its plan beyond the placement is read from the memos here.

// unknownAtPlan returns, for an apply, the attributes that the newest plan did not know.
func (d *Core) unknownAtPlan(request api.PreviewRequest) api.Paths {
	if !d.mayBeApplying(request) {
		return nil
	}
	if plans := d.earlierPlans(request.Proposal); len(plans) > 0 {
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
func (d *Core) dropOlderListings(newest *memo) {
	for key := range d.memosByName[claimKey(newest.Kind, newest.Name)] {
		if older := d.memos.rows[key]; older != newest && older.Listings != nil {
			older.Listings = nil
			d.memos.put(key, older)
		}
	}
}
