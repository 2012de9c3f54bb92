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
	// RegisterTimeout is zero for the default.
	RegisterTimeout time.Duration `json:"register_timeout,omitempty"`
	// StopSignal is empty for the default, which is the first of api.StopSignals.
	StopSignal string `json:"stop_signal,omitempty"`
	// StartOrder is the greatest of all for a component without one.
	StartOrder     int64    `json:"start_order"`
	RequiresMounts []string `json:"requires_mounts,omitempty"`
	// Job is set if its I/O is to be measured.
	Job bool `json:"job,omitempty"`
	// Replaceable is set if the domain may have started it elsewhere while the node was down.
	Replaceable bool `json:"replaceable,omitempty"`
	// MaxRestarts is how many restarts in a row it gets, or nil for any number.
	MaxRestarts *int64 `json:"max_restarts,omitempty"`
	Health      Check  `json:"health,omitzero"`
	// Proven is set if its version has rolled out before. It is then restarted even if it ends while it settles.
	Proven bool `json:"proven,omitempty"`
}

// PolicyOf returns how a component is supervised.
func PolicyOf(s api.WaveformSpec, component string) Policy {
	c := s.Components[component]
	restart, settleTime, maxRestarts, health := api.RestartOnFailure, api.DefaultSettleTime, c.MaxRestarts, CheckOf(c)
	if c.Program != nil {
		restart = api.RestartAlways // A REDHAWK component exits with 0 when anybody releases it.
	}
	if health.ShowsReadiness() {
		settleTime = 0
	}
	if maxRestarts == nil && c.Throttled() {
		maxRestarts = new(int64(api.DefaultJobRestarts))
	}
	return Policy{
		MaxRestarts:     maxRestarts,
		Health:          health,
		Restart:         api.Value(c.Restart, restart),
		SettleTime:      api.DurationOr(s.SettleTime, settleTime),
		StopTimeout:     api.DurationOr(c.StopTimeout, api.DefaultStopTimeout),
		RegisterTimeout: api.DurationOr(c.RegisterTimeout, 0),
		StopSignal:      api.Value(c.StopSignal, ""),
		StartOrder:      api.Value(c.StartOrder, math.MaxInt64),
		RequiresMounts:  c.RequiresMounts,
		Replaceable:     s.Replaces(),
	}
}
