package schedule

import (
	"fmt"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// warnOfLimits tells of the limits that will not hold. planned has the revisions of the plan.
func (pl *planner) warnOfLimits(next *state.Version, planned map[string]string) {
	w := pl.sch.Waveforms.Rows[pl.Name]
	partsByGap := map[string]map[string]bool{}
	for part := range next.Placement {
		adopted := pl.Takeover != nil
		if w != nil && w.Current != nil && w.Current.Revisions[part] == planned[part] {
			in := w.InstanceOf(w.Current, part)
			adopted = in != nil && w.ProcessOf(in).StillAdopted()
		}
		for _, gap := range pl.sch.LimitGaps(next, part, adopted) {
			if partsByGap[gap] == nil {
				partsByGap[gap] = map[string]bool{}
			}
			partsByGap[gap][part] = true
		}
	}
	var lines []string
	for gap, parts := range api.Sorted(partsByGap) {
		lines = append(lines, fmt.Sprintf("For %s, %s.", state.JoinKeys(parts), gap))
	}
	if len(lines) > 0 {
		pl.warn("A limit of "+pl.Name+" is not enforced", nil, "%s", strings.Join(lines, "\n"))
	}
}
