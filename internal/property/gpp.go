package property

// The ids of the capacities that REDHAWK's GPP derives from its multicast interface's totals.
const (
	IngressCapacityID = "DCE:506102d6-04a9-4532-9420-a323d818ddec"
	EgressCapacityID  = "DCE:eb08e43f-11c7-45a0-8750-edff439c8b24"
)
