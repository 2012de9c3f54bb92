package corba

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/wait"
)

const (
	// membersLifetime keeps a component that polls its Application from loading the domain.
	membersLifetime = time.Second
	// registrationPatience is well below the time that a component has to be initialized.
	registrationPatience = 10 * time.Second
	registrationPoll     = 50 * time.Millisecond
)

// members returns the components of an instance's waveform. REDHAWK initializes none before all have
// registered. Here only one that asks for the others while it is initialized has to wait for them.
func (s *Server) members(self supervise.Record) []model.Member {
	if self.Status.IOR != "" {
		return s.withLocal(self.Waveform, s.membersFromDomain(self, membersLifetime))
	}
	ctx, cancel := context.WithTimeout(s.Context(), registrationPatience)
	defer cancel()
	isAwaited := func(m model.Member) bool { return m.Awaited && m.ID != self.Launch.ID }
	for {
		members := s.withLocal(self.Waveform, s.membersFromDomain(self, 0))
		if ctx.Err() != nil || !slices.ContainsFunc(members, isAwaited) {
			return members
		}
		wait.For(ctx, registrationPoll)
	}
}

// membersFromDomain asks again if the last answer is older than maxAge. While the domain is away, that answer stands.
func (s *Server) membersFromDomain(r supervise.Record, maxAge time.Duration) []model.Member {
	v := s.viewOf(r.ID)
	v.mu.Lock()
	defer v.mu.Unlock()
	if time.Since(v.asked) > maxAge {
		ctx, cancel := context.WithTimeout(context.Background(), domainPatience)
		defer cancel()
		members, err := nodeclient.Members(ctx, s.Domain, nodeapi.MembersRequest{Waveform: r.Waveform, Instance: r.ID, Registered: s.Registered(r.ID)})
		if err == nil {
			v.members = members
		}
		v.asked = time.Now()
	}
	return slices.Clone(v.members)
}

// withLocal adds what the node knows of its own components, which is newer than the domain's answer.
func (s *Server) withLocal(waveform string, members []model.Member) []model.Member {
	for _, r := range s.Records() {
		if r.Waveform != waveform || r.Launch == nil || r.IsHost() || r.Goal != model.GoalRun && !r.Launched {
			continue
		}
		i := slices.IndexFunc(members, func(m model.Member) bool { return m.ID == r.Launch.ID })
		if i < 0 {
			i, members = len(members), append(members, model.Member{ID: r.Launch.ID, NameBinding: r.Launch.NameBinding, Profile: r.Launch.Profile})
		}
		m := &members[i]
		if r.Launched {
			m.Node, m.PID, m.Started = s.Name, cmp.Or(r.HostProcess.PID, r.Process.PID), r.Status.Started
			m.IOR = cmp.Or(r.Status.IOR, s.Registered(r.ID))
		}
		m.Awaited = m.IOR == "" && r.SpeaksCORBA() && r.Goal == model.GoalRun && !r.Ending && r.Status.IsInFirstLaunch()
	}
	slices.SortFunc(members, func(a, b model.Member) int { return strings.Compare(a.ID, b.ID) })
	return members
}
