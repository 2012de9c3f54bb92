package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// fpgas makes files that stand for the devices of the virtual functions.
func (f *fleet) fpgas(functions int) string {
	for i := range functions {
		require.NoError(f.t, os.WriteFile(fmt.Sprint(f.dir, "/vf", i), nil, 0o644))
	}
	return node("a", 4, fmt.Sprintf(`resource_providers = {
		"FPGA-1"        = { inventories = { FPGA = { total = 1 } } }
		"FPGA-1 slot 1" = { parent = "FPGA-1", traits = ["FIRST"], inventories = { FPGA_SLOT = { total = 1 } } }
		"FPGA-1 slot 2" = { parent = "FPGA-1", inventories = { FPGA_SLOT = { total = 1 } } }
		"FPGA-1 slot 3" = { parent = "FPGA-1", inventories = { FPGA_SLOT = { total = 1 } } }
		"FPGA-1 slot 2 acceleratorX" = {
			parent      = "FPGA-1 slot 2"
			inventories = { VF = { total = %d, max_unit = 32, devices = [for i in range(%[1]d) : "%s/vf${i}"] } }
		}
	}`, functions, f.dir)) + "\n" + node("b", 4, `resource_providers = {
		"FPGA-2"      = { inventories = { FPGA = { total = 1 } } }
		"FPGA-2 slot" = { parent = "FPGA-2", inventories = { FPGA_SLOT = { total = 1 } } }
	}`)
}

func holder(name, on, resources string, more ...string) string {
	return waveform(name, on, components(idle("c", append(more, "resources = { "+resources+" }")...)))
}

// offering returns the providers that can still grant some of a class.
func (f *fleet) offering(class string) (names []string) {
	for _, n := range f.status().Nodes {
		for _, p := range n.Providers {
			if p.Inventories[class].Available > 0 {
				names = append(names, p.Name)
			}
		}
	}
	return names
}

func TestNestedProvidersExcludeEachOther(t *testing.T) {
	f := newFleet(t, "a", "b")
	taken := holder("slot", "a b", "FPGA_SLOT = 1", `resource_traits = { FPGA_SLOT = ["FIRST"] }`) + "\n" + holder("four", "a b", "VF = 4")
	w := f.workspace().write(f.fpgas(32), taken)
	w.apply()
	assert.Equal(t, []string{"FPGA-1 slot 3", "FPGA-2 slot"}, f.offering("FPGA_SLOT"))
	assert.Equal(t, []string{"FPGA-2"}, f.offering("FPGA"))
	assert.Contains(t, w.write(f.fpgas(32), taken, holder("w", "a b", "VF = 29")).fails("plan"), "needs 29 VF")
	assert.Contains(t, w.write(f.fpgas(32), taken, holder("w", "a b", "FPGA = 1"), holder("x", "b", "FPGA_SLOT = 1")).fails("plan"), "Cannot place waveform")
	assert.Contains(t, w.write(f.fpgas(3), taken).fails("plan"), "four/c")

	planned, _ := w.write(f.fpgas(32), taken, holder("w", "a b", "VF = 8"), holder("whole", "a b", "FPGA = 1")).save()
	eight := planned["rh_waveform.w"].Allocations["c"][0]
	assert.Equal(t, "8 VF from FPGA-1 slot 2 acceleratorX [4-11]", eight.String())
	w.applySaved()
	assert.Equal(t, []string{"FPGA-1 slot 3"}, f.offering("FPGA_SLOT"))

	pids := f.pids()
	require.NoError(t, syscall.Kill(pids["w.c"], syscall.SIGKILL))
	eventually(t, "the restart", func() bool { now := f.pids()["w.c"]; return now != 0 && now != pids["w.c"] })
	f.founder.crashAndRestart()
	w.requireEmptyPlan()
	env := f.processes()["w.c"].env
	assert.Equal(t, []string{"FPGA-1 slot 2 acceleratorX", "4-11"}, []string{env["RH_RESOURCE_VF_PROVIDER"], env["RH_RESOURCE_VF_UNITS"]})
	assert.Regexp(t, "^[^,]*/vf4,.*/vf11$", env["RH_RESOURCE_VF_DEVICES"])
	assert.Regexp(t, `acceleratorX +VF +12 of 32 +20 +four/c \[0-3\], w/c \[4-11\]`, f.must("status"))

	var holders map[string]string
	f.workspace().write(`data "rh_node" "a" { name = "a" }`).output(`data.rh_node.a.resource_providers["FPGA-1 slot 2 acceleratorX"].inventories.VF.holders`, &holders)
	assert.Equal(t, map[string]string{"four/c": "0-3", "w/c": "4-11"}, holders)

	w.write(f.fpgas(32)).apply()
	assert.Equal(t, []string{"FPGA-1", "FPGA-2"}, f.offering("FPGA"))
	assert.Equal(t, []string{"FPGA-1 slot 2 acceleratorX"}, f.offering("VF"), "one with no allocation is found too")
}

func TestTheWaveformsOfOnePlanGetDifferentUnits(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a", "b"}, func(t *testing.T, f *fleet, w *workspace) {
		blocks := []string{f.fpgas(32)}
		for i := range 8 {
			blocks = append(blocks, holder(fmt.Sprint("w", i), "a b", "VF = 4"))
		}
		planned, _ := w.write(blocks...).save()
		w.applySaved()
		units := map[string]bool{}
		for name, p := range f.processes() {
			units[p.env["RH_RESOURCE_VF_UNITS"]] = true
			assert.Equal(t, planned["rh_waveform."+name[:2]].Allocations["c"][0].Units.String(), p.env["RH_RESOURCE_VF_UNITS"])
		}
		assert.Equal(t, []string{"0-3", "12-15", "16-19", "20-23", "24-27", "28-31", "4-7", "8-11"}, slices.Sorted(maps.Keys(units)))
	})
}

