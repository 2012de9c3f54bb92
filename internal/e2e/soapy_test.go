package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testcomponent"
)

// nodeWithRadios is the rh_node a, whose env has SoapySDR find the test's radios.
func nodeWithRadios(radios *testcomponent.Radios) string {
	env, _ := json.Marshal(radios.Env)
	return node("a", 4, "env = "+string(env))
}

func probedRadio(name, args string) string {
	return fmt.Sprintf("resource \"rh_radio\" %q {\n name = %[1]q\n node = rh_node.a.name\n args = %q\n}", name, args)
}

// openingReceiver is a waveform whose one component, of the same name, keeps its radio open and exits when that is unplugged.
func openingReceiver(name string, frequency float64) string {
	const script = `radio=$TEST_RADIOS/$(echo $RH_TUNER_MAIN_ARGS | sed 's/driver=//; s/,serial=/-/'); exec 9<$radio; flock -n 9 || exit 4; while test -e $radio; do sleep 0.05; done; exit 5`
	return waveform(name, "a", "depends_on = [rh_radio.rtl, rh_radio.hackrf]",
		components(shell(name, script, "max_restarts = 0", fmt.Sprintf("tuners = { main = { center_frequency = %v, sample_rate = 2e6 } }", frequency))))
}

func TestProbedRadiosServeReceiversAndMayBeUnplugged(t *testing.T) {
	radios := testcomponent.NewRadios(t, "dongle-1", "wideband-7")
	f := newFleet(t, "a")
	hardware := strings.Join([]string{nodeWithRadios(radios), probedRadio("rtl", "driver=dongle,serial=1"), probedRadio("hackrf", "driver=wideband,serial=7")}, "\n")
	fm, wifi := openingReceiver("fm", 101.1e6), openingReceiver("wifi", 2.4e9)
	argsOf := func(name string) string { return f.processes()[name+"."+name].env["RH_TUNER_MAIN_ARGS"] }

	t.Log("the first plan probes, and knows who gets what")
	w := f.workspace().write(hardware, fm, wifi)
	_, plan := w.save()
	assert.Regexp(t, `(?s)"fm.main" = "rtl".*"wifi.main" = "hackrf"`, plan)
	w.applySaved()
	assert.Equal(t, []string{"driver=dongle,serial=1", "driver=wideband,serial=7"}, []string{argsOf("fm"), argsOf("wifi")})
	assert.Regexp(t, `hackrf +a +2 RX_DIGITIZER, 1 TX +1 MHz to 6 GHz +wifi/wifi +rx0, 2.4 GHz, 2 MS/s\n`, f.must("status"))
	assert.Regexp(t, `fm +main +rtl +a +rx0, 101.1 MHz, 2 MS/s\n`, f.must("status", "fm"))

	t.Log("nothing opens a radio in use, and a new agent probes nothing again")
	journal := radios.Journal()
	f.founder.crashAndRestart()
	assert.Contains(t, w.write(hardware, fm, wifi, openingReceiver("third", 2.4e9)).fails("plan"), "rtl reaches 1.766 GHz; hackrf is held by wifi/wifi")
	assert.Contains(t, f.must("discover"), "as one of their radios is in use: dongle, wideband")
	assert.Equal(t, journal, radios.Journal())
	assert.Equal(t, []string{"open dongle-1", "open wideband-7"}, slices.Sorted(slices.Values(slices.DeleteFunc(journal, func(line string) bool { return strings.HasPrefix(line, "list") }))))

	t.Log("the holder of an unplugged radio waits, and comes back with it")
	radios.Unplug("dongle-1")
	f.awaitState("fm", api.StateWaiting)
	assert.Regexp(t, `(?s)rtl .* is unplugged.*is waiting for radio rtl \(driver=dongle,serial=1\), which is absent`, f.must("status"))
	radios.Plug("dongle-1")
	f.awaitState("fm", api.StateRunning)
	assert.Equal(t, "driver=dongle,serial=1", argsOf("fm"))

	t.Log("an apply moves it to a radio that has become free")
	w.write(hardware, fm).apply()
	radios.Unplug("dongle-1")
	f.awaitState("fm", api.StateWaiting)
	w.apply()
	assert.Equal(t, "driver=wideband,serial=7", argsOf("fm"))
	assert.Contains(t, w.write(hardware, fm, openingReceiver("air", 120e6)).fails("plan"), "rtl is unplugged")
	assert.NotContains(t, strings.Join(radios.Journal(), "\n"), "busy")

	var seen []any
	f.workspace().write(`data "rh_node" "a" { name = "a" }`, `data "rh_waveform" "fm" { name = "fm" }`).output(`[
		data.rh_node.a.radios.rtl.problem, data.rh_node.a.radios.rtl.tuners.rx0.max_frequency, data.rh_node.a.radios.hackrf.holders[0].holder,
		data.rh_waveform.fm.components.fm.tuners[0].center_frequency]`, &seen)
	assert.Equal(t, []any{"is unplugged", 1766e6, "fm/fm", 101.1e6}, seen)
}

func TestDiscoveredRadiosCanBeAppliedAndVagueOnesAreRefused(t *testing.T) {
	radios := testcomponent.NewRadios(t, "dongle-1", "dongle-2")
	f := newFleet(t, "a")
	w := f.workspace().write(nodeWithRadios(radios), probedRadio("any", "driver=dongle"))
	assert.Contains(t, w.fails("plan"), `match 2 radios, so choose one of "driver=dongle,serial=1", "driver=dongle,serial=2"`)
	w.write(nodeWithRadios(radios)).apply()

	starter := f.must("discover", "--unmanaged")
	_, blocks, found := strings.Cut(starter, "# radio driver=dongle,serial=1 on a: Test dongle :: 1\n")
	require.True(t, found, starter)
	w.write(nodeWithRadios(radios), blocks).apply()
	assert.Regexp(t, `dongle_2 +a +1 RX_DIGITIZER +24 MHz to 1.766 GHz`, f.must("status"))
	assert.Contains(t, f.must("discover"), "The domain has it as the rh_radio dongle_2.")
}

func TestExampleRadiosLeavesTheWideRadioForWhoNeedsIt(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace().include("radios").enlarge("host")
	w.file("terraform.tfvars", `node = "a"`)
	w.apply()
	assert.JSONEq(t, `{"fm": "rtl", "wifi": "hackrf"}`, w.printed("radios"))
	assert.Contains(t, f.must("logs", "fm", "rx"), "opening imaginary=rtl at 101100000 Hz")
	w.file("three.tfvars", readFile(t, filepath.Join(examplesDir, "radios", "three.tfvars")))
	assert.Contains(t, w.fails("plan", "-var-file=three.tfvars"), "rtl reaches 1.766 GHz; hackrf is held by wifi/rx")

	b := newBrowser(t)
	b.open(f.page("viewer") + "#/radios")
	b.await("tbody tr", `^hackrf a held 1 RX_DIGITIZER · 1 MHz to 6 GHz wifi/rx rx0, 2.437 GHz, 20 MS/s imaginary=hackrf \| rtl a held `)
	b.screenshot("radios")
	b.click(`td [href="#/waveforms/fm/rx"]`)
	b.await("tbody tr", `rx main rtl a rx0, 101.1 MHz, 2.4 MS/s`)
}
