package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const tunerPRF = `<properties>
  <simple id="DCE:cdc5ee18-7ceb-4ae6-bf4c-31f983179b4d" name="device_kind" type="string" mode="readonly"><value>FRONTEND::TUNER</value><kind kindtype="allocation"/><action type="eq"/></simple>
  <simple id="TUNERS" type="long"><value>2</value><kind kindtype="execparam"/></simple>
  <simple id="credits" type="long" mode="readonly"><value>10</value><kind kindtype="allocation"/><action type="external"/></simple>
  <struct id="FRONTEND::tuner_allocation" mode="writeonly"><simple id="FRONTEND::tuner_allocation::allocation_id" type="string"/><configurationkind kindtype="allocation"/></struct>
  <struct id="FRONTEND::listener_allocation" mode="writeonly"><simple id="FRONTEND::listener_allocation::existing_allocation_id" type="string"/><configurationkind kindtype="allocation"/></struct>
  <structsequence id="FRONTEND::tuner_status" mode="readonly"><struct id="s"><simple id="FRONTEND::tuner_status::tuner_type" type="string"/></struct><configurationkind kindtype="property"/></structsequence>
</properties>`

// frontendRef writes one of FRONTEND's structs. fields are names and values in turn.
func frontendRef(name string, fields ...string) string {
	text := fmt.Sprintf(`<structref refid="FRONTEND::%s">`, name)
	for field := range slices.Chunk(fields, 2) {
		text += fmt.Sprintf(`<simpleref refid="FRONTEND::%s::%s" value=%q/>`, name, field[0], field[1])
	}
	return text + "</structref>"
}

// usingSAD writes a waveform whose component "sink" is fed by the usesdevice "tuner", over a connection with the id "rx".
func (r *redhawk) usingSAD(name, request string, others ...string) string {
	return r.sad(name, []string{"sink Proc"}, linked(link("rx", `<deviceusedbyapplication usesrefid="tuner"/>`, ref("sink"))),
		`<usesdevicedependencies><usesdevice id="tuner"><propertyref refid="DCE:cdc5ee18-7ceb-4ae6-bf4c-31f983179b4d" value="FRONTEND::TUNER"/>`+
			request+`</usesdevice>`+strings.Join(others, "")+`</usesdevicedependencies>`)
}

// receiverSAD asks for 100 MHz, by its component's frequency, and for 3 of the device's credits.
func (r *redhawk) receiverSAD() string {
	return r.usingSAD("rx", frontendRef("tuner_allocation", "tuner_type", "RX_DIGITIZER", "allocation_id", "rx", "center_frequency", "__MATH__(1e6,DCE:f,*)"),
		`<usesdevice id="share"><propertyref refid="credits" value="3"/></usesdevice>`)
}

// awaitTuning waits until a waveform's sink receives data now, from a tuner at that many MHz.
func (r *redhawk) awaitTuning(waveform string, megahertz int) {
	r.t.Helper()
	r.awaitFlow(waveform, "sink")
	eventually(r.t, fmt.Sprint(megahertz, " MHz at ", waveform), func() bool { return r.get(waveform, "sink.last_packet") == fmt.Sprint(megahertz) })
}

// allocations returns the calls to allocate and release since the journal was last read.
func (r *redhawk) allocations() []string {
	return slices.DeleteFunc(r.calls(), func(call string) bool { return !strings.Contains(call, "allocated ") })
}

func TestTunersAreAllocatedAndComeBackWithTheirDevice(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	const afterDevice = "depends_on = [rh_device.usrp]"
	sad := r.receiverSAD()
	base := r.node("a", 4) + "\n" + device("usrp", "a", r.deviceSPD("Tuner", "device", tunerPRF, "Device")) + waveform("one", "a", sad, afterDevice)
	tuned := func(name, settings string) string {
		return waveform(name, "a", sad, afterDevice, "uses_devices = { tuner = { "+settings+" } }")
	}
	r.write(base).apply()
	r.awaitTuning("one", 100)

	r.calls()
	output := r.write(base, tuned("two", "sample_rate = 5e6")).fails("apply", "-auto-approve")
	for _, want := range []string{"tuner could not be allocated, as usrp refused it", "sample_rate = 5000000", "held by rx@one at 100 MHz", "1: RX_DIGITIZER, free"} {
		assert.Contains(t, output, want)
	}
	assert.Equal(t, []string{"usrp allocated credits", "usrp deallocated credits"}, r.allocations())
	assert.Len(t, f.pids(), 2)
	assert.Contains(t, r.write(base, tuned("two", "center_frequency = 2.4e9")).fails("plan"), "usrp reaches 1.766 GHz")

	base += "\n" + waveform("tap", "a", r.usingSAD("tap", frontendRef("listener_allocation", "existing_allocation_id", "rx@two", "listener_allocation_id", "rx")), "depends_on = [rh_waveform.two]")
	assert.Contains(t, r.write(base, tuned("two", "center_frequency = 433e6")).apply(), `"tuner" = "usrp"`)
	flows := func(two int) {
		r.awaitTuning("one", 100)
		r.awaitTuning("two", two)
		r.awaitTuning("tap", two)
	}
	flows(433)
	output = r.write(base, tuned("two", "center_frequency = 433e6"), tuned("three", "")).fails("plan")
	assert.Regexp(t, `usrp is held by .*one/sink.*two/sink`, output)

	pids := f.pids()
	r.write(base, tuned("two", "center_frequency = 868e6")).apply()
	flows(868)
	assert.Equal(t, pids, f.pids(), "a retune restarts nothing")

	r.calls()
	f.agents["a"].crashAndRestart()
	r.killAndAwaitRestart("usrp.device")
	flows(868)
	assert.Equal(t, []string{"usrp allocated rx@one", "usrp allocated credits", "usrp allocated rx@two", "usrp allocated credits", "usrp allocated rx@tap"}, r.allocations())
	eventually(t, "all to be well", func() bool { _, err := r.try("plan", "-detailed-exitcode"); return err == nil })

	r.destroy()
	assert.ElementsMatch(t, []string{"usrp deallocated credits", "usrp deallocated rx@one", "usrp deallocated credits", "usrp deallocated rx@two", "usrp deallocated rx@tap"}, r.allocations())
}

