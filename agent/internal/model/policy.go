package model

import (
	"math"
	"time"

	"terraform-provider-rh/internal/api"
)

// Policy is how an instance is supervised.
type Policy struct {
	Restart     string        `json:"restart"`
	SettleTime  time.Duration `json:"settle_time"`
	StopTimeout time.Duration `json:"stop_timeout"`
	// StartOrder is the greatest of all for a component without one.
	StartOrder     int64    `json:"start_order"`
	RequiresMounts []string `json:"requires_mounts,omitempty"`
	// Job is set if its I/O is to be measured.
	Job bool `json:"job,omitempty"`
	// Replaceable is set if the domain may have started it elsewhere while the node was down.
	Replaceable bool `json:"replaceable,omitempty"`
}

// PolicyOf returns how a component is supervised.
func PolicyOf(s api.WaveformSpec, component string) Policy {
	c := s.Components[component]
	return Policy{
		Restart:        api.Value(c.Restart, api.RestartOnFailure),
		SettleTime:     api.DurationOr(s.SettleTime, api.DefaultSettleTime),
		StopTimeout:    api.DurationOr(c.StopTimeout, api.DefaultStopTimeout),
		StartOrder:     api.Value(c.StartOrder, math.MaxInt64),
		RequiresMounts: c.RequiresMounts,
		Replaceable:    s.Replaces(),
	}
}
