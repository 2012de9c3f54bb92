package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checked[T interface{ check(*checker, Path) }](t *testing.T, text string, unknown ...string) string {
	t.Helper()
	var value T
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	c := &checker{}
	for _, path := range unknown {
		c.unknown = SortPaths(append(c.unknown.Paths, strings.Split(path, ".")))
	}
	value.check(c, nil)
	var lines []string
	for _, p := range c.problems {
		lines = append(lines, p.Path.String()+": "+p.Message)
	}
	return strings.Join(lines, "\n")
}

func oneInventory(fields string) string { return `{"p": {"inventories": {"VF": {` + fields + `}}}}` }

const accelerator = `{"inventories": {"VF": {"total": 1, "devices": ["/dev/vf"]}}, "command": ["load"]}`

func TestEachProblemOfAProviderIsNamedOnce(t *testing.T) {
	for spec, want := range map[string]string{
		`{"a": {"parent": "a"}}`: "a.parent: the parents form a cycle: a -> a",
		`{"a": {"parent": "b"}, "b": {"parent": "c"}, "c": {"parent": "b"}}`: "b.parent: the parents form a cycle: b -> c -> b",
		`{"a": {"parent": "b"}}`:       `a.parent: unknown parent "b"`,
		`{"a\n": {}}`:                  `"a\n" is not a valid provider name`,
		`{"a": {"traits": [""]}}`:      `a.traits.0: "" is not a valid trait name`,
		`{"a": {"programmed": "fft"}}`: `a.programmed: accelerators has no entry "fft"`,
		`{"a": {"accelerators": {"b": ` + accelerator + `}}, "a b": {}}`:               `a.accelerators.b: once programmed it is the provider "a b"`,
		`{"a": {"accelerators": {"b": {"command": ["x"]}}}}`:                           "a.accelerators.b.inventories: an accelerator needs",
		`{"a": {"accelerators": {"b": {"inventories": {"V": {"total": 1}}}}}}`:         "a.accelerators.b.command: the command",
		oneInventory(`"total": 0`):                                                     "VF.total: 0 is not an amount",
		oneInventory(`"total": 4, "step_size": 0`):                                     "VF.step_size: 0 is not an amount",
		oneInventory(`"total": 4, "reserved": -1`):                                     "VF.reserved: -1 is negative",
		oneInventory(`"total": 4, "reserved": 5`):                                      "VF.reserved: 5 is more than the total",
		oneInventory(`"total": 4, "allocation_ratio": 0`):                              "VF.allocation_ratio: 0 is not a ratio",
		oneInventory(`"total": 4, "min_unit": 3, "max_unit": 2`):                       "VF.min_unit: 3 is more than the max_unit",
		oneInventory(`"total": 9, "min_unit": 5, "max_unit": 7, "step_size": 4`):       "VF.step_size: no multiple of 4",
		oneInventory(`"total": 4, "min_unit": 5`):                                      "VF: nothing could be granted",
		oneInventory(`"total": 2, "devices": ["/a"]`):                                  "VF.devices: there are 1 paths for a total of 2",
		oneInventory(`"total": 1, "devices": ["/a,b"]`):                                `VF.devices.0: "/a,b" is not an absolute path`,
		oneInventory(`"total": 2, "devices": ["/a", "/a"]`):                            `VF.devices.1: "/a" is already a unit of "p"`,
		oneInventory(`"total": 1, "devices": ["/` + strings.Repeat("a", 1<<16) + `"]`): "VF.devices: the node's device paths",
	} {
		got := checked[ResourceProviders](t, spec)
		assert.Contains(t, got, want)
		assert.NotContains(t, got, "\n")
	}
	many := ResourceProviders{}
	for i := range MaxProviders + 1 {
		many[fmt.Sprint(i)] = ResourceProvider{Parent: new("none")}
	}
	c := &checker{}
	many.check(c, nil)
	assert.Len(t, c.problems, 1)
}

func TestSoundOrUnknownProvidersPass(t *testing.T) {
	assert.Empty(t, checked[ResourceProviders](t,
		`{"FPGA-1 slot 2": {"parent": "numa0", "programmed": "a", "accelerators": {"a": `+accelerator+`, "b": `+accelerator+`}}}`))
	assert.Empty(t, checked[ResourceProviders](t, oneInventory(`"total": 4, "reserved": 4`)))
	assert.Empty(t, checked[ResourceProviders](t, oneInventory(`"reserved": 1, "devices": ["/a"]`), "p.inventories.VF.total"))
	assert.Empty(t, checked[ResourceProviders](t, oneInventory(`"total": 1, "step_size": 0`), "p.inventories.VF.step_size"))
	assert.Empty(t, checked[ResourceProviders](t, `{"p": {"parent": "", "programmed": "a"}}`, "p.parent", "p.accelerators"))
}

func TestCapacityIsWorkedOutInDecimal(t *testing.T) {
	assert.EqualValues(t, 115, Inventory{Total: 101, Reserved: new(int64(1)), AllocationRatio: new(1.15)}.Capacity())
	assert.EqualValues(t, 4, Inventory{Total: 3, AllocationRatio: new(1.5)}.Capacity())
}

func TestEachProblemOfARequestIsNamed(t *testing.T) {
	for request, want := range map[string]string{
		`{"resources": {"VF": 0}}`:             "resources.VF: 0 is not an amount",
		`{"resources": {"a-b": 1, "A_B": 1}}`:  `resources: classes "A_B" and "a-b" would both be told in RH_RESOURCE_A_B_*`,
		`{"resource_traits": {"VF": ["fft"]}}`: `resource_traits: resources has no entry "VF"`,
		`{"resource_span": ["VF"]}`:            `resource_span.0: resources has no entry "VF"`,
	} {
		assert.Contains(t, checked[ResourceRequest](t, request), want)
	}
	assert.Empty(t, checked[ResourceRequest](t, `{"resource_span": ["VF"], "resource_traits": {"VF": []}}`, "resources"))
}

func TestAHoldingIsStoredToldAndShown(t *testing.T) {
	const stored = `[{"class":"MEMORY_MB","provider":"numa0","amount":1000000,"units":"0-999999"},` +
		`{"class":"fpga-vf","provider":"s1 fft","amount":3,"units":"0-1,5","devices":["/a","/b","/f"],"slot":"s1","accelerator":"fft"},` +
		`{"class":"fpga-vf","provider":"x","amount":1,"units":"2","devices":["/x"]}]`
	var h Holding
	require.NoError(t, json.Unmarshal([]byte(stored), &h))
	again, err := json.Marshal(h)
	require.NoError(t, err)
	assert.Equal(t, stored, string(again))
	assert.Equal(t, "1000000 MEMORY_MB from numa0 [0-999999], 3 fpga-vf from s1 fft [0-1,5], 1 fpga-vf from x [2]", h.String())
	assert.Equal(t, map[string]string{
		"RH_RESOURCE_MEMORY_MB_PROVIDER": "numa0", "RH_RESOURCE_MEMORY_MB_UNITS": "0-999999", "RH_RESOURCE_MEMORY_MB_DEVICES": "",
		"RH_RESOURCE_FPGA_VF_PROVIDER": "s1 fft\nx", "RH_RESOURCE_FPGA_VF_UNITS": "0-1,5\n2", "RH_RESOURCE_FPGA_VF_DEVICES": "/a,/b,/f,/x",
	}, h.Variables())
	request := ResourceRequest{Resources: map[string]int64{"MEMORY_MB": 1000000, "fpga-vf": 4}}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(h.Variables())), request.ResourceVariables())
}
