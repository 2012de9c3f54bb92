package property

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"

	"terraform-provider-rh/internal/api"
)

// The ids of FRONTEND's structs. A field's id is its struct's, "::" and its name.
const (
	TunerAllocationID    = "FRONTEND::tuner_allocation"
	ListenerAllocationID = "FRONTEND::listener_allocation"
	ScannerAllocationID  = "FRONTEND::scanner_allocation"
	TunerStatusID        = "FRONTEND::tuner_status"
)

// The ids of the fields that hold allocation ids.
const (
	ControllerIDField = TunerAllocationID + "::allocation_id"
	ListenerIDField   = ListenerAllocationID + "::listener_allocation_id"
	ExistingIDField   = ListenerAllocationID + "::existing_allocation_id"
)

// The ids of the allocation properties that every device has.
const (
	DeviceKindID  = "DCE:cdc5ee18-7ceb-4ae6-bf4c-31f983179b4d"
	DeviceModelID = "DCE:0f99b2e4-9903-4631-9846-ff349d18ecfb"
)

var frontendAllocations = sync.OnceValue(func() []api.Property {
	define := func(id string, fields ...api.Property) api.Property {
		for i := range fields {
			fields[i].ID, fields[i].Shape = id+"::"+fields[i].Name, api.ShapeSimple
		}
		return api.Property{ID: id, Shape: api.ShapeStruct, Fields: fields}
	}
	text := func(name string) api.Property { return api.Property{Name: name, Type: "string", Value: marshal("")} }
	number := func(name string, value int) api.Property {
		return api.Property{Name: name, Type: "double", Value: marshal(value)}
	}
	return []api.Property{
		define(TunerAllocationID, text("tuner_type"), text("allocation_id"), number("center_frequency", 0),
			number("bandwidth", 0), number("bandwidth_tolerance", api.DefaultTolerance), number("sample_rate", 0), number("sample_rate_tolerance", api.DefaultTolerance),
			api.Property{Name: "device_control", Type: "boolean", Value: marshal(true)}, text("group_id"), text("rf_flow_id")),
		define(ListenerAllocationID, text("existing_allocation_id"), text("listener_allocation_id")),
		define(ScannerAllocationID, number("min_freq", 0), number("max_freq", 0), text("mode"), text("control_mode"), number("control_limit", 0)),
	}
})

// FrontendAllocations returns the allocation properties that FRONTEND defines.
func FrontendAllocations() (offered []api.AllocationProperty) {
	for _, p := range frontendAllocations() {
		offered = append(offered, api.AllocationProperty{Property: p, Action: External})
	}
	return offered
}

// IsFrontend reports whether a device takes requests for tuners.
func IsFrontend(d api.Device) bool {
	return slices.ContainsFunc(d.Allocations, func(p api.AllocationProperty) bool { return p.ID == TunerAllocationID })
}

// frontendStruct returns a struct with the values that are not nil, which are by the names of its fields.
func frontendStruct(id string, values map[string]any) api.Property {
	i, _ := Find(frontendAllocations(), id)
	p := frontendAllocations()[i]
	fields := Defaults(p.Fields)
	for name, value := range values {
		if encoded := marshal(value); string(encoded) != "null" {
			fields[id+"::"+name] = encoded
		}
	}
	p.Value = Encode(fields)
	return p
}

// TunerAllocation returns the property that asks a device for a tuner.
func TunerAllocation(id string, r api.TunerRequest) api.Property {
	return frontendStruct(TunerAllocationID, map[string]any{
		"tuner_type": api.Value(r.Type, api.DefaultTunerType), "allocation_id": id, "center_frequency": r.CenterFrequency,
		"bandwidth": r.Bandwidth, "bandwidth_tolerance": r.BandwidthTolerance, "sample_rate": r.SampleRate, "sample_rate_tolerance": r.SampleRateTolerance,
		"device_control": !api.Value(r.Listen, false), "group_id": r.GroupID, "rf_flow_id": r.RFFlowID,
	})
}

