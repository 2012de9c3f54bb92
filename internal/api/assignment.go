package api

import (
	"encoding/json"
	"slices"
	"time"
)

// Assignments is all that the domain wants of one node.
type Assignments struct {
	// Cursor goes into the next request, which waits until it is out of date.
	Cursor    string       `json:"cursor"`
	Instances []Assignment `json:"instances"`
	// Tombstones name the instances to end. Nothing else ends one.
	Tombstones []string `json:"tombstones"`
	// Slots has what each slot of the rh_node holds when the machine starts. It is nil without an rh_node.
	Slots  map[string]string `json:"slots,omitzero"`
	Filers []Measurement     `json:"filers,omitempty"`
	// Holders are the addresses of the agents that can hold the domain. Renew asks for a new key.
	Holders []string `json:"holders,omitempty"`
	Renew   bool     `json:"renew,omitempty"`
	// Inherited lists the adopted environments that a restart or a rollback may need.
	Inherited []string `json:"inherited,omitempty"`
	// A node that asks for it gets each large value only once. SharedValues has
	// them by hash, and SharedFields the hash for each field that was left empty.
	SharedFields map[string]string          `json:"shared_fields,omitempty"`
	SharedValues map[string]json.RawMessage `json:"shared_values,omitempty"`
	// RollbackBundles lists the bundles that the node keeps because a rollback may need them.
	RollbackBundles []string `json:"rollback_bundles,omitempty"`
}

// Measurement asks a node for samples of a filer. Env is the node's, for a command.
type Measurement struct {
	FilerSpec
	Env map[string]string `json:"env,omitempty"`
}

// Goal is how far a node takes an instance. It only ever rises: to stop or
// change a component, the domain ends its instance and makes another.
type Goal int

// The goals, in order.
const (
	GoalFetch Goal = iota + 1 // files in the cache
	GoalStage                 // files in the working directory
	GoalRun
)

// Assignment is one instance of a component. Only Goal, Policy, Control, Slots, Suspension and Recovery change.
type Assignment struct {
	ID         string            `json:"id"`
	Waveform   string            `json:"waveform"`
	Component  string            `json:"component"`
	Goal       Goal              `json:"goal"`
	Policy     Policy            `json:"policy"`
	Bundle     string            `json:"bundle,omitempty"`
	Command    []string          `json:"command"`
	Env        map[string]string `json:"env,omitempty"`
	Setup      Setup             `json:"setup,omitzero"`
	WorkingDir string            `json:"working_dir,omitempty"`
	Slots      Slots             `json:"slots,omitzero"`
	// BaseEnv has large sets of variables that other instances have too. Each
	// overrides those before it, and Env overrides them all.
	BaseEnv []map[string]string `json:"base_env,omitempty"`
	// Adopt takes the place of the first launch. Inherits is the key under which the
	// node keeps that process's environment, for this instance and its successors.
	Adopt    *Adoption `json:"adopt,omitempty"`
	Inherits string    `json:"inherits,omitempty"`
	// Launch takes the place of Command for a component of a SAD.
	Launch     *Launch     `json:"launch,omitempty"`
	Control    *Control    `json:"control,omitempty"`
	Suspension *Suspension `json:"suspension,omitempty"`
	// Blacklist is the node's blacklist_cpus.
	Blacklist string `json:"blacklist,omitempty"`
	// Recovery lets a domain that has lost its record of the instance take it up again.
	// The node reports it back once the domain no longer lists the instance.
	Recovery json.RawMessage `json:"keepsake,omitempty"`
	// Seen is the state that the domain last heard of.
	Seen State `json:"seen,omitempty"`
	// NewPorts are the ports it will listen on that the node must find free.
	NewPorts []int `json:"new_ports,omitempty"`
}

// Flattened returns a with all its variables in Env.
func (a Assignment) Flattened() Assignment {
	if a.BaseEnv != nil {
		a.Env, a.BaseEnv = MergeEnv(append(slices.Clip(a.BaseEnv), a.Env)...), nil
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

// Hashes names files by content.
type Hashes struct {
	Hashes []string `json:"hashes"`
}