func TestTunersOfHCLAndOfABoundDevice(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	spd := r.deviceSPD("Tuner", "device", tunerPRF, "Device")
	base := r.node("a", 4) + "\n" + device("usrp", "a", spd) + device("clock", "a", r.deviceSPD("Clock", "service", standInPRF, "PropertySet")) +
		"\n" + waveform("hcl", "a", r.sad("plain", []string{"sink Proc"}, linked(link("tick", ref("sink"), `<findby><domainfinder type="servicetype" name="IDL:CF/PropertySet:1.0"/></findby>`),
		link("tock", ref("sink"), `<findby><domainfinder type="servicename" name="clock"/></findby>`))),
		components(`sink = { tuners = { main = { center_frequency = 90e6, radio = rh_device.usrp.name } } }`), "depends_on = [rh_device.clock]",
		`connections = { iq = { from = "tuner:sink.main", from_port = "out", to = "sink.in" } }`)
	r.write(base).apply()
	r.awaitTuning("hcl", 90)
	assert.Subset(t, r.calls(), []string{"sink connectPort out tick", "sink connectPort out tock"})

	// Through its reference, the device is as one of another DeviceManager.
	reference := strings.TrimSpace(f.must("ior", "usrp", "device"))
	bound := func(more ...string) string {
		return waveform("far", "a", append(more, r.receiverSAD(), fmt.Sprintf("bindings = { tuner = %q, share = %[1]q }", reference))...)
	}
	assert.Contains(t, r.write(base, bound()).apply(), "nothing is allocated for the bound usesdevice tuner")
	calls := r.calls()
	assert.Contains(t, calls, "usrp connectPort out rx")
	assert.NotContains(t, strings.Join(calls, "\n"), "allocated")

	r.write(base, bound("uses_devices = { tuner = { allocate = true }, share = { allocate = true, "+spd+" } }")).apply()
	r.awaitTuning("far", 100)
	eventually(t, "the plan to see the outsider", func() bool { return len(f.status().Radios[0].Holders) == 2 })
	assert.Contains(t, r.write(base, waveform("more", "a", r.receiverSAD())).fails("plan", "-target=rh_waveform.more"), "allocation rx@far")
	f.agents["a"].crashAndRestart()
	r.write(base).apply()
	assert.ElementsMatch(t, []string{"usrp allocated rx@far", "usrp allocated credits", "usrp deallocated rx@far", "usrp deallocated credits"}, r.allocations())
}

func TestDeclaredTunersLetTheFirstPlanPromiseAndRefuse(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	sad := r.receiverSAD()
	base := r.node("a", 4) + "\n" + device("usrp", "a", r.deviceSPD("Tuner", "device", tunerPRF, "Device"),
		"tuners = [for _ in range(2) : { max_frequency = 1e9, frequency_gaps = [{ from = 200e6, to = 300e6 }] }]")
	at := func(name string, hertz float64) string {
		return waveform(name, "a", sad, fmt.Sprintf("uses_devices = { tuner = { center_frequency = %g, radio = rh_device.usrp.name } }", hertz))
	}
	assert.Contains(t, r.write(base, at("one", 1e8), at("two", 1e8), at("three", 1e8)).fails("plan"), "usrp is held by")

	_, shown := r.write(base, at("one", 433e6)).save()
	assert.Contains(t, shown, `"tuner" = "usrp"`)
	r.applySaved()
	r.awaitTuning("one", 433)
	assert.Contains(t, r.write(base, at("one", 250e6)).fails("plan"), "usrp has a gap from 200 MHz to 300 MHz")

	// Once it has restarted, the device gives its first tuner to the holder of its second.
	r.write(base, at("one", 433e6), at("two", 868e6)).apply()
	r.write(base, at("two", 868e6)).apply()
	r.killAndAwaitRestart("usrp.device")
	r.awaitTuning("two", 868)
	eventually(t, "an empty plan", func() bool { _, err := r.try("plan", "-detailed-exitcode"); return err == nil })
}

