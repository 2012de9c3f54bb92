package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// configOf encodes the attributes as the configuration of a resource.
func configOf(t *testing.T, r domainResource, attributes map[string]any) *tfprotov6.DynamicValue {
	t.Helper()
	config, err := tfprotov6.NewDynamicValue(r.servedType, inflate(attributes, r.servedType))
	if err != nil {
		t.Fatal(err)
	}
	return &config
}

func TestTheServerRefusesWhatTheFrameworkWould(t *testing.T) {
	for _, test := range []struct {
		attributes       map[string]any
		writeOnlyAllowed bool
		refusal          string
	}{
		{map[string]any{"name": "db", "value_wo": "hunter2"}, true, ""},
		{map[string]any{"name": "db", "value_wo": "hunter2"}, false, "Terraform 1.11"},
		{map[string]any{"name": "db"}, true, "It is required"},
		{map[string]any{"name": "db", "value_wo": "hunter2", "ref": "mine"}, true, "It is read-only"},
		{map[string]any{"name": "db", "value_wo": "hunter2", "id": tftypes.UnknownValue}, true, "It is read-only"},
		{map[string]any{"name": "db", "value_wo": "hunter2", "value_wo_version": json.Number("1.5")}, true, "takes a whole number"},
	} {
		resp, err := NewServer("test").ValidateResourceConfig(t.Context(), &tfprotov6.ValidateResourceConfigRequest{
			TypeName: "rh_secret", Config: configOf(t, secretResource(), test.attributes),
			ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: test.writeOnlyAllowed},
		})
		if err != nil {
			t.Fatal(err)
		}
		said := ""
		for _, d := range resp.Diagnostics {
			said += d.Detail
		}
		if !strings.Contains(said, test.refusal) || test.refusal == "" && said != "" {
			t.Errorf("%v: got %q, want %q", test.attributes, said, test.refusal)
		}
	}
}

func TestAStateThatDoesNotFitIsExplained(t *testing.T) {
	resp, err := NewServer("test").UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
		TypeName: "rh_secret", Version: stateVersion, RawState: &tfprotov6.RawState{JSON: []byte(`{"name": ["db"]}`)},
	})
	require.NoError(t, err)
	require.Len(t, resp.Diagnostics, 1)
	assert.Contains(t, resp.Diagnostics[0].Detail, "error reading the saved resource state")
}

// Without a domain nothing can be known, so a null would be a promise that the apply breaks.
func TestAPlanLeavesNoComputedAttributeNullAndHasNoWriteOnlyValue(t *testing.T) {
	required := map[api.Kind]map[string]any{
		api.KindSecret:      {"value_wo": "hunter2"},
		api.KindWaveform:    {"sad_file": "fm.sad.xml"},
		api.KindDevice:      {"node": "a", "spd_file": "tuner.spd.xml"},
		api.KindNode:        {"dcd_file": "a.dcd.xml"},
		api.KindRadio:       {"node": "a", "args": "serial=1"},
		api.KindLicense:     {"total": json.Number("1")},
		api.KindFiler:       {"path": "/data"},
		api.KindReservation: {"cpu_cores": json.Number("1")},
	}
	for _, r := range allResources() {
		typeName := r.kind.TypeName()
		attributes := map[string]any{"name": "one"}
		maps.Copy(attributes, required[r.kind])
		config := configOf(t, r, attributes)
		resp, err := NewServer("test").PlanResourceChange(t.Context(), &tfprotov6.PlanResourceChangeRequest{TypeName: typeName, Config: config, ProposedNewState: config})
		require.NoError(t, err)
		require.Equal(t, "Placement was not checked", resp.Diagnostics[0].Summary, "%s: %s", typeName, resp.Diagnostics[0].Detail)
		planned, err := resp.PlannedState.Unmarshal(r.servedType)
		require.NoError(t, err)
		for name, value := range as[map[string]tftypes.Value](planned) {
			// The files to ship are known without the domain, and a node may have none.
			assert.False(t, r.attributes[name].IsComputed() && name != "source_hashes" && value.IsNull(), "%s of %s needs a default, or an entry in computed", name, typeName)
			assert.False(t, r.attributes[name].IsWriteOnly() && !value.IsNull(), "%s of %s is in the plan", name, typeName)
		}
	}
}

func TestAPlanCostsLittleMoreThanReadingItsRequest(t *testing.T) {
	components := map[string]any{}
	for i := range 100 {
		components[fmt.Sprint("c", i)] = map[string]any{"command": []any{"sleep", "1"}, "env": map[string]any{"LEVEL": "info"}}
	}
	r, server := waveformResource(), NewServer("test")
	config := configOf(t, r, map[string]any{"name": "fm", "components": components})
	reading := 2 * testing.AllocsPerRun(1, func() { _, _ = config.Unmarshal(r.servedType) })
	planning := testing.AllocsPerRun(1, func() {
		resp, err := server.PlanResourceChange(t.Context(), &tfprotov6.PlanResourceChangeRequest{TypeName: "rh_waveform", Config: config, ProposedNewState: config})
		if err != nil || len(resp.Diagnostics) != 1 || resp.Diagnostics[0].Summary != "Placement was not checked" {
			t.Fatalf("got %v and %v, want only the warning that there is no domain", resp, err)
		}
	})
	if planning > 3*reading {
		t.Errorf("a plan takes %.0f allocations, and reading its request %.0f", planning, reading)
	}
}