func TestSlotsAreProgrammedReusedAndReprogrammed(t *testing.T) {
	f := newFleet(t, "a")
	journal := filepath.Join(f.strangers().dir, "journal")
	slot := node("a", 4, fmt.Sprintf(`resource_providers = { slot = { accelerators = {
		for name, ending in { fft = "true", fir = "true", bad = "echo no such bitstream; false", slow = "sleep 3600" } : name => {
			inventories = { (upper(name)) = { total = 4 } }
			command     = ["sh", "-c", "echo $RH_SLOT $RH_ACCELERATOR >>%s; ${ending}"]
			timeout     = name == "slow" ? "200ms" : null
		}
	} } }`, journal))
	programmed := func() string {
		text, _ := os.ReadFile(journal)
		require.NoError(t, os.RemoveAll(journal))
		return string(text)
	}
	content := func() api.SlotContent {
		providers := f.status().Nodes[0].Providers
		return *providers[slices.IndexFunc(providers, func(p api.ProviderStatus) bool { return p.Name == "slot" })].Content
	}
	w := f.workspace()
	_, output := w.write(slot, holder("one", "a", "FFT = 2"), holder("two", "a", "FFT = 2")).save()
	assert.Contains(t, output, "slot on a with fft")
	assert.Empty(t, programmed())
	w.applySaved()
	assert.Equal(t, "slot fft\n", programmed())
	assert.Contains(t, w.write(slot, holder("one", "a", "FFT = 2"), holder("two", "a", "FIR = 1")).fails("plan"), "Cannot place waveform two")

	w.write(slot).apply()
	f.founder.crashAndRestart()
	assert.NotContains(t, w.write(slot, holder("one", "a", "FFT = 1")).apply(), "programmed")
	assert.Empty(t, programmed(), "an idle accelerator is used as it is")

	output = w.write(slot, holder("one", "a", "BAD = 1")).fails("apply", "-auto-approve")
	assert.Contains(t, output, "programming slot with bad: exit status 1: no such bitstream")
	assert.Equal(t, "slot bad\nslot fft\n", programmed(), "the rollback puts back what its version needs")
	assert.Equal(t, "slot fft", f.processes()["one.c"].env["RH_RESOURCE_FFT_PROVIDER"])

	w.write(slot).apply()
	output = w.write(slot, holder("one", "a", "SLOW = 1")).fails("apply", "-auto-approve")
	assert.Contains(t, output, "in place of fft")
	assert.Contains(t, output, "it did not end within 200ms")
	assert.Equal(t, api.SlotContent{Unknown: true, Failed: true}, content())
	assert.Empty(t, f.allProcesses())

	w.write(slot, holder("one", "a", "FIR = 4")).apply()
	w.requireEmptyPlan()
	assert.Equal(t, api.SlotContent{Accelerator: "fir"}, content())
}

func TestASlotsDefinitionChangesAndItsAgentDies(t *testing.T) {
	f := newFleet(t, "a")
	s := f.strangers()
	w := f.workspace()
	config := func(programmed, script, class string, started bool) *workspace {
		return w.write(node("a", 4, fmt.Sprintf(`resource_providers = { slot = { programmed = %s, accelerators = {
			for name in ["a", "b"] : name => { inventories = { (upper(name)) = { total = 4 } }, command = ["sh", "-c", "cd %s; %s"] }
		} } }`, programmed, s.dir, script)), waveform("w", "a", fmt.Sprint("started = ", started), components(idle("c", "resources = { "+class+" = 1 }"))))
	}
	config(`"a"`, "false", "A", true).apply()
	config(`"b"`, "false", "B", false).apply()

	// The slot still holds a, and the command that counts is the latest.
	applying := config(`"b"`, "test -e second || { touch second; sh -c 'sleep 7001; :'; }; echo $RH_ACCELERATOR >>journal", "B", true).command("apply", "-auto-approve")
	require.NoError(t, applying.Start())
	s.await("sleep 7001", 0)
	f.founder.crashAndRestart()
	require.NoError(t, applying.Wait())
	assert.Empty(t, s.pids(""), "the first command is ended before the second")
	assert.Equal(t, "b\n", readFile(t, s.dir+"/journal"))
}

func TestBrokenTreesAreRefusedAndCellsAreFound(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace()
	for providers, want := range map[string]string{
		`x = { parent = "y" }, y = { parent = "x" }`: "cycle", `x = { parent = "z" }`: `"z"`, `x = { parent = "numa999" }`: "numa999",
		`x = { inventories = { A = { total = 2.5 } } }`: "total takes a whole number",
		`x = { inventories = { A = { total = 1, devices = ["/dev/a"] } } }, y = { inventories = { B = { total = 1, devices = ["/dev//a"] } } }`: "could go to two holders",
		`x = { accelerators = { a = { command = ["true"], inventories = { A = { total = 1 } } } } }, y = { parent = "x" }`:                      "would overwrite",
	} {
		assert.Contains(t, w.write(node("a", 4, "resource_providers = { "+providers+" }")).fails("plan"), want)
	}
	if _, err := os.Stat("/sys/devices/system/node/node0/meminfo"); err != nil {
		t.Skip("this kernel has no NUMA")
	}
	w.write(node("a", 4, `resource_providers = { numa0 = { traits = ["NEAR"] } }`), holder("w", "a", "MEMORY_MB = 64", `resource_traits = { MEMORY_MB = ["NEAR"] }`)).apply()
	assert.Regexp(t, `^numa\d+$`, f.processes()["w.c"].env["RH_RESOURCE_MEMORY_MB_PROVIDER"])
}
