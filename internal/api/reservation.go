package api

// ReservationSpec holds cores on one node for the collocations that name it.
type ReservationSpec struct {
	Name           string            `json:"name"`
	CPUCores       float64           `json:"cpu_cores"`
	DeviceRequires map[string]string `json:"device_requires,omitzero"`
	NodeLabels     map[string]string `json:"node_labels,omitzero"`
	Nodes          []string          `json:"nodes,omitzero"`
}

// ReservationDecidingPaths are the attributes that decide a reservation's node.
var ReservationDecidingPaths = Paths{{"cpu_cores"}, {"device_requires"}, {"nodes"}, {"node_labels"}}

func (s ReservationSpec) check(c *checker) {
	c.name(Path{"name"}, s.Name)
	c.cores(Path{"cpu_cores"}, &s.CPUCores)
	if s.CPUCores == 0 {
		c.fail(Path{"cpu_cores"}, "a reservation must hold at least 0.001 cores")
	}
	c.pairs(Path{"device_requires"}, s.DeviceRequires)
	c.pairs(Path{"node_labels"}, s.NodeLabels)
	c.candidates(Path{"nodes"}, s.Nodes)
}
