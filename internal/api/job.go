package api

import (
	"slices"
	"strconv"
)

// Job is what makes a component wait its turn.
type Job struct {
	Filers   []string         `json:"filers,omitzero"`
	Licenses map[string]int64 `json:"licenses,omitzero"`
	Throttle *bool            `json:"throttle,omitempty"`
}

// IsJob reports whether the component is counted by any filer or licence pool.
func (j Job) IsJob() bool { return len(j.Filers)+len(j.Licenses) > 0 }

// Throttled reports whether the component can be queued and suspended. The peers of a
// REDHAWK component would not wait for it.
func (n Needs) Throttled() bool {
	return n.IsJob() && Value(n.Throttle, true) && n.Implementations == nil
}

// Within reports whether what was granted for other will do for j.
func (j Job) Within(other Job) bool {
	for pool, count := range j.Licenses {
		if count > other.Licenses[pool] {
			return false
		}
	}
	return !slices.ContainsFunc(j.Filers, func(name string) bool { return !slices.Contains(other.Filers, name) })
}

// Beyond returns what j has and other has not.
func (j Job) Beyond(other Job) Job {
	rest := Job{Licenses: map[string]int64{}}
	rest.Filers = slices.DeleteFunc(slices.Clone(j.Filers), func(name string) bool { return slices.Contains(other.Filers, name) })
	for pool, count := range j.Licenses {
		rest.Licenses[pool] = max(0, count-other.Licenses[pool])
	}
	return rest
}

func (j Job) check(c *checker, at Path) {
	for i, name := range j.Filers {
		c.name(at.To("filers", strconv.Itoa(i)), name)
		if slices.Index(j.Filers, name) < i {
			c.fail(at.To("filers", strconv.Itoa(i)), "%.80q is listed twice", name)
		}
	}
	for pool, count := range Sorted(j.Licenses) {
		c.name(at.To("licenses"), pool)
		c.count(at.To("licenses", pool), &count, 1, MaxLicenses)
	}
}

// FilerStatus is a filer at this moment.
type FilerStatus struct {
	Name string `json:"name"`
	// Resource is the name of what the throttle hands out, "Filer:NAME".
	Resource string    `json:"resource"`
	Limits   []float64 `json:"limits"`
	// TargetMS is the latency that the throttle steers to.
	TargetMS float64 `json:"target_ms"`
	// State and LatencyMS are empty while there is no fresh measurement, and Limit while nothing is held back.
	State     FilerState `json:"state,omitempty"`
	LatencyMS *float64   `json:"latency_ms,omitempty"`
	Limit     *int       `json:"limit,omitempty"`
	Running   int        `json:"running"`
	Queued    int        `json:"queued"`
	Suspended int        `json:"suspended"`
	Retired   bool       `json:"retired,omitempty"`
	// Jobs has names such as "scan/read[2]": those that have a slot, and then the suspended and the queued in their turns.
	// Before them come any that the domain has lost, as in "the unmanaged scan/read[2]".
	Jobs []string `json:"jobs,omitempty"`
	// Problem says where its mount is stalled, or why there is no fresh measurement.
	Problem string `json:"problem,omitempty"`
	// History is only in a detailed Status, and begins with the oldest cycle.
	History []FilerCycle `json:"history,omitempty"`
}

// LicenseStatus is a licence pool at this moment.
type LicenseStatus struct {
	Name    string `json:"name"`
	Total   int64  `json:"total"`
	Used    int64  `json:"used"`
	Retired bool   `json:"retired,omitempty"`
	// Free is what its free_command last printed. Pending is how many of Used may not have been checked out by then.
	// Both are nil without a recent count, and Problem is set if that is because the command fails.
	Free    *int64 `json:"free,omitempty"`
	Pending *int64 `json:"pending,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Holders has how many each job holds, by names such as "scan/read[2]". Queued names the jobs that will need some, in their turns.
	Holders map[string]int64 `json:"holders,omitempty"`
	Queued  []string         `json:"queued,omitempty"`
}
