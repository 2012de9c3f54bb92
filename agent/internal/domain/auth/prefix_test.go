package auth

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

func TestEveryKindHasARuleForPrefixes(t *testing.T) {
	for field := range reflect.TypeFor[api.Spec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		// A device reaches the domain as a waveform.
		if field.Name != "Origin" && field.Name != "Device" {
			assert.Contains(t, kindRules, api.Kind(name), "say in kindRules what a token with a prefix may do with this kind")
		}
	}
}

func TestAPrefixBoundsWhatAProposalReaches(t *testing.T) {
	team := Caller{Name: "team", Scope: api.Scope{Role: token.Operator, Prefix: "a-"}}
	waveform := func(spec api.WaveformSpec) api.Proposal {
		return api.Proposal{Kind: api.KindWaveform, Name: "a-w", Spec: api.Spec{Waveform: &spec}}
	}
	type refs = map[string]api.SecretRef
	given := func(secrets api.SecretSettings) api.Proposal {
		return waveform(api.WaveformSpec{Components: map[string]api.Component{"c": {SecretSettings: secrets}}})
	}
	within := func(reservation string) api.Proposal {
		return waveform(api.WaveformSpec{Collocations: map[string]api.Collocation{"x": {Reservation: &reservation}}})
	}
	linked := func(uses, provides api.End) api.Proposal {
		return waveform(api.WaveformSpec{Assembly: &api.Assembly{Links: []api.Link{{Uses: uses, Provides: provides}}}})
	}
	filer := func(spec api.FilerSpec) api.Proposal {
		return api.Proposal{Kind: api.KindFiler, Name: "a-f", Spec: api.Spec{Filer: &spec}}
	}
	license := func(spec api.LicenseSpec) api.Proposal {
		return api.Proposal{Kind: api.KindLicense, Name: "a-l", Spec: api.Spec{License: &spec}}
	}
	own, command := api.End{Component: "c"}, []string{"true"}
	unisolated := api.Component{Needs: api.Needs{Setup: api.Setup{Isolated: new(false)}}}

	for _, test := range []struct {
		proposal api.Proposal
		unknown  api.Paths
		refusal  string
	}{
		{proposal: waveform(api.WaveformSpec{Components: map[string]api.Component{"c": unisolated}}), refusal: "without isolation"},
		{proposal: given(api.SecretSettings{Secrets: refs{"A": "rh_secret:a-db:1", "UNKNOWN": ""}})},
		{proposal: given(api.SecretSettings{Secrets: refs{"A": "rh_secret:b-db:1"}}), refusal: `use the secret "b-db"`},
		{proposal: given(api.SecretSettings{SecretFiles: refs{"A": "rh_secret:b-db:1"}}), refusal: `use the secret "b-db"`},
		{proposal: api.Proposal{Kind: api.KindSecret, Name: "b-db"}, refusal: `manage the secret "b-db"`},
		{proposal: within("a-r")},
		{proposal: within(""), unknown: api.Paths{{"collocations", "x", "reservation"}}},
		{proposal: within("b-r"), refusal: `use the reservation "b-r"`},
		{proposal: linked(own, api.End{Waveform: "a-rx"})},
		{proposal: linked(own, api.End{Waveform: "b-rx"}), refusal: `connect to the waveform "b-rx"`},
		{proposal: linked(api.End{Waveform: "b-rx"}, own), refusal: `connect to the waveform "b-rx"`},
		{proposal: waveform(api.WaveformSpec{Connections: map[string]api.Connection{"c": {From: "a-rx/iq", To: "c.in"}}})},
		{proposal: waveform(api.WaveformSpec{Connections: map[string]api.Connection{"c": {From: "b-rx/iq", To: "c.in"}}}), refusal: `connect to the waveform "b-rx"`},
		{proposal: waveform(api.WaveformSpec{Connections: map[string]api.Connection{"c": {From: "c.out", To: "b-tx/iq"}}}), refusal: `connect to the waveform "b-tx"`},
		{proposal: linked(own, api.End{Reference: "IOR:01"}), refusal: "connect to a CORBA reference"},
		{proposal: api.Proposal{Kind: api.KindWaveform, Name: "a-w", Takeover: &api.Takeover{}}, refusal: "take over"},
		{proposal: api.Proposal{Kind: api.KindReservation, Name: "a-r"}},
		{proposal: api.Proposal{Kind: api.KindReservation, Name: "b-a-r"}, refusal: `manage the reservation "b-a-r"`},
		{proposal: api.Proposal{Kind: api.KindNode, Name: "a-node"}, refusal: "shared by all"},
		{proposal: api.Proposal{Kind: "new", Name: "a-new"}, refusal: "of the kind"},
		{proposal: filer(api.FilerSpec{Path: new("/mnt")})},
		{proposal: filer(api.FilerSpec{LatencyCommand: command}), refusal: "set latency_command"},
		{proposal: filer(api.FilerSpec{}), unknown: api.Paths{{"latency_command"}}, refusal: "set latency_command"},
		{proposal: license(api.LicenseSpec{Total: 1})},
		{proposal: license(api.LicenseSpec{ReleaseCommand: command}), refusal: "set release_command"},
		{proposal: license(api.LicenseSpec{AcquireCommand: command}), refusal: "set acquire_command"},
		{proposal: license(api.LicenseSpec{FreeCommand: command}), refusal: "set free_command"},
	} {
		err := team.CheckProposal(test.proposal, test.unknown)
		if test.refusal == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, test.refusal)
			assert.ErrorContains(t, err, `the token team has the prefix "a-"`)
		}
		assert.NoError(t, Caller{}.CheckProposal(test.proposal, test.unknown))
	}
}
