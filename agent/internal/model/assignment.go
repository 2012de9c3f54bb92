// Package model describes machines, and the instances that run on them, with everything
// resolved. Users write the specs of package api, the domain works these out of them, and
// nodes act on these. The domain and the nodes store them, so their JSON names must not change.
package model

import (
	"encoding/json"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Goal is how far a node takes an instance. It only ever rises: to stop or
// change a component, the domain ends its instance and makes another.
type Goal int

// The goals, in order.
const (
	GoalFetch Goal = iota + 1 // files in the cache
	GoalStage                 // files in the working directory
	GoalRun
)

// Assignment is one instance of a component. Only Goal, Policy, Share, Control, Application, Allocations, Slots, Suspension and Recovery change.
type Assignment struct {
	ID         string            `json:"id"`
	Waveform   string            `json:"waveform"`
	Component  string            `json:"component"`
	Goal       Goal              `json:"goal"`
	Policy     Policy            `json:"policy"`
	Share      Share             `json:"share,omitzero"`
	Bundle     string            `json:"bundle,omitempty"`
	Command    []string          `json:"command"`
	Env        map[string]string `json:"env,omitempty"`
	Setup      api.Setup         `json:"setup,omitzero"`
	WorkingDir string            `json:"working_dir,omitempty"`
	Slots      Slots             `json:"slots,omitzero"`
	// Tuners are what it holds of radios and devices.
	Tuners []api.TunerGrant `json:"tuners,omitempty"`
	// SecretSettings has only refs. The node fetches the values apart, and keeps them out of its records.
	api.SecretSettings
	// BaseEnv has large sets of variables that other instances have too. Each
	// overrides those before it, and Env overrides them all.
	BaseEnv []map[string]string `json:"base_env,omitempty"`
	// Adopt takes the place of the first launch. Inherits is the key under which the
	// node keeps that process's environment, for this instance and its successors.
	Adopt    *Adoption `json:"adopt,omitempty"`
	Inherits string    `json:"inherits,omitempty"`
	// Launch takes the place of Command for a component of a SAD.
	Launch      *Launch     `json:"launch,omitempty"`
	Control     *Control    `json:"control,omitempty"`
	Application Application `json:"application,omitzero"`
	Suspension  *Suspension `json:"suspension,omitempty"`
	// StartsInTurn has the node put off the start in Control until the waveform's components with a lower start order on that node have started.
	StartsInTurn bool `json:"starts_in_turn,omitempty"`
	// Allocations are those on devices that it is to keep in force.
	Allocations []Allocation `json:"allocations,omitempty"`
	// Blacklist is the node's blacklist_cpus.
	Blacklist string `json:"blacklist,omitempty"`
	// Recovery lets a domain that has lost its record of the instance take it up again.
	// The node reports it back once the domain no longer lists the instance.
	Recovery json.RawMessage `json:"keepsake,omitempty"`
	// Seen is the state that the domain last heard of.
	Seen api.State `json:"seen,omitempty"`
	// NewPorts and NewFixedPorts are the ports it will listen on that the node must find free. The domain
	// chose the former, and chooses again if they are not.
	NewPorts      []int            `json:"new_ports,omitempty"`
	NewFixedPorts []api.SocketPort `json:"new_fixed_ports,omitempty"`
}

// Flattened returns a with all its variables in Env.
func (a Assignment) Flattened() Assignment {
	if a.BaseEnv != nil {
		a.Env, a.BaseEnv = api.MergeEnv(append(slices.Clip(a.BaseEnv), a.Env)...), nil
	}
	return a
}

// Variable returns the value of one of the instance's variables, or "".
func (a Assignment) Variable(name string) string {
	value, found := a.Env[name]
	for i := len(a.BaseEnv) - 1; i >= 0 && !found; i-- {
		value, found = a.BaseEnv[i][name]
	}
	return value
}

// SpeaksCORBA reports whether the instance registers, and is then controlled.
func (a Assignment) SpeaksCORBA() bool { return a.Launch != nil && a.Launch.Registers }

// Hosted reports whether the instance is a library in a ComponentHost's process.
func (a Assignment) Hosted() bool { return a.Launch != nil && a.Launch.Host != "" }

// IsHost reports whether the instance is a ComponentHost.
func (a Assignment) IsHost() bool { return a.Launch != nil && a.Launch.IsHost }

// DevicePaths returns those that the instance is told it holds.
func (a Assignment) DevicePaths() []string { return api.DevicePathsIn(a.Env) }

// RadioArgs returns the args of the rh_radios that the instance holds, each once.
func (a Assignment) RadioArgs() (all []string) {
	for _, grant := range a.Tuners {
		if !grant.Device && grant.Args != "" && !slices.Contains(all, grant.Args) {
			all = append(all, grant.Args)
		}
	}
	return all
}
