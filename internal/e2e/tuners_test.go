package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func declaredRadio(name, on, args string, least, most float64) string {
	return fmt.Sprintf(`resource "rh_radio" %q {
		name   = %[1]q
		node   = rh_node.%s.name
		args   = %q
		tuners = { rx0 = { min_frequency = %g, max_frequency = %g, sample_rates = [1.024e6, 2.4e6] } }
	}`, name, on, args, least, most)
}

// tunedTo is a waveform that depends on no radio, and whose command has the variables of its tuner.
func tunedTo(name string, hertz float64) string {
	return waveform(name, "a b", fmt.Sprintf(`components = { rx = {
		command = ["env", "OPENED=$(RH_TUNER_MAIN_ARGS) $(RH_TUNER_MAIN_CHANNEL) $(RH_TUNER_MAIN_CENTER_FREQUENCY) $(RH_TUNER_MAIN_SAMPLE_RATE)", "sleep", "600"]
		tuners  = { main = { center_frequency = %g, sample_rate = 2.4e6 } }
	} }`, hertz))
}

func TestRadiosAreGivenOutAsPlannedAndARequestTooManyIsRefused(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a", "b"}, func(t *testing.T, f *fleet, w *workspace) {
		config := func(rtlArgs string, more ...string) *workspace {
			return w.write(append(more, node("a", 4), node("b", 4), tunedTo("fm", 101.1e6), tunedTo("scan", 5.8e9),
				declaredRadio("rtl", "a", rtlArgs, 24e6, 1766e6), declaredRadio("hackrf", "b", "driver=hackrf", 1e6, 6e9))...)
		}
		_, shown := config("driver=rtlsdr").save()
		assert.Regexp(t, `(?s)tuner_placement += \{\s+\+ "rx.main" = "rtl".*tuner_placement += \{\s+\+ "rx.main" = "hackrf"`, shown)
		w.applySaved()
		assert.Equal(t, map[string]string{"fm.rx": "a", "scan.rx": "b"}, f.whereRunning())
		assert.Equal(t, "driver=rtlsdr 0 101100000 2400000", f.processes()["fm.rx"].env["OPENED"])

		assert.Contains(t, config("driver=rtlsdr", tunedTo("wifi", 2.4e9)).fails("plan"), "rx needs 2.4 GHz; rtl reaches 1.766 GHz; hackrf is held by scan/rx")

		scanner := f.pids()["scan.rx"]
		assert.Contains(t, config("driver=rtlsdr,serial=7").apply(), "fm/rx is restarted with the new args")
		assert.Equal(t, "driver=rtlsdr,serial=7 0 101100000 2400000", f.processes()["fm.rx"].env["OPENED"])
		assert.Equal(t, scanner, f.pids()["scan.rx"])
		w.requireEmptyPlan()
		w.destroy()
		assert.Empty(t, f.status().Radios)
	})
}
