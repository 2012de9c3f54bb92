package queue

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// changeJob stores a change to a job, and keeps the tally in step with it.
func (qu *Queue) changeJob(t *Tally, j placedJob, change func()) {
	t.count(j.Instance, -1)
	change()
	t.count(j.Instance, 1)
	qu.PutInstance(j.w, j.Instance)
}

// Suspension returns the order to suspend or resume a job, or nil if it runs and is meant to.
func (qu *Queue) Suspension(in *state.Instance) *model.Suspension {
	if in.Job == nil || in.Job.SuspendedBy == "" && in.Status.State != api.StateSuspended {
		return nil
	}
	s := &model.Suspension{Patience: 2 * qu.DownAfter, Env: qu.NodeInfo(in.Node).Spec().Env, Lifted: in.Job.SuspendedBy == ""}
	if f := qu.Filers.Rows[in.Job.SuspendedBy]; f != nil {
		s.Patience = max(s.Patience, 2*f.Spec.Interval())
	}
	for pool, count := range api.Sorted(in.Job.Licenses) {
		spec := api.Value(qu.Licenses.Rows[pool], state.License{}).Spec
		s.Licenses = append(s.Licenses, model.Loan{Pool: pool, Count: count, ReleaseCommand: spec.ReleaseCommand, AcquireCommand: spec.AcquireCommand})
	}
	return s
}
