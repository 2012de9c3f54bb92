package nodeapi

import (
	"cmp"
	"reflect"
	"slices"
)

// leastAbridged is the number of instances from which it pays to keep a report, in order to abridge the next.
const leastAbridged = 32

// IsWorthKeeping reports whether both ends of a line keep the report until the next.
func (r Report) IsWorthKeeping() bool { return len(r.Instances) >= leastAbridged && r.Made != Moment{} }

// Abridged returns r with only the IDs of the instances that are the same in an earlier report.
func (r Report) Abridged(earlier Report) Report {
	before, all := earlier.instancesByID(), r.Instances
	r.Instances, r.Since = nil, earlier.Made
	for i, in := range all {
		if reflect.DeepEqual(&all[i], before[in.ID]) {
			r.Unchanged = append(r.Unchanged, in.ID)
		} else {
			r.Instances = append(r.Instances, in)
		}
	}
	return r
}

// Completed undoes Abridged. It returns false if r was abridged against another report.
func (r Report) Completed(earlier Report) (Report, bool) {
	if len(r.Unchanged) == 0 {
		return r, true
	}
	before := earlier.instancesByID()
	all := make([]InstanceReport, 0, len(earlier.Instances)+len(r.Instances))
	for _, id := range r.Unchanged {
		if r.Since != earlier.Made || before[id] == nil {
			return r, false
		}
		all = append(all, *before[id])
		delete(before, id) // An ID that is repeated must not make a short report a huge one.
	}
	r.Instances, r.Unchanged = append(all, r.Instances...), nil
	slices.SortFunc(r.Instances, func(a, b InstanceReport) int { return cmp.Compare(a.ID, b.ID) })
	return r, true
}

func (r Report) instancesByID() map[string]*InstanceReport {
	byID := make(map[string]*InstanceReport, len(r.Instances))
	for i := range r.Instances {
		byID[r.Instances[i].ID] = &r.Instances[i]
	}
	return byID
}
