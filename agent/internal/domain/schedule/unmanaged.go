package schedule

import (
	"fmt"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// DescribeUnmanaged tells of the components under a waveform's name that nodes have and
// the domain has no record of, or is empty.
func (sch *Scheduler) DescribeUnmanaged(waveform string) string {
	var names []string
	for _, o := range sch.OrphansOf(waveform) {
		names = append(names, api.Printable(o.Component)+" on "+o.Node)
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("%s has components that the domain has no record of: %s. To end them, run: rh-agent end-unmanaged %s",
		state.FormerKind(sch.OrphansOf(waveform)).Subject(waveform), placement.Abridge(names), waveform)
}

// checkNotUnmanaged refuses to start what a node may be running already.
func (sch *Scheduler) checkNotUnmanaged(waveform string) error {
	if message := sch.DescribeUnmanaged(waveform); message != "" {
		return api.Errorf(api.CodeExists, "%s\n\nA create would run them twice. To keep them as they are:\n\n%s", message, api.ImportBlock(state.FormerKind(sch.OrphansOf(waveform)), waveform)).At("name")
	}
	return nil
}

// checkNotEnding holds a change back while EndUnmanaged is at work under its name.
func (sch *Scheduler) checkNotEnding(spec *api.WaveformSpec) error {
	for node := range api.Sorted(sch.NodesWithOrphans) {
		for _, o := range sch.Sessions[node].Orphans {
			t, s := sch.Tombstones.Rows[o.ID], sch.NodeInfo(node)
			if t != nil && !t.Abandoned && o.Waveform == spec.Name && (sch.Connected(node) || !s.MayBeReplaced(spec)) {
				return api.Errorf(api.CodeNotReady, "The unmanaged %s of %s %s on %s has yet to stop.", api.Printable(o.Component), spec.Kind(), spec.Name, node).ForNow()
			}
		}
	}
	return nil
}