// ListenerAllocation returns the property that joins an existing allocation.
func ListenerAllocation(id, existing string) api.Property {
	return frontendStruct(ListenerAllocationID, map[string]any{"existing_allocation_id": existing, "listener_allocation_id": id})
}

// TunerUse returns what typed properties ask of a tuner. Its Tuner is nil if they ask for none.
func TunerUse(properties []api.Property) (use api.DeviceUse) {
	for _, p := range properties {
		s := frontendValue{p.ID, Fields(p.Value)}
		switch p.ID {
		case ListenerAllocationID:
			return api.DeviceUse{Tuner: &api.TunerRequest{Listen: new(true)}, AllocationID: s.text("listener_allocation_id"), ListensTo: s.text("existing_allocation_id")}
		case TunerAllocationID:
			return api.DeviceUse{AllocationID: s.text("allocation_id"), Tuner: &api.TunerRequest{
				Type: unlessZero(s.text("tuner_type")), CenterFrequency: unlessZero(s.number("center_frequency")),
				SampleRate: unlessZero(s.number("sample_rate")), SampleRateTolerance: new(s.number("sample_rate_tolerance")),
				Bandwidth: unlessZero(s.number("bandwidth")), BandwidthTolerance: new(s.number("bandwidth_tolerance")),
				Listen: unlessZero(s.text("device_control") == "false"), GroupID: unlessZero(s.text("group_id")), RFFlowID: unlessZero(s.text("rf_flow_id")),
			}}
		}
	}
	return use
}

// TunerStatuses reads the value of a device's frontend_tuner_status. It is nil only if that is no list.
func TunerStatuses(value json.RawMessage) []api.TunerStatus {
	var entries []map[string]json.RawMessage
	if json.Unmarshal(value, &entries) != nil || entries == nil {
		return nil
	}
	tuners := []api.TunerStatus{}
	for _, entry := range entries[:min(len(entries), api.MaxTuners)] {
		s := frontendValue{TunerStatusID, entry}
		t := api.TunerStatus{
			Tuner:         api.Tuner{Type: unlessZero(s.text("tuner_type")), GroupID: unlessZero(s.text("group_id")), RFFlowID: unlessZero(s.text("rf_flow_id"))},
			TunerSettings: api.TunerSettings{CenterFrequency: s.number("center_frequency"), SampleRate: s.number("sample_rate"), Bandwidth: s.number("bandwidth")},
			AllocationIDs: slices.Collect(strings.FieldsFuncSeq(s.text("allocation_id_csv"), func(r rune) bool { return r == ',' })),
		}
		t.MinFrequency, t.MaxFrequency, t.FrequencyGaps = api.Span(parseBands(s.text("available_frequency")))
		t.MinSampleRate, t.MaxSampleRate, t.SampleRateGaps = api.Span(parseBands(s.text("available_sample_rate")))
		_, t.MaxBandwidth, _ = api.Span(parseBands(s.text("available_bandwidth")))
		tuners = append(tuners, t)
	}
	return tuners
}

// parseBands reads a list of ranges and values, such as "1e6-2e6" or "1,2,4". It returns nil for any other text. That includes
// a range that begins below zero, which is a channel's offset from its parent and says nothing of absolute frequencies.
func parseBands(text string) (bands []api.Band) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		first, last, isRange := strings.Cut(item, "-")
		if !isRange {
			last = first
		}
		from, fromErr := strconv.ParseFloat(strings.TrimSpace(first), 64)
		to, toErr := strconv.ParseFloat(strings.TrimSpace(last), 64)
		valid := fromErr == nil && toErr == nil && from <= to && to <= api.MaxHertz
		if !valid {
			return nil
		}
		bands = append(bands, api.Band{From: from, To: to})
	}
	return bands
}

// frontendValue is the value of one of FRONTEND's structs.
type frontendValue struct {
	id     string
	fields map[string]json.RawMessage
}

func (s frontendValue) text(name string) string { return unquoted(s.fields[s.id+"::"+name]) }

// number is 0 for a field that is missing or not finite.
func (s frontendValue) number(name string) (number float64) {
	_ = json.Unmarshal(s.fields[s.id+"::"+name], &number)
	return number
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
