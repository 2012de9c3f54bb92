package api

import "time"

// A licence pool's defaults and bounds.
const (
	MaxLicenses          = 1_000_000
	DefaultLicensePeriod = 15 * time.Second
	MinLicensePeriod     = 2 * time.Second
	DefaultCheckoutTime  = 30 * time.Second
	// LicenseCommandTimeout is how long each of its commands may run.
	LicenseCommandTimeout = time.Minute
)

// LicenseSpec describes a pool of licences that jobs draw on.
type LicenseSpec struct {
	Name  string `json:"name"`
	Total int64  `json:"total"`
	// These tell a licence server that a job was suspended, and that it is to resume.
	ReleaseCommand []string `json:"release_command,omitzero"`
	AcquireCommand []string `json:"acquire_command,omitzero"`
	// FreeCommand prints how many seats the licence server has free.
	FreeCommand  []string `json:"free_command,omitzero"`
	Period       *string  `json:"period,omitempty"`
	CheckoutTime *string  `json:"checkout_time,omitempty"`
}

// Interval is how long a count of free seats is good for, and the least time from it to the next.
func (s LicenseSpec) Interval() time.Duration { return DurationOr(s.Period, DefaultLicensePeriod) }

// TimeToCheckOut is how long a job may take, once it runs, to check its seats out.
func (s LicenseSpec) TimeToCheckOut() time.Duration {
	return DurationOr(s.CheckoutTime, DefaultCheckoutTime)
}

func (s LicenseSpec) check(c *checker) {
	c.name(Path{"name"}, s.Name)
	c.count(Path{"total"}, &s.Total, 0, MaxLicenses)
	c.optionalCommand(Path{"release_command"}, s.ReleaseCommand)
	c.optionalCommand(Path{"acquire_command"}, s.AcquireCommand)
	c.optionalCommand(Path{"free_command"}, s.FreeCommand)
	c.period(s.Period, MinLicensePeriod)
	c.duration(Path{"checkout_time"}, s.CheckoutTime)
	if s.FreeCommand != nil || c.unknown.Cover(Path{"free_command"}) {
		return
	}
	if s.Period != nil {
		c.fail(Path{"period"}, "period can have no effect without free_command")
	}
	if s.CheckoutTime != nil {
		c.fail(Path{"checkout_time"}, "checkout_time can have no effect without free_command")
	}
}
