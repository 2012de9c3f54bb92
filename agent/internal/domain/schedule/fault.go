package schedule

import (
	"cmp"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

var attributeOfCause = map[placement.Cause]string{
	placement.CauseOS: "os", placement.CauseProcessor: "processors", placement.CauseRequires: "device_requires",
	placement.CauseAffinity: "affinity", placement.CauseRTPrio: "rtprio", placement.CauseMemlock: "memlock",
	placement.CauseMount: "requires_mounts", placement.CauseValgrind: "valgrind", placement.CauseUnisolated: "isolated",
	placement.CauseMemory: "memory_mb", placement.CauseCPU: "cpu_cores", placement.CauseDisk: "disk_mb", placement.CauseNetwork: "network_mbps",
	placement.CauseLabels: "node_labels", placement.CauseRoleLabel: "role", placement.CauseRole: "role", placement.CauseExclusion: "not_with",
	placement.CauseResources: "resources", placement.CauseSecrets: "secrets", placement.CauseTuner: "tuners",
}

// faultPath returns the path of the attribute of c that the user should change to get past a refusal.
func faultPath(c state.Workload, r *placement.Refusal) api.Path {
	attribute := attributeOfCause[r.Cause]
	if r.Cause <= placement.CauseClosed && r.Unit.Owner.Candidates != nil {
		return api.Path{"nodes"}
	}
	if c.Reservation != nil {
		return strings.Fields(attribute)
	}

	spec, first, name := c.Waveform, api.ComponentName(r.Unit.Members[0].Name), api.ComponentName(memberAtFault(c, r))
	collocation := api.Value(spec.Components[first].Collocation, "")
	if r.Cause == placement.CauseCPU {
		if key, overridden := spec.ReservationKey(collocation); overridden {
			return api.Path{"cpu_reservations", key}
		}
		if _, overridden := spec.CPUReservations[name]; overridden && name != "" {
			return api.Path{"cpu_reservations", name}
		}
		if r.Unit.Floor != nil {
			return api.Path{"collocations", collocation, attribute}
		}
	}
	switch {
	case r.Cause == placement.CausePort:
		return fixedPortPath(*spec, name)
	case r.Cause == placement.CauseImplementation || r.Cause == placement.CauseCORBA || r.Request != nil && r.Request.Uses:
		return api.Path{"sad_file"}
	case r.Request != nil:
		return api.Path{"components", name, attribute, r.Request.ID}
	case r.Cause == placement.CauseLabels && len(spec.Components[cmp.Or(name, first)].NodeLabels) == 0:
		return api.Path{attribute}
	case name != "" && attribute != "":
		return api.Path{"components", name, attribute}
	case collocation != "":
		return api.Path{"collocations", collocation}
	}
	return api.Path{"components", first}
}

// memberAtFault returns the first member that asks for what is lacking, or "".
func memberAtFault(c state.Workload, r *placement.Refusal) string {
	for _, m := range r.Unit.Members {
		switch {
		case m.Name == r.Member,
			r.Cause == placement.CauseRequires && len(c.Waveform.Component(m.Name).DeviceRequires) > 0,
			r.Cause == placement.CauseMemory && m.Demand.MemoryMB > 0,
			r.Cause == placement.CauseDisk && m.Demand.DiskMB > 0,
			r.Cause == placement.CauseNetwork && m.Demand.NetworkMbps > 0,
			r.Cause == placement.CauseCPU && m.Demand.Floor != nil:
			return m.Name
		}
	}
	return ""
}
