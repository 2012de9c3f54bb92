package api

import (
	"maps"
	"time"
)

// Proposal is a create (no Prior), an update, or a destroy (no Spec).
type Proposal struct {
	Kind  Kind   `json:"kind"`
	Name  string `json:"name"`
	Prior Ref    `json:"prior,omitzero"`
	Spec
	Takeover *Takeover `json:"takeover,omitempty"`
	// Reclaim, the claim of an import, lets a create take up what the domain has lost under its name.
	Reclaim string `json:"reclaim,omitempty"`
	// Displaced has the parts that Terraform's state had on another node than the domain, with that node. After a
	// restore they may still run there. It is nil if there was no state to compare, as for an import.
	Displaced Placement `json:"displaced,omitzero"`
}

// IsImported reports whether it is about a waveform that exists, and comes with no state that could tell where that runs.
func (p Proposal) IsImported() bool {
	return p.Displaced == nil && (p.Prior.ID != "" || p.Reclaim != "")
}

// Displaced returns the next Proposal.Displaced, for a refresh that replaces the placement inState with inDomain.
func Displaced(earlier, inState, inDomain Placement) Placement {
	displaced := Placement{}
	maps.Copy(displaced, earlier)
	for part, node := range inState {
		if inDomain[part] != node {
			displaced[part] = node
		}
	}
	return displaced
}

// Validate lists what is wrong with p, leaving out values that are still unknown.
func (p Proposal) Validate(unknown Paths) []Problem {
	given := p.given()
	consistent := len(given) == 1 && p.Device == nil && given[p.Kind] != nil && given[p.Kind].name() == p.Name
	switch {
	case p.Empty():
		consistent = p.Kind.Valid() && p.Prior.ID != "" && ValidName(p.Name)
	case p.Waveform != nil && p.Waveform.SADFile != nil && p.Waveform.Assembly == nil:
		consistent = false
	}
	if !consistent || unknown.Touch(Path{"name"}) {
		return []Problem{{Message: "a request needs a kind, a name, and either the one spec of that kind and name or the id to destroy"}}
	}
	if t := p.Takeover; t != nil {
		if p.Waveform == nil || p.Prior.ID != "" || t.Spec.Waveform == nil || t.Seal == "" {
			return []Problem{{Message: "only a new waveform can take over what runs, and it needs the spec and the seal of the import"}}
		}
		if problems := (Proposal{Kind: p.Kind, Name: t.Spec.Waveform.Name, Spec: t.Spec}).Validate(nil); problems != nil {
			return problems
		}
	}
	return p.validate(given, unknown)
}

// PreviewRequest asks what a proposal would do. It starts and reserves nothing.
type PreviewRequest struct {
	Proposal
	// Run is shared by all previews of one Terraform plan or apply.
	Run string `json:"run"`
	// Invocation is shared by the plan and the apply of one Terraform command. It may be empty.
	Invocation string `json:"invocation,omitempty"`
	// Applying tells an apply from a plan, and is nil if the provider cannot.
	Applying *bool `json:"applying,omitempty"`
	// Unknown lists the attributes that Terraform will know only at apply.
	Unknown Paths `json:"unknown,omitempty"`
	// Managed is set if the configuration's state holds a resource of this name.
	Managed bool `json:"managed,omitempty"`
	// Replaces names the waveform that this create replaces, and that the same run destroys.
	Replaces string `json:"replaces,omitempty"`
	// Listings has the files of the waveform's bundles, by the bundles' hashes. With them an
	// apply that is refused can name the files that have changed. They may be left out.
	Listings map[string]Listing `json:"listings,omitempty"`
}

// Preview is what apply will do.
type Preview struct {
	Computed
	Warnings []Warning `json:"warnings,omitempty"`
	// UnknownAtPlan tells an apply which attributes its plan did not know.
	UnknownAtPlan Paths `json:"unknown_at_plan,omitempty"`
	// Imported names, for a destroy, the components that have the environment of an imported process.
	Imported []string `json:"imported,omitempty"`
}

// Listing has the start of the hash of each file of a bundle, by the file's name.
type Listing map[string]string

// Warning is something the user should know that stops nothing.
type Warning struct {
	Summary string `json:"summary"`
	Problem
}

// Change asks the domain to carry out a proposal exactly as it was previewed.
type Change struct {
	Proposal
	Placement Placement         `json:"placement,omitempty"`
	Holdings  Holdings          `json:"holdings,omitempty"`
	Revisions map[string]string `json:"revisions,omitempty"`
	// Repair names the components that the plan showed as to be started afresh.
	Repair []string `json:"repair,omitempty"`
	// Unchanged says that the plan showed no change but that of a degraded status. Unless there is
	// something to repair, the domain then only reports on the waveform.
	Unchanged bool `json:"unchanged,omitempty"`
	// SecretValue is the value of a Secret.
	SecretValue string `json:"secret_value,omitempty"`
	// Timeout bounds the roll-out, after which the domain takes it back.
	Timeout time.Duration `json:"timeout"`
}

// Operation is the progress of an accepted Change.
type Operation struct {
	// Ref is the resource as the operation leaves it.
	Ref  Ref  `json:"ref"`
	Done bool `json:"done"`
	// Status is that of the waveform at this moment, if the operation has left one.
	Status WaveformStatus `json:"status,omitempty"`
	// Waiting says what an unfinished operation waits for.
	Waiting  string    `json:"waiting,omitempty"`
	Failure  *Problem  `json:"failure,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
}
