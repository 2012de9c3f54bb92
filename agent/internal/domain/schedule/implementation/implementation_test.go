package implementation

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

var server = Platform{
	Hardware: api.Hardware{OSName: "Linux", ProcessorName: "x86_64", CPUCores: 4, MemoryMB: 1000},
	Properties: map[string]api.DeviceProperty{
		"rank": {Value: "10", Action: "ge", Numeric: true}, "site": {Name: "site", Value: "north", Action: "ne"}, "slots": {Value: "2", Action: "external", Numeric: true},
		"gps": {Value: "true", Action: "eq"},
	},
	Interfaces: map[string]model.Interface{"eth0": {MbitPerSecond: 1000}, "eth1": {MbitPerSecond: 10_000, Multicast: true}, "a-lo": {Loopback: true}},
}

func matching(id, value string) api.Implementation {
	return api.Implementation{Matches: []api.Match{{ID: id, Value: value}}}
}

func TestWhatRulesAnImplementationOut(t *testing.T) {
	for _, test := range []struct {
		implementation api.Implementation
		refusal        string
	}{
		{api.Implementation{OS: []string{"Linux"}, Processors: []string{"x86", "x86_64"}}, ""},
		{api.Implementation{Processors: []string{"x86"}}, "is for x86 and not x86_64"},
		{api.Implementation{Cores: new(4.5)}, "needs a loadCapacity of 4.5 cores"},
		{matching("rank", "9"), ""},
		{matching("rank", " 0xA "), ""},
		{matching("gps", "True"), ""},
		{matching("gps", "0"), `needs gps eq "0", and it is "true"`},
		{matching(property.EgressCapacityID, "1"), "needs mcastnicEgressCapacity, for which the node's DCD must set mcastnicInterface and mcastnicEgressTotal"},
		{matching("rank", "11"), `needs rank ge "11", and it is "10"`},
		{matching("site", "north"), `needs site ne "north"`},
		{matching("slots", "3"), `needs slots external "3"`},
		{matching(property.DeviceKindID, "GPP"), ""},
		{matching(processorNameID, "ppc"), `needs processor_name eq "ppc"`},
		{matching("other", ""), `depends on property "other", which the node lacks`},
		{api.Implementation{NIC: &api.NICRequest{Interface: "eth0", Multicast: true}}, "finds no interface for its nic_allocation (eth0 that is up, multicast)"},
	} {
		if _, err := Choose([]api.Implementation{test.implementation}, server); test.refusal == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, test.refusal)
		}
	}
}

func TestTheFirstThatSuitsIsChosenWithItsInterface(t *testing.T) {
	for rate, want := range map[float64]string{0: "eth0", 2000: "eth1"} {
		choice, err := Choose([]api.Implementation{{ID: "arm", Processors: []string{"armv7l"}}, {ID: "nic", NIC: &api.NICRequest{MbitPerSecond: rate}}, {ID: "any"}}, server)
		assert.NoError(t, err)
		assert.Equal(t, []string{"nic", want}, []string{choice.ID, choice.Interface})
	}
}
