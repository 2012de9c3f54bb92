package property_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

func TestMatchPutsTheDevicesValueOnTheLeft(t *testing.T) {
	for _, c := range []struct {
		typ, has, action, wanted string
		matches                  bool
	}{
		{"long", "8", "ge", "7", true}, {"long", "8", "ge", "9", false}, {"long", "8", "eq", "8.9", true}, {"long", "10", "gt", "9", true},
		{"float", "3.1", "le", "3.1", true}, {"float", "3", "lt", "2.99", false}, {"long", "8", "ne", "x", false},
		{"string", `"root"`, "ne", "root", false}, {"boolean", "true", "eq", "True", true},
	} {
		offered := api.AllocationProperty{Property: api.Property{ID: "p", Shape: api.ShapeSimple, Type: c.typ, Value: json.RawMessage(c.has)}, Action: c.action}
		external, err := property.Match([]api.Want{{ID: "p", Value: json.RawMessage(`"` + c.wanted + `"`)}}, []api.AllocationProperty{offered})
		assert.Equal(t, c.matches, err == nil, c)
		assert.Empty(t, external)
	}
}

func TestAScannerIsTypedAndKeepsOnlyItsOwnFields(t *testing.T) {
	want := api.Want{ID: property.ScannerAllocationID, Value: json.RawMessage(`{"FRONTEND::scanner_allocation::max_freq": "2e6", "stray": "1"}`)}
	external, err := property.Match([]api.Want{want}, property.FrontendAllocations())
	require.NoError(t, err)
	fields := property.Fields(external[0].Value)
	assert.Len(t, fields, 5)
	assert.JSONEq(t, "2000000", string(fields["FRONTEND::scanner_allocation::max_freq"]))

	want.Value = json.RawMessage(`"1"`)
	_, err = property.Match([]api.Want{want}, property.FrontendAllocations())
	assert.ErrorContains(t, err, "is not a struct")
}

func TestTheRangesOfATunerStatus(t *testing.T) {
	gapped := property.TunerStatuses(json.RawMessage(`[{"FRONTEND::tuner_status::available_sample_rate": "8, 1-3, 2-4, 8"}]`))
	assert.Equal(t, []api.Band{{From: 4, To: 8}}, gapped[0].SampleRateGaps)
	for text, want := range map[string][]*float64{
		"24000000.000000-1.766e9": {new(24e6), new(1766e6)}, "4,1, 2": {new(1.0), new(4.0)}, "5": {new(5.0), new(5.0)},
		"": {nil, nil}, "0": {nil, nil}, "wide": {nil, nil}, "-5-5": {nil, nil}, "nan": {nil, nil},
	} {
		tuners := property.TunerStatuses(json.RawMessage(`[{"FRONTEND::tuner_status::available_frequency": "` + text + `", "FRONTEND::tuner_status::allocation_id_csv": "a,b"}]`))
		assert.Equal(t, want, []*float64{tuners[0].MinFrequency, tuners[0].MaxFrequency}, text)
		assert.Equal(t, []string{"a", "b"}, tuners[0].AllocationIDs)
	}
}
