package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestADeviceShowsWithItsControllerAndListener(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	listens := frontendRef("listener_allocation", "existing_allocation_id", "rx@fm", "listener_allocation_id", "rx")
	r.write(r.node("a", 4), device("usrp", "a", r.deviceSPD("Tuner", "device", tunerPRF, "Device")),
		waveform("fm", "a", r.receiverSAD(), "depends_on = [rh_device.usrp]"), waveform("tap", "a", r.usingSAD("tap", listens), "depends_on = [rh_waveform.fm]")).apply()

	status := f.must("status")
	assert.Regexp(t, `usrp +a +2 RX_DIGITIZER .* fm/sink +100 MHz`, status)
	assert.Regexp(t, `usrp +a +2 RX_DIGITIZER .* tap/sink +listens, 100 MHz`, status)

	var seen []any
	f.workspace().write(`data "rh_node" "a" { name = "a" }`).output(
		`[data.rh_node.a.devices.usrp, [for h in data.rh_node.a.radios.usrp.holders : h.holder if h.listens == true]]`, &seen)
	assert.Equal(t, []any{"running", []any{"tap/sink"}}, seen)

	b := newBrowser(t)
	b.open(f.page("viewer") + "#/radios")
	b.await("tbody tr", `^usrp a held 2 RX_DIGITIZER .*fm/sink 100 MHz.* tap/sink listens, 100 MHz.* \| usrp device a running \d+ 0$`)
	b.screenshot("devices")
	b.click(`nav [href="#/waveforms"]`)
	b.await("[data-waveform] h3", `^fm \| tap$`)
}
