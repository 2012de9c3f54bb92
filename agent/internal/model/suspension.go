package model

import "time"

// Suspension orders a node to stop a job for as long as it is assigned.
type Suspension struct {
	// Patience is how long the job stays suspended while its node cannot reach the domain.
	Patience time.Duration `json:"patience"`
	Licenses []Loan        `json:"licenses,omitempty"`
	// Env is the node's, for the licences' commands.
	Env map[string]string `json:"env,omitempty"`
	// Lifted is set if the job is to resume, and this only has the commands as they are now.
	Lifted bool `json:"lifted,omitempty"`
}

// Loan is the licences that a job holds of one pool, with the commands that release and acquire them.
type Loan struct {
	Pool           string   `json:"pool"`
	Count          int64    `json:"count"`
	ReleaseCommand []string `json:"release_command,omitempty"`
	AcquireCommand []string `json:"acquire_command,omitempty"`
}
