package schedule

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// An apply sends the planned placement, holdings and revisions back with the spec.
// These checks refuse a plan whose apply would pass the limit on a request.

// holdingsFit stops counting at the limit. Replicas that share devices each list
// all their paths, so the holdings can be far larger than the request and the nodes.
func holdingsFit(holdings api.Holdings) bool {
	const punctuation = 50 // the names of a grant's fields in JSON
	bytes := 0
	for _, holding := range holdings {
		for _, grant := range holding {
			bytes += len(grant.Class) + len(grant.Provider) + punctuation
			for _, device := range grant.Devices {
				bytes += len(device) + len(`"",`)
			}
		}
		if bytes > api.MaxRequestBytes {
			return false
		}
	}
	return true
}

// checkChangeSize is for a preview that is complete.
func checkChangeSize(p api.Proposal, planned api.Computed) error {
	change := api.Change{Proposal: p, Placement: planned.Placement, Holdings: planned.Holdings, Revisions: planned.Revisions, Timeout: api.MaxDuration}
	if p.Takeover != nil {
		change.Takeover = &api.Takeover{FindRequest: p.Takeover.FindRequest, Spec: p.Takeover.Spec}
	}
	encoded := state.Encode(change)
	values := api.CountValues(encoded)
	if len(encoded) <= api.MaxRequestBytes && values <= api.MaxRequestValues {
		return nil
	}
	return api.Errorf(api.CodeTooLarge, "With its placement, holdings and revisions, the request to apply %s %s would have %d bytes and %d values. "+
		"The limits are %d MiB and %d values. Split it into several waveforms.", p.Kind, p.Name, len(encoded), values, api.MaxRequestBytes>>20, api.MaxRequestValues)
}
