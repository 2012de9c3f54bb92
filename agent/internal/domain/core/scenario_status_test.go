package core_test

import (
	"fmt"
	"maps"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// refresh reads a waveform as Terraform does before a plan, for the next reapply.
func (s *scenario) refresh(name string) {
	resource, err := s.core.Read(api.KindWaveform, name)
	require.NoError(s, err)
	s.refreshed = &resource
	s.print("read: %s, to repair %v", resource.Status, api.RepairsIn(resource.Revisions))
}

// reapply applies a waveform's configuration as it is, as the provider does.
func (s *scenario) reapply(name string) {
	if s.refreshed == nil {
		s.refresh(name)
	}
	read := *s.refreshed
	s.refreshed = nil
	s.changes++
	key, p := fmt.Sprint("change", s.changes), api.Proposal{Kind: api.KindWaveform, Name: name, Prior: read.Ref, Spec: read.Spec}
	preview, planned := s.plan(key, p)
	change := api.Change{
		Proposal: p, Placement: preview.Placement, Holdings: preview.Holdings, Revisions: preview.Revisions, Timeout: 30 * time.Second,
		Repair: api.RepairsIn(read.Revisions), Unchanged: maps.Equal(read.Revisions, preview.Revisions),
	}
	if change.Unchanged && read.Status != api.StatusDegraded {
		s.print("the plan is empty")
	} else if planned && !s.refused(s.submit(key, change)) {
		s.unfinished = append(s.unfinished, key)
	}
}
