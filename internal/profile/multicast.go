package profile

import (
	"encoding/json"
	"slices"
	"strconv"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// The ids of the GPP's settings for its multicast interface.
const (
	multicastInterfaceID = "DCE:4e416acc-3144-47eb-9e38-97f1d24f7700"
	multicastThresholdID = "DCE:89be90ae-6a83-4399-a87d-5f4ae30ef7b1"
	ingressTotalID       = "DCE:5a41c2d3-5b68-4530-b0c4-ae98c26c77ec"
	egressTotalID        = "DCE:442d5014-2284-4f46-86ae-ce17e0749da0"
)

// defaultMulticastThreshold is the percentage of a total that the GPP offers.
const defaultMulticastThreshold = 80

var multicastSettings = []api.Property{
	{ID: multicastInterfaceID, Name: "mcastnicInterface", Shape: api.ShapeSimple, Type: "string"},
	{ID: multicastThresholdID, Name: "mcastnicThreshold", Shape: api.ShapeSimple, Type: "long"},
	{ID: ingressTotalID, Name: "mcastnicIngressTotal", Shape: api.ShapeSimple, Type: "long"},
	{ID: egressTotalID, Name: "mcastnicEgressTotal", Shape: api.ShapeSimple, Type: "long"},
}

// multicastCapacities are the allocation properties that the GPP derives from a total.
var multicastCapacities = []struct{ id, name, totalID string }{
	{property.IngressCapacityID, "mcastnicIngressCapacity", ingressTotalID},
	{property.EgressCapacityID, "mcastnicEgressCapacity", egressTotalID},
}

func isMulticastSetting(d definition) bool {
	return slices.ContainsFunc(multicastSettings, func(p api.Property) bool { return p.ID == d.ID })
}

// withMulticastSettings adds those that are missing, as all are if the GPP's PRF is not installed.
func withMulticastSettings(definitions []definition) []definition {
	for _, p := range multicastSettings {
		if indexOf(definitions, p.ID) < 0 {
			definitions = append(definitions, definition{Property: p})
		}
	}
	return definitions
}

// deriveMulticastCapacities gives the node the capacities that the GPP works out
// at its start. The definitions hold all of multicastSettings.
func (r *reader) deriveMulticastCapacities(n *Node, instance *element, definitions []definition) {
	setting := func(id string) api.Property { return definitions[indexOf(definitions, id)].Property }
	var percent float64
	err := json.Unmarshal(setting(multicastThresholdID).Value, &percent)
	if err != nil || percent < 0 || percent > 100 {
		percent = defaultMulticastThreshold
	}
	for _, capacity := range multicastCapacities {
		total, _ := finite(property.Text(setting(capacity.totalID)))
		switch {
		case total <= 0:
		case property.Text(setting(multicastInterfaceID)) == "":
			r.remark(instance, "the node has no %s, because mcastnicInterface is not set; REDHAWK's GPP needs that too", capacity.name)
		default:
			offered := strconv.FormatInt(int64(total*(percent/100)), 10)
			n.Properties[capacity.id] = api.DeviceProperty{Name: capacity.name, Value: offered, Action: "external", Numeric: true}
		}
	}
}
