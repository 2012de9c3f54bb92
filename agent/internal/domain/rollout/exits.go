package rollout

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// statusWarnings tells, at the end of a roll-out that has succeeded, of what is degraded and of what it
// launched that has exited already. A program that only prints its usage would otherwise pass for a success.
func (ctl *Controller) statusWarnings(w *state.Waveform) []api.Warning {
	warnings := append(ctl.WarnIfDegraded(w), unreadyWarning(w)...)
	if exited := state.Filter(w.UnexpectedFinishes(), isAwaited); len(exited) > 0 {
		warnings = append(warnings, state.Warning("A component of "+w.Name+" has exited already", nil, "%s\n\n%s", state.DescribeFinishes(exited), state.FinishAdvice))
	}
	return warnings
}

// withExits adds to a failure what has exited with 0 in the roll-out, since that may be why a peer has failed.
func withExits(w *state.Waveform, failure *api.Problem) *api.Problem {
	exited := state.Filter(w.UndeclaredFinishes(w.Target()), isAwaited)
	if len(exited) == 0 {
		return failure
	}
	return &api.Problem{Path: failure.Path, Message: failure.Message + "\n\n" + state.DescribeFinishes(exited)}
}

func isAwaited(in *state.Instance) bool { return in.Awaited }

// restartsFinished reports whether an apply of v is to start again an instance that has exited with 0.
// Its plan must have shown that, as a repair or as a change of restart. If the peers have finished
// since the plan, the run is over and is not repeated.
func restartsFinished(w *state.Waveform, v *state.Version, in *state.Instance) bool {
	if in.Status.State != api.StateFinished || w.Rollout.Phase != state.Deploying || w.Current == nil {
		return false
	}
	return w.NowAlways(v.Spec, in.Component) || slices.Contains(w.Rollout.Repair, in.Component) && w.EarlyExits(v.Spec)[in.Component] != ""
}