func TestAWaveformThatARestoreHasForgottenKeepsItsTuner(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	base := r.node("a", 4) + "\n" + device("usrp", "a", r.deviceSPD("Tuner", "device", tunerPRF, "Device"), "properties = { TUNERS = 1 }")
	r.write(base).apply()
	backup := f.backUp()
	r.write(base, waveform("one", "a", r.receiverSAD(), "depends_on = [rh_device.usrp]")).apply()
	pids := f.pids()
	r.calls()
	f.restore(backup)
	f.awaitContact("a")
	r.apply()
	r.awaitTuning("one", 100)
	assert.Equal(t, pids, f.pids())
	assert.Empty(t, r.allocations())
}

func TestTheRequestsOfOneWaveformAreSpreadOverDevices(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	spd, credits := r.deviceSPD("Tuner", "device", tunerPRF, "Device"), `<propertyref refid="credits" value="6"/>`
	sad := r.usingSAD("greedy", credits, `<usesdevice id="more">`+credits+`</usesdevice>`)
	base := r.node("a", 4) + "\n" + device("d1", "a", spd, "tuners = [{}]")
	assert.Contains(t, r.write(base, waveform("w", "a", sad, "depends_on = [rh_device.d1]")).fails("plan"), "d1 has 10 of 10 credits free, and not 12")
	r.write(base, device("d2", "a", spd, "tuners = [{}]"), waveform("w", "a", sad, "depends_on = [rh_device.d1, rh_device.d2]")).apply()
	assert.ElementsMatch(t, []string{"d1 allocated credits", "d2 allocated credits"}, r.allocations())
	r.requireEmptyPlan()
}

func TestAUsesDeviceRefKeepsItsCollocationWithTheDevice(t *testing.T) {
	f := newFleet(t, "a", "b")
	r := f.redhawk()
	sad := r.receiverSAD()
	config := func(nodes string) *workspace {
		return r.write(r.node("a", 4, `corba_address = "127.0.0.2"`), r.node("b", 4, `corba_address = "127.0.0.3"`),
			device("usrp", "a", r.deviceSPD("Tuner", "device", tunerPRF, "Device")), waveform("w", nodes, sad, "depends_on = [rh_device.usrp]"))
	}
	config("b").apply()
	r.awaitTuning("w", 100)

	const file = "sdr/dom/waveforms/rx.sad.xml"
	collocate := strings.NewReplacer("<partitioning>", "<partitioning><hostcollocation>", "</partitioning>", `<usesdeviceref refid="tuner"/></hostcollocation></partitioning>`)
	r.file(file, collocate.Replace(readFile(t, r.dir+"/"+file)))
	config("a b").apply()
	assert.Equal(t, "a", f.whereRunning()["w.sink"])
	r.awaitTuning("w", 100)
}

// The verdicts are those that REDHAWK's test_08_SADUsesDevice.py expects.
func TestCorpusUsesDevices(t *testing.T) {
	w := newFleet(t, "a").workspace()
	w.env = append(w.env, "SDRROOT="+corpusRoot(t))
	devices := node("a", 8) + "\n" + device("uses", "a", `spd_file = "/devices/SADUsesDevice/SADUsesDevice.spd.xml"`) +
		device("basic", "a", `spd_file = "/devices/BasicTestDevice/BasicTestDevice.spd.xml"`)
	for name, refusal := range map[string]string{
		"Eq": "", "Ne": "", "Ge": "", "Le": "", "ExternalSimple": "", "ExternalStruct": "", "Multiple": "",
		"MathAdd": "", "MathSub": "", "MathMult": "", "MathDiv": "", "ConnectionDevProvides": "", "ConnectionDevUses": "",
		"BadEq": `not eq "SHOULD_FAIL"`, "BadNe": `not ne "root"`, "BadGe": `not ge "9"`, "BadLe": `not le "2.99"`,
		"ExternalFail": `not eq "fails"`, "ConnectionBadDeviceRef": "there is no such usesdevice",
	} {
		sad := fmt.Sprintf(`sad_file = "/waveforms/SADUsesDeviceWave/SADUsesDeviceWave%s.sad.xml"`, name)
		output, err := w.write(devices, waveform("w", "a", sad, "depends_on = [rh_device.uses, rh_device.basic]")).try("plan")
		assert.Equal(t, refusal != "", err != nil, "%s: %s", name, output)
		if refusal == "" {
			assert.Regexp(t, `"usesdevice1" = "(uses|basic)"`, output, name)
		}
		assert.Contains(t, output, refusal, name)
	}
}
