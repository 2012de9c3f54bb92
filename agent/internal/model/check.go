package model

import (
	"time"

	"terraform-provider-rh/internal/api"
)

// Check is how the health of an instance is checked. The zero value is no check.
type Check struct {
	// At most one of these is set. PortVariable names the variable that has the port's address.
	Command      []string   `json:"command,omitempty"`
	Port         int        `json:"port,omitempty"`
	PortVariable string     `json:"port_variable,omitempty"`
	URL          string     `json:"url,omitempty"`
	Notify       bool       `json:"notify,omitempty"`
	Flow         *FlowCheck `json:"flow,omitempty"`
	// Call is set for a REDHAWK component that must answer a call, beside any of the above.
	Call bool `json:"call,omitempty"`

	Interval     time.Duration `json:"interval"`
	Timeout      time.Duration `json:"timeout"`
	Failures     int           `json:"failures"`
	StartTimeout time.Duration `json:"start_timeout"`
}

// Enabled reports whether there is anything to check.
func (c Check) Enabled() bool { return c.Call || c.Flow != nil || c.ShowsReadiness() }

// ShowsReadiness reports whether a check that passes says that the component does its work.
// A call does not, as a component answers from the moment that it has registered. Nor does
// a check of flow, as the stages before a component may be started only after it.
func (c Check) ShowsReadiness() bool { return c.Command != nil || c.TCP() || c.URL != "" || c.Notify }

// TCP reports whether a port is checked.
func (c Check) TCP() bool { return c.Port != 0 || c.PortVariable != "" }

// CheckOf returns how a component is checked.
func CheckOf(c api.Component) Check {
	given := api.Value(c.Health, api.HealthCheck{})
	interval := api.DurationOr(given.Interval, api.DefaultHealthInterval)
	h := Check{
		Command: given.Command, URL: api.Value(given.HTTP, ""), Notify: c.Notifies(), Call: c.SpeaksCORBA() && api.Value(given.Call, true),
		Interval:     interval,
		Timeout:      api.DurationOr(given.Timeout, min(max(interval, api.LeastDefaultHealthTimeout), api.MostDefaultHealthTimeout)),
		Failures:     int(api.Value(given.Failures, api.DefaultHealthFailures)),
		StartTimeout: api.DurationOr(given.StartTimeout, api.DefaultStartTimeout),
	}
	h.Port, h.PortVariable = given.Port()
	if given.Flow != nil {
		h.Flow = &FlowCheck{Port: *given.Flow, Grace: api.DurationOr(given.StartTimeout, 0)}
	}
	if !h.Enabled() {
		return Check{}
	}
	return h
}

// NotifySocket returns the address to which the instance sends the messages of sd_notify. It is in
// Linux's abstract namespace, so it leaves no file, and a later agent can listen there again.
func (a Assignment) NotifySocket() string { return "@rh-agent/notify/" + a.ID }
