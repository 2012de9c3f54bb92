package metrics

import "terraform-provider-rh/internal/api"

var (
	nodeUp             = gauge("rh_node_up", "1 while the node reports to the domain.", "node")
	nodeSchedulable    = gauge("rh_node_schedulable", "1 if the node has an rh_node, and is not cordoned, drained, fenced or retired.", "node")
	nodeUnmanaged      = gauge("rh_node_unmanaged_components", "Components that the node runs and the domain has no record of.", "node")
	nodeUsageState     = gauge("rh_node_usage_state", "1 for the node's usage state.", "node", "state")
	nodeSystemLoad     = gauge("rh_node_system_load_cores", "Load of all processes.", "node")
	nodeComponentLoad  = gauge("rh_node_component_load_cores", "Load of the components.", "node")
	nodeSubscribed     = gauge("rh_node_subscribed_cores", "What is reserved or used, and counts against the maximum.", "node")
	nodeMaximum        = gauge("rh_node_maximum_cores", "The most that may be subscribed.", "node")
	nodeMemory         = gauge("rh_node_memory_bytes", "Memory that placement can give out.", "node")
	nodeReservedMemory = gauge("rh_node_reserved_memory_bytes", "What is reserved or used, and counts against the memory.", "node")
)

func (s scrape) node(n api.NodeStatus) {
	up := n.Connected && !n.Down
	s.add(nodeUp, oneIf(up), n.Name)
	s.add(nodeSchedulable, oneIf(n.Admitted && !n.Cordon && !n.Drain && !n.Fenced && !n.Retired), n.Name)
	s.add(nodeUnmanaged, float64(len(n.Unmanaged)), n.Name)
	s.add(nodeSubscribed, n.Utilization.Subscribed, n.Name)
	s.add(nodeMaximum, n.Utilization.Maximum, n.Name)
	s.add(nodeMemory, float64(n.MemoryMB)*bytesPerMB, n.Name)
	s.add(nodeReservedMemory, float64(n.ReservedMemoryMB)*bytesPerMB, n.Name)
	// The last measurements of a silent node would pass for current ones.
	if up {
		oneOf(s, nodeUsageState, n.Name, n.UsageState, api.UsageIdle, api.UsageActive, api.UsageBusy)
		s.add(nodeSystemLoad, n.Utilization.SystemLoad, n.Name)
		s.add(nodeComponentLoad, n.Utilization.ComponentLoad, n.Name)
		s.storage(nodeStorage, api.Value(n.Storage, api.Storage{}), n.Name)
	}
}
