package corba

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// maxUnserved is how many operations are reported for one instance, which may make up their names.
const maxUnserved = 32

// reportUnserved leaves an event the first time that an instance calls an operation which the agent does not serve.
func (s *Server) reportUnserved(call giop.Unserved) {
	r, exists := s.Record(call.Owner)
	if !exists {
		return
	}
	v, operation := s.viewOf(r.ID), fmt.Sprintf("%.80q", call.Interface+"."+call.Operation)
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.unserved) < maxUnserved && !slices.Contains(v.unserved, operation) {
		v.unserved = append(v.unserved, operation)
		s.Emit(r.Event(api.EventNotServed, "called "+operation+", which the agent does not serve"))
	}
}
