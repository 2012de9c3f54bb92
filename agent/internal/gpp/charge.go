package gpp

// Component is what decides the charge of one component.
type Component struct {
	Floor *Millicores
	// Measured is nil until the component has been started and sampled.
	Measured *Millicores
	// It is charged the greater of MemoryMB, which it declares, and MeasuredMB.
	MemoryMB, MeasuredMB int64
	DiskMB               int64
	NetworkMbps          int64
}

// cpu is the greater of the component's load and its floor. With neither, the
// forecast stands in.
func (c *Component) cpu(forecast Millicores) Millicores {
	switch {
	case c.Floor != nil && c.Measured != nil:
		return max(*c.Floor, *c.Measured)
	case c.Floor != nil:
		return *c.Floor
	case c.Measured != nil:
		return *c.Measured
	}
	return forecast
}

// AddCharge adds to sum what c costs on a node with that forecast. It is the whole charge of a component on its own.
func (c *Component) AddCharge(sum *Amount, forecast Millicores) {
	sum.CPU += c.cpu(forecast)
	sum.MemoryMB += max(c.MemoryMB, c.MeasuredMB)
	sum.DiskMB += c.DiskMB
	sum.NetworkMbps += c.NetworkMbps
	sum.Components++
}

// Group is a collocation, or a component on its own.
type Group struct {
	Members []Component
	// At most one of Floor and Reservation is set.
	Floor       *Millicores
	Reservation string
}

// Charge returns what g costs on n.
func (n *Node) Charge(g Group) Ledger {
	forecast := n.Forecast
	if g.Floor != nil || g.Reservation != "" {
		forecast = 0 // the group's floor is the forecast for all its members
	}
	var sum Amount
	for i := range g.Members {
		g.Members[i].AddCharge(&sum, forecast)
	}
	if g.Reservation != "" {
		drawn := pool{drawn: sum.CPU}
		sum.CPU, sum.Components = 0, 0
		return Ledger{sum, onePool(g.Reservation, drawn)}
	}
	if g.Floor != nil {
		sum.CPU = max(sum.CPU, *g.Floor)
	}
	return Ledger{own: sum}
}

// Reserve returns the charge of a reservation itself.
func Reserve(name string, floor Millicores) Ledger {
	return Ledger{pools: onePool(name, pool{floor: floor})}
}
