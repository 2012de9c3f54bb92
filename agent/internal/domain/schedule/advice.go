package schedule

import (
	"errors"
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// adviseOnDestroy adds to the refusal of a resource that is in the state how to destroy it
// all the same, as terraform destroy makes a normal plan first.
func adviseOnDestroy(request api.PreviewRequest, err error) {
	refusal, ok := errors.AsType[*api.Error](err)
	inState := request.Prior.ID != "" || request.Managed
	if ok && inState && !request.Empty() && !api.Value(request.Applying, false) && refusal.Code != api.CodePlanAgain {
		refusal.Message += "\n\n" + api.DestroyAdvice
	}
}

// advice returns the paragraphs that follow the reason for a refusal. Each is given only
// where following it could lift the refusal.
func (pl *planner) advice(m *Misfit) []string {
	var paragraphs []string
	if unknown := pl.view.describeUnknownNodes(pl.namedNodes()); unknown != "" {
		paragraphs = append(paragraphs, unknown)
	}
	if names := pl.view.unadmittedThatWouldDo(pl.Proposal); len(names) > 0 && pl.Takeover == nil {
		paragraphs = append(paragraphs, fmt.Sprintf("It would fit with an rh_node for %s. If this configuration has one, "+
			"make the %s depend on it, through nodes = [rh_node.NAME.name] or depends_on.", placement.Abridge(names), pl.Kind))
	}
	if name := m.redhawkComponentWithAffinity(pl.Waveform); name != "" {
		paragraphs = append(paragraphs, fmt.Sprintf("An affinity in a SAD is enforced here, although a stock GPP ignores it. To let %s run on any CPU, "+
			`give its entry in components affinity = { class = "cpu", value = "all" }.`, name))
	}
	if pl.Waveform != nil && pl.Waveform.AsksForRadios() && len(pl.view.offeredRadios()) == 0 {
		paragraphs = append(paragraphs, "If this configuration has an rh_radio or an rh_device for it, put that in the waveform's depends_on, so that it is planned first.")
	}
	if !m.crowded || !pl.view.fitsWithoutOthers(pl.Proposal) {
		return paragraphs
	}

	mayUse := func(node string) bool {
		return m.unit.Owner.Candidates == nil || slices.Contains(m.unit.Owner.Candidates, node)
	}
	inTheWay := func(at api.Placement) bool {
		for _, node := range at {
			if mayUse(node) {
				return true
			}
		}
		return false
	}
	var siblings []string
	for _, sibling := range pl.siblings() {
		if inTheWay(sibling.Placement) {
			siblings = append(siblings, state.ResourceKey(sibling.Kind, sibling.Name)+" on "+state.NodesOf(sibling.Placement))
		}
	}
	if len(siblings) > 0 {
		paragraphs = append(paragraphs, "That counts what this plan has placed already: "+placement.Abridge(siblings)+".")
	}

	// A resource that the run has planned will not be destroyed by it, even if it is unchanged.
	mayYetGo, waveformInTheWay := false, false
	for key, allocations := range pl.view.base.ByKey {
		if key != pl.workload.Key() && inTheWay(allocations[0].Placement) {
			_, planned := pl.view.plan.ByKey[key]
			mayYetGo = mayYetGo || !planned && !pl.sch.run(pl.Run).workloads[key]
			waveformInTheWay = waveformInTheWay || allocations[0].Waveform != nil
		}
	}
	if mayYetGo && !pl.applying() {
		paragraphs = append(paragraphs, "If this plan also frees the space, the domain has not been told: Terraform has not come to that yet, or replaces "+
			"something tainted under a new name. Apply that change first, or use a moved block if a resource only changed its address.")
	}
	if mayYetGo && !pl.applying() && pl.Prior.ID != "" && m.forTuner {
		paragraphs = append(paragraphs, "Waveforms cannot trade radios in one apply, as each keeps its own until its change has succeeded. "+
			"Move one of them to a free radio first, or leave one out of the configuration for one apply.")
	}
	if waveformInTheWay && pl.Reservation != nil && pl.Prior.ID == "" {
		paragraphs = append(paragraphs, "If the space is held by the waveforms that are to use this reservation, create it small, point them to it, and grow it in a second apply.")
	}
	return paragraphs
}

// redhawkComponentWithAffinity returns the component whose affinity is at fault, if that is one of a SAD.
func (m *Misfit) redhawkComponentWithAffinity(spec *api.WaveformSpec) string {
	if len(m.Path) != 3 || m.Path[2] != "affinity" || len(spec.Components[m.Path[1]].Implementations) == 0 {
		return ""
	}
	return m.Path[1]
}

// fitsWithoutOthers reports whether p could be placed if all other waveforms and reservations went.
func (v *View) fitsWithoutOthers(p api.Proposal) bool {
	problem, m := v.Problem(Subject{Proposal: p})
	if m != nil {
		return false
	}
	problem.Residents, problem.Budget = nil, placement.ShortBudget
	if problem.Radios != nil {
		problem.Radios = v.offeredRadios()
	}
	for i, node := range problem.Nodes {
		problem.Nodes[i].Others, problem.Nodes[i].Inventory = gpp.Ledger{}, v.NodeInfo(node.Name).Inventory(nil)
	}
	_, refusal, ok := v.runSolver(problem)
	return ok && refusal == nil
}
