package node

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// maxUnserved is how many operations are reported for one instance, which may make up their names.
const maxUnserved = 32

// reportUnserved leaves an event the first time that an instance calls an operation which the agent does not serve.
func (n *Node) reportUnserved(call giop.Unserved) {
	in := n.instance(call.Owner)
	if in == nil {
		return
	}
	operation := fmt.Sprintf("%.80q", call.Interface+"."+call.Operation)
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.unserved) < maxUnserved && !slices.Contains(in.unserved, operation) {
		in.unserved = append(in.unserved, operation)
		r := in.machine.Record()
		n.emit(r.Event(api.EventNotServed, "called "+operation+", which the agent does not serve"))
	}
}
