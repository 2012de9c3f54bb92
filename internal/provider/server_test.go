package provider

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// The server would pass over these without a word.
func TestNoSchemaLeavesWorkToTheFramework(t *testing.T) {
	for _, r := range allResources() {
		for name, attribute := range r.attributes {
			for _, field := range []string{"Default", "Validators", "PlanModifiers", "DeprecationMessage", "CustomType"} {
				value := reflect.ValueOf(attribute).FieldByName(field)
				if value.IsValid() && !value.IsZero() {
					t.Errorf("%s of %s sets %s. Do that in ValidateConfig or ModifyPlan.", name, r.kind.TypeName(), field)
				}
			}
		}
	}
}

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
