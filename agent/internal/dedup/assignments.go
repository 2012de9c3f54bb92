package dedup

import (
	"slices"
	"strconv"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
)

// The paths in this file are stored and sent, so they must not change.

// Assignment visits the fields of a that may be large, with paths that begin
// with prefix. It first copies the parts that a has in common with its own
// copies, so that a visit changes only a.
func Assignment(visit Visit, prefix string, a *model.Assignment) {
	visit(prefix+"command", &a.Command)
	visit(prefix+"working_dir", &a.WorkingDir)
	visit(prefix+"blacklist", &a.Blacklist)
	visit(prefix+"requires_mounts", &a.Policy.RequiresMounts)
	visit(prefix+"health.command", &a.Policy.Health.Command)
	visit(prefix+"health.url", &a.Policy.Health.URL)
	a.BaseEnv = slices.Clone(a.BaseEnv)
	for i := range a.BaseEnv {
		visit(element(prefix+"base_env", i), &a.BaseEnv[i])
	}
	a.Slots.Needs = slices.Clone(a.Slots.Needs)
	for i := range a.Slots.Needs {
		visit(element(prefix+"slots", i)+".command", &a.Slots.Needs[i].Command)
		visit(element(prefix+"slots", i)+".env", &a.Slots.Needs[i].Env)
	}
	if a.Suspension != nil {
		a.Suspension = new(*a.Suspension)
		Suspension(visit, prefix+"suspension.", a.Suspension)
	}
}

// HasLarge reports whether any of the fields that Assignment visits is large. It leaves their values as they are.
func HasLarge(a *model.Assignment) (large bool) {
	Assignment(func(_ string, field any) { large = large || IsLarge(field) }, "", a)
	return large
}

// Suspension does the same for an order to suspend a job.
func Suspension(visit Visit, prefix string, s *model.Suspension) {
	visit(prefix+"env", &s.Env)
	s.Licenses = slices.Clone(s.Licenses)
	for i := range s.Licenses {
		visit(element(prefix+"licenses", i)+".release_command", &s.Licenses[i].ReleaseCommand)
		visit(element(prefix+"licenses", i)+".acquire_command", &s.Licenses[i].AcquireCommand)
	}
}

func element(list string, index int) string { return list + "." + strconv.Itoa(index) }

func fieldsOf(work *nodeapi.Assignments) Fields {
	return func(visit Visit) {
		for i := range work.Instances {
			Assignment(visit, element("instances", i)+".", &work.Instances[i])
		}
		for i := range work.Filers {
			visit(element("filers", i)+".env", &work.Filers[i].Env)
		}
		for i := range work.SeatQueries {
			visit(element("seat_queries", i)+".env", &work.SeatQueries[i].Env)
		}
	}
}

// Pack moves the large values of work into its SharedValues.
func Pack(work *nodeapi.Assignments) {
	work.SharedFields, work.SharedValues = new(Pool).pack(fieldsOf(work))
}

// Unpack undoes Pack.
func (p *Pool) Unpack(work *nodeapi.Assignments) error {
	err := p.unpack(fieldsOf(work), work.SharedFields, work.SharedValues)
	work.SharedFields, work.SharedValues = nil, nil
	return err
}
