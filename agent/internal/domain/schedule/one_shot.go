package schedule

import (
	"maps"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// keepJobRevisions keeps the revision of each job with restart = "never" that has been launched, if all
// that would change it is the address of a peer. A new revision would stop a job that still runs.
func keepJobRevisions(w *state.Waveform, vars state.Variables) {
	for part := range vars.Ports {
		stays := vars.Placement[part] == w.Current.Placement[part] && state.SameJSON(vars.Holdings[part], w.Current.Holdings[part])
		if stays && vars.Spec.Component(part).Program == nil && w.HasRunOnce(vars.Version, part) {
			vars.Revisions[part] = w.Current.Revisions[part]
		}
	}
}

// warnOfSpentJobs tells of the jobs with restart = "never" that a plan seems to start, since it moves them
// or starts their waveform, although they have run already. It also tells of those that run on with an old address.
func (pl *planner) warnOfSpentJobs(next *state.Version, planned map[string]string) {
	current := pl.sch.recordedVersion(pl.Proposal)
	if current == nil || !next.Spec.IsStarted() {
		return
	}
	w, spent, outdated := pl.sch.Waveforms.Rows[pl.Name], map[string]bool{}, map[string]bool{}
	before, after := current.Spec.PortVariables(), next.Spec.PortVariables()
	for part, revision := range planned {
		switch {
		case !w.HasRunOnce(next, part):
		case revision != current.Revisions[part] || !current.Spec.IsStarted():
			spent[part] = true
		case w.InstanceOf(current, part).MayRun() && !maps.EqualFunc(addressesOf(current, before[part]), addressesOf(next, after[part]), state.Listener.SameAddress):
			outdated[part] = true
		}
	}
	if len(outdated) > 0 {
		pl.warn("Jobs of "+pl.Name+" keep their old addresses", api.Path{"components"}, `These have restart = "never" and still run, `+
			"so they are not restarted although the addresses of their connections change: %s.", state.JoinKeys(outdated))
	}
	if len(spent) > 0 {
		pl.warn("Jobs of "+pl.Name+" will not run again", api.Path{"components"}, `These have restart = "never" and have been launched before: %s. `+
			"The apply stops any that still runs, and starts none. To run one again, use rh-agent restart %s COMPONENT afterwards.", state.JoinKeys(spent), pl.Name)
	}
}

// addressesOf returns where each of a part's ports is, by its variable.
func addressesOf(v *state.Version, ports []api.PortVariable) map[string]state.Listener {
	addresses := map[string]state.Listener{}
	for _, port := range ports {
		addresses[port.Variable] = v.ListenerOf(port.Stream)
	}
	return addresses
}
