package schedule

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// describeWaveform adds to a preview what follows from the placement.
func (pl *planner) describeWaveform(preview *api.Preview) error {
	if err := pl.sch.checkNotUnmanaged(pl.Name); err != nil && pl.Prior.ID == "" && pl.Reclaim == "" {
		return err
	}
	if err := pl.view.checkConnectionIDs(*pl.Waveform); err != nil {
		return err
	}
	if err := pl.view.checkNoStaleCopy(pl.Waveform); err != nil && pl.Prior.ID == "" && !err.Retryable {
		return err
	}
	if err := cmp.Or(pl.checkSources(), pl.view.checkNotARadio(*pl.Waveform), pl.view.checkSecrets(pl.Proposal)); err != nil {
		return err
	}
	unconnected, refusal := pl.view.checkPeers(pl.Proposal)
	if refusal != nil && !api.SortPaths(pl.Unknown).Touch(refusal.Path) {
		return refusal
	}
	if !pl.Unknown.Touch(api.Path{"started"}) {
		preview.Status = pl.Waveform.IntendedStatus()
	}
	if preview.Placement != nil {
		next := pl.view.NewVersion(pl.Proposal, pl.memo.Layout)
		if err := pl.view.checkDeviceUses(next.Spec, next.Holdings); err != nil && !pl.applying() {
			return err
		}
		if err := cmp.Or(pl.view.CheckLaunches(next), pl.checkAgents(next), pl.checkEnvironments()); err != nil {
			return err
		}
		unknownPaths, awaiting := api.SortPaths(pl.Unknown), awaitingAddresses(next)
		unknown := func(component string) bool {
			return len(pl.Unknown) > 0 && slices.ContainsFunc(model.RestartingPaths(api.ComponentName(component)), unknownPaths.Touch) || awaiting[api.ComponentName(component)] ||
				pl.view.NodeInfo(next.Placement[component]).Unknown.Touch(api.Path{"env"})
		}
		maps.DeleteFunc(next.Revisions, func(component, _ string) bool {
			return unknown(component) || slices.ContainsFunc(next.Hosts[next.HostOf(component)].Guests, unknown)
		})
		preview.Revisions, preview.Implementations = next.Revisions, next.Implementations()
		if !pl.applying() {
			if err := cmp.Or(pl.checkConnections(next), checkHostedHoldings(next), pl.view.checkOneBitstream(next), pl.checkStoppable(next, preview.Revisions), pl.checkTransition(next, preview.Revisions)); err != nil {
				return err
			}
			pl.warnOfLinks(next, preview.Revisions)
			pl.warnOfRenewals(next)
			if refusal := pl.view.checkParent(next); refusal != nil && pl.refuseChange(refusal) != nil {
				return refusal
			}
			pl.warnOfDeviceUsers(preview.Revisions)
			pl.warnOfProgramming(next, preview.Revisions)
			pl.warnings = append(pl.warnings, pl.view.warnListeners(pl.sch.recordedVersion(pl.Proposal), next, preview.Revisions)...)
			pl.warnOfLimits(next, preview.Revisions)
			pl.warnOfSpentJobs(next, preview.Revisions)
			pl.warnOfOrphans(preview.Revisions)
			if pl.Takeover != nil {
				pl.warnOfTakeover(next, preview.Revisions)
			}
		}
	} else if pl.Takeover != nil && !pl.applying() {
		// Without a placement, the plan cannot show what the takeover would restart.
		return api.Errorf(api.CodeInvalid, "What a takeover would restart must be known at plan, and %s.", pl.deferredFor)
	} else if err := pl.view.checkUnplaced(*pl.Waveform); err != nil {
		return err
	}
	if !pl.applying() {
		pl.warnings = append(pl.warnings, unconnected...)
		pl.warnOfTrouble(preview.Revisions)
		pl.warnOfStaying()
		pl.warnOfPostponedRebalance()
		pl.warnOfUnknownExclusions()
		pl.warnOfLicenses()
	}
	preview.Warnings = pl.warnings
	return nil
}

// checkSources refuses, at apply, files that no plan has seen.
func (pl *planner) checkSources() error {
	changed, which, sources := "", "", sourcesOf(pl.Spec)
	for _, m := range slices.Backward(pl.earlier) {
		changed = ""
		for component, hash := range api.Sorted(m.Sources) {
			if now, ok := sources[component]; ok && now != hash {
				changed, which = api.ComponentOf(component), changedFiles(m.Listings[hash], pl.Listings[now])
			}
		}
		if changed == "" {
			return nil
		}
	}
	if changed == "" || !pl.sch.mayBeApplying(pl.PreviewRequest) {
		return nil
	}
	// The files that run now may be those of a plan that needed no memo.
	old, _ := pl.sch.replacedWorkload(pl.Proposal)
	running := old.Waveform != nil && maps.Equal(sourcesOf(old.Spec), sources)
	path := api.Path{"components", changed, "source"}
	if pl.Waveform.Components[changed].Source == nil {
		path = api.Path{"sad_file"}
	}
	if pl.applying() && !running {
		return api.Errorf(api.CodePlanAgain, "The files of %s differ from those in the plan%s. Nothing was applied. Run plan again.", changed, which).At(path...)
	}
	if pl.applying() || !running {
		pl.warn("The files differ from an earlier plan", path,
			"The files of %s have changed since a plan that was not applied%s. If this is the apply of that plan, Terraform refuses it: run plan again.", changed, which)
	}
	return nil
}

func (pl *planner) checkConnections(next *state.Version) error {
	if pl.Unknown.Touch(api.Path{"connections"}) {
		return nil
	}
	// The ports of this waveform's own replacement are free by then.
	current := pl.sch.RunningVersion(pl.Proposal)
	if w := pl.sch.Waveforms.Rows[pl.Name]; w != nil && current == nil {
		current = w.Current
	}
	if err := pl.sch.AssignPorts(next, current); err != nil {
		return err
	}
	for _, stream := range next.Spec.Streams() {
		l := next.ListenerOf(stream.Key)
		if i := slices.IndexFunc(stream.Dialers, func(dialer string) bool {
			return l.Node != next.Placement[dialer] && isLoopback(l.Host) && !isLoopback(pl.view.NodeInfo(next.Placement[dialer]).Facts().Host())
		}); i >= 0 {
			pl.warn("A connection may be out of reach", api.Path{"connections", stream.Connection},
				"Connection %s listens on %s at %s, which %s cannot reach from another machine. Start the agent of %[2]s with --advertise.",
				stream.Key, l.Node, l.Host, next.Placement[stream.Dialers[i]])
		}
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
