package provider

import (
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// planStatus plans the status of a waveform. No apply can promise one, since a job may finish or a
// component fail at any moment. So it is unknown if anything changes, and otherwise stays as it was read.
// That of a degraded waveform is unknown too, which keeps its plan from being empty.
//
// It goes by the prior state and never by the domain. Terraform plans again at apply, and then
// gets the same answer, whatever has happened since.
func (r *domainResource) planStatus(plan *tfsdk.Plan, prior tftypes.Value) {
	status := types.StringUnknown()
	if was := stringAttribute(prior, "status"); was != string(api.StatusDegraded) && r.changesOnlyStatus(plan.Raw, prior) {
		status = knownIfSet(was)
	}
	set(&plan.Raw, "status", status)
}

// changesOnlyStatus reports whether all other attributes of a plan mean what they do in the prior state.
func (r *domainResource) changesOnlyStatus(plan, prior tftypes.Value) bool {
	if prior.IsNull() {
		return false
	}
	before := as[map[string]tftypes.Value](prior)
	for name, planned := range as[map[string]tftypes.Value](plan) {
		if name == "status" || planned.Equal(before[name]) {
			continue
		}
		// Terraform takes numbers for equal that differ only in their precision.
		if !planned.IsFullyKnown() || !reflect.DeepEqual(r.meaning(plan, name), r.meaning(prior, name)) {
			return false
		}
	}
	return true
}
