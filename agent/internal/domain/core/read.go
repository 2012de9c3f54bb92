package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Read returns a resource as it is.
func (c *Core) Read(kind api.Kind, name string) (api.Resource, error) {
	resource, ok := c.State.Resource(kind, name)
	if !ok {
		return resource, api.Errorf(api.CodeNotFound, "the domain has no %.20s named %.80q", kind, name)
	}
	return resource, nil
}

// IsChanging reports whether a resource is in a roll-out that is worth waiting for.
// One that waits for a node which is down is not.
func (c *Core) IsChanging(kind api.Kind, name string) bool {
	w := c.State.Waveforms.Rows[name]
	return kind == api.KindWaveform && w != nil && w.Rollout != nil && w.BlockedBy() == ""
}

// baseStatus has what is true of the whole domain, and the lists that the API never leaves null.
func (c *Core) baseStatus() api.Status {
	status := api.Status{Nodes: []api.NodeStatus{}, Reservations: []api.ReservationStatus{}, Waveforms: []api.WaveformSummary{}}
	status.Problem = c.Liveness.DescribeDoubt()
	if c.storeFailure != nil {
		status.Problem = c.storeFailure.Error() + ". Components run on, but what is shown of them is out of date."
	}
	if c.State.Alarm {
		status.Problem = alarmProblem + "."
	}
	status.Storage = c.State.Storage
	return status
}

// Status describes the whole domain.
func (c *Core) Status() api.Status {
	status := c.baseStatus()
	for _, w := range api.Sorted(c.State.Waveforms.Rows) {
		status.Waveforms = append(status.Waveforms, c.summarize(w))
	}
	v := c.Scheduler.CurrentView()
	for name, r := range api.Sorted(c.State.Reservations.Rows) {
		status.Reservations = append(status.Reservations, api.ReservationStatus{
			Name: name, Node: r.Node, CPUCores: r.Spec.CPUCores, Retired: r.Retired, Users: v.ReservationUsers(name, v.NodeInfo(r.Node)),
		})
	}

	status.Filers, status.Licenses = c.Queue.DescribePools()
	status.Radios = v.DescribeRadios()
	status.Nodes = c.describeNodes(v, c.State.AllNodes())
	return status
}

// StatusAbout builds only one part of Status: that of a waveform, of one node or all, or of the filers and licence pools.
func (c *Core) StatusAbout(kind api.Kind, name string) api.Status {
	switch kind {
	case api.KindWaveform:
		return c.waveformStatus(name)
	case api.KindNode:
		return c.nodeStatus(name)
	}
	status := c.baseStatus()
	status.Filers, status.Licenses = c.Queue.DescribePools()
	return status
}

// waveformStatus has one waveform, and the nodes that run unmanaged components under its name.
func (c *Core) waveformStatus(name string) api.Status {
	status := c.baseStatus()
	if w := c.State.Waveforms.Rows[name]; w != nil {
		status.Waveforms = append(status.Waveforms, c.summarize(w))
	}
	nodes := map[string]*state.NodeInfo{}
	for _, orphan := range c.State.OrphansOf(name) {
		nodes[orphan.Node] = c.State.NodeInfo(orphan.Node)
	}
	if len(nodes) > 0 {
		byName := func(a, b *state.NodeInfo) int { return cmp.Compare(a.Name, b.Name) }
		status.Nodes = c.describeNodes(c.Scheduler.CurrentView(), slices.SortedFunc(maps.Values(nodes), byName))
	}
	return status
}

// nodeStatus has one node, or with "" all, and their radios and devices.
func (c *Core) nodeStatus(node string) api.Status {
	status := c.baseStatus()
	isOther := func(name string) bool { return node != "" && name != node }
	v := c.Scheduler.CurrentView()
	status.Nodes = c.describeNodes(v, slices.DeleteFunc(slices.Clone(c.State.AllNodes()), func(s *state.NodeInfo) bool { return isOther(s.Name) }))
	status.Radios = slices.DeleteFunc(v.DescribeRadios(), func(radio api.RadioStatus) bool { return isOther(radio.Node) })
	for _, w := range c.State.Waveforms.Rows {
		if w.Kind() == api.KindDevice && slices.ContainsFunc(w.InOrder(), func(in *state.Instance) bool { return !isOther(in.Node) }) {
			status.Waveforms = append(status.Waveforms, c.summarize(w))
		}
	}
	slices.SortFunc(status.Waveforms, func(a, b api.WaveformSummary) int { return cmp.Compare(a.Name, b.Name) })
	return status
}

func (c *Core) summarize(w *state.Waveform) api.WaveformSummary {
	summary := api.WaveformSummary{Name: w.Name, Kind: w.Kind()}
	if w.Current != nil {
		summary.Status, summary.Troubles = c.State.StatusOf(w)
	}
	if w.Rollout != nil {
		summary.Rollout = c.State.DescribeWait(w.Rollout.Waiting)
	}
	for _, in := range w.InOrder() {
		component := c.componentStatus(w.Name, in.Component, in.Node, in.ShownStatus())
		component.Outgoing = w.InstanceOf(w.Target(), in.Component) != in
		component.Unenforced, component.Tuners = c.State.LimitGapsOf(w, in), in.Holding.Tuners()
		summary.Components = append(summary.Components, component)
	}
	return summary
}

// describeNodes leaves out those whose agent has not joined.
func (c *Core) describeNodes(v *schedule.View, nodes []*state.NodeInfo) []api.NodeStatus {
	described, held := []api.NodeStatus{}, v.Held(nil)
	for _, s := range nodes {
		if s.Agent == nil {
			continue
		}
		node := v.Usage(s)
		node.Providers = s.Inventory(held[node.Name]).Without(s.Facts().AbsentDevices).Describe()
		for _, in := range c.State.UnmanagedOn(s.Name) {
			node.Unmanaged = append(node.Unmanaged, c.componentStatus(in.Waveform, in.Component, node.Name, in.InstanceStatus))
		}
		described = append(described, node)
	}
	return described
}

func (c *Core) componentStatus(waveform, component, node string, status api.InstanceStatus) api.ComponentStatus {
	return api.ComponentStatus{Waveform: waveform, Name: component, Node: node, InstanceStatus: status.ForViewers(), UptimeSeconds: uptime(status, c.State.Now)}
}

// uptime returns the age of an instance's process in seconds, or nil. The start is by the
// node's clock, which may be ahead of the domain's.
func uptime(status api.InstanceStatus, now time.Time) *int64 {
	if status.StartedAt.IsZero() || status.State == api.StateNodeDown {
		return nil
	}
	return new(max(0, int64(now.Sub(status.StartedAt).Seconds())))
}

// DetailedStatus adds to Status what only a drawing needs, and a plan should not pay for.
func (c *Core) DetailedStatus() api.Status {
	status := c.Status()
	for i, summary := range status.Waveforms {
		if w := c.State.Waveforms.Rows[summary.Name]; w != nil && len(w.Versions()) > 0 {
			status.Waveforms[i].Edges = c.State.EdgesOf(w.Versions()[0])
		}
	}
	for i, summary := range status.Filers {
		if f := c.State.Filers.Rows[summary.Name]; f != nil {
			status.Filers[i].History = slices.Clone(f.History)
		}
	}
	return status
}
