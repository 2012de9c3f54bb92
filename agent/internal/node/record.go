package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// The tables of a node's store.
const (
	instancesTable    = "instances"
	slotsTable        = "slots"
	eventsTable       = "events"
	environmentsTable = "environments"
)

// record is what a later agent needs to take over an instance.
type record struct {
	api.Assignment
	Ending bool               `json:"ending,omitempty"`
	Status api.InstanceStatus `json:"status"`

	// Launched is written before each launch and cleared when nothing of that
	// launch is left. Process follows it, and holds for the boot named by Boot.
	Launched  bool             `json:"launched,omitempty"`
	Process   process.Identity `json:"process,omitzero"`
	Boot      string           `json:"boot,omitempty"`
	Cgroup    string           `json:"cgroup,omitempty"`
	LogOffset int64            `json:"log_offset,omitempty"`
	// Exit is how the process ended, while what it left behind is being stopped,
	// and StopBegan when the first signal was sent.
	Exit      *exit     `json:"exit,omitempty"`
	StopBegan time.Time `json:"stop_began,omitzero"`
	// EndedWithAgent is set if it finished just before its agent was stopped. If a
	// reboot follows, that was the shutdown's doing, and it has to come back.
	EndedWithAgent bool `json:"ended_with_agent,omitempty"`

	// Frost is set from before a job is stopped until it has been continued.
	Frost *frost `json:"frost,omitempty"`
	// The rest is for REDHAWK components. Wired holds the connections that have been
	// made, by key, and outlasts a crash, as a port outside may still have them.
	Session session             `json:"session,omitzero"`
	Wired   map[string]madeWire `json:"wired,omitempty"`
	// WasStarted tells a start after a crash from one that has yet to settle.
	WasStarted bool `json:"was_started,omitempty"`
	// HostProcess is the one that has loaded a shared library.
	HostProcess process.Identity `json:"host_process,omitzero"`
}

// madeWire is a connection that exists. LiveID is set if a REDHAWK domain made it
// under another id.
type madeWire struct {
	api.Wire
	LiveID string `json:"live_id,omitempty"`
}

type exit struct {
	Success bool   `json:"success"`
	Cause   string `json:"cause"`
}

// newRecord takes up an assignment. One that has run before, though this node has
// no record of it, is not launched: it may have ended for good, or run elsewhere.
func newRecord(a api.Assignment) record {
	r := record{Assignment: a}
	switch a.Seen {
	case "", api.StatePending, api.StateFetched, api.StateStaged:
		r.Status.State = api.StatePending
	case api.StateFinished:
		r.Status.State = api.StateFinished
	default:
		r.Status = api.InstanceStatus{State: api.StateFailed, Cause: "was lost: its node has no record of it"}
	}
	return r
}

// values returns, by name, all that the user has given the component and that it
// might print.
func (r record) values() map[string]string {
	values := api.MergeEnv(r.BaseEnv...)
	maps.Copy(values, r.Env)
	r.addStringProperties(values)
	return values
}

func (r record) addStringProperties(values map[string]string) {
	if r.Launch == nil {
		return
	}
	for _, p := range r.properties() {
		if p.Shape == api.ShapeSimple && p.Type == "string" && p.Value != nil {
			name := cmp.Or(p.Name, p.ID)
			if _, taken := values[name]; taken {
				name = r.Component + "." + p.ID
			}
			values[name] = property.Text(p)
		}
	}
}

// showable hides the user's values in what a cause quotes. The words before the
// first colon are the agent's own, and stay whole even if a value is one of them.
func (r record) showable(cause string) string {
	own, quoted, quotes := strings.Cut(cause, ": ")
	if !quotes {
		return cause
	}
	return own + ": " + api.HideValues(quoted, r.values())
}

func put(table, key string, value any) store.Write {
	encoded, _ := json.Marshal(value) // records and events hold only strings, numbers and times
	return store.Write{Table: table, Key: key, Value: encoded}
}

// readAll fails on a record that it cannot read: to skip one could start its
// component a second time.
func readAll[T any](st *store.Store, table string) ([]T, error) {
	var all []T
	err := st.Each(table, func(key string, value []byte) error {
		var one T
		if err := json.Unmarshal(value, &one); err != nil {
			return fmt.Errorf("cannot read record %s of the node's %s: %w", key, table, err)
		}
		all = append(all, one)
		return nil
	})
	return all, err
}
