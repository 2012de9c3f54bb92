package api

// Reason is the kind of a Trouble: a State that is Degraded, or one of the constants here.
type Reason string

// The reasons that are not states of an instance.
const (
	// ReasonExited is for a component that has ended with status 0 although it is still needed.
	ReasonExited Reason = "exited"
	// ReasonStopped is for a component that has no instance, or that a user has stopped.
	ReasonStopped Reason = "stopped"
	// ReasonStarted is for a component that a user has started, although its configuration leaves it stopped.
	ReasonStarted Reason = "started"
	// ReasonNodeRetired is for a component on a node whose rh_node has been destroyed.
	ReasonNodeRetired Reason = "node_retired"
	// ReasonOldAddress is for a component that dials an external port of another waveform which has moved or gone.
	ReasonOldAddress Reason = "old_address"
	// ReasonUnallocated is for a component whose device does not hold its allocation.
	ReasonUnallocated Reason = "unallocated"
	// ReasonUnmanaged is for a copy that a node has and the domain has no record of.
	ReasonUnmanaged Reason = "unmanaged"
)

// Trouble is one cause of a waveform's being degraded. It holds no output.
type Trouble struct {
	Component string `json:"component"`
	Node      string `json:"node"`
	Reason    Reason `json:"reason"`
	// Cause follows the component's name in a sentence, as in "exited with status 3".
	Cause string `json:"cause"`
	// Repairable is set if an apply would start the component afresh.
	Repairable bool `json:"repairable"`
}

func (t Trouble) String() string { return Printable(t.Component + " on " + t.Node + " " + t.Cause) }

// RepairsIn returns the components that an apply is to start afresh, given the revisions of a
// Resource. Each of those has its Reason in place of a revision.
func RepairsIn(revisions map[string]string) (components []string) {
	for component, entry := range Sorted(revisions) {
		if State(entry).Degraded() || Reason(entry) == ReasonExited {
			components = append(components, component)
		}
	}
	return components
}
