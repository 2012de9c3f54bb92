package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

var pair = []string{"src Proc", "sink Proc 1"}

func pairLinked() string { return linked(link("c", ref("src"), ref("sink"))) }

func assertInOrder(t *testing.T, calls []string, want ...string) {
	t.Helper()
	assert.Equal(t, want, slices.DeleteFunc(slices.Clone(calls), func(call string) bool { return !slices.Contains(want, call) }), calls)
}

func TestRedhawkLifeCycle(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	sad := r.sad("w", []string{"src Proc 5", "late Proc 2", "sink Proc 1", "never Proc"}, pairLinked())
	r.write(r.node("a", 4), waveform("w", "a", sad, "started = false"))
	planned, output := r.save()
	assert.Len(t, planned.placements(), 4)
	assert.Contains(t, output, `+ implementations = { + "late" = "cpp"`)
	assert.Contains(t, f.must("inspect", r.dir+"/sdr/dom/waveforms/w.sad.xml"), "python/proc.py is not installed")
	r.applySaved()
	r.requireEmptyPlan()
	r.checkout().requireEmptyPlan()

	calls, pids := r.calls(), f.pids()
	assertInOrder(t, calls, "sink initializeProperties DCE:f,serial,band", "sink initialize", "sink configure gain", "src connectPort out c", "src configure gain")
	assert.NotContains(t, strings.Join(calls, "\n"), "start")
	assert.Equal(t, "16", r.get("w", "sink.gain"))
	eventually(t, "two samples", func() bool { return f.status().Nodes[0].Utilization.SystemLoad > 0 })
	assert.Equal(t, map[string]float64{"a": 0.4}, f.subscribed(), "what is not started keeps its forecast")

	r.write(r.node("a", 4), waveform("w", "a", sad)).apply()
	assert.Equal(t, []string{"src start", "sink start", "late start"}, r.calls())
	r.awaitFlow("w", "sink")
	r.write(r.node("a", 4), waveform("w", "a", sad, "started = false")).apply()
	assert.Equal(t, []string{"late stop", "sink stop", "src stop"}, r.calls())
	assert.Equal(t, pids, f.pids())

	r.write(r.node("a", 4), waveform("w", "a", sad)).apply()
	r.calls()
	r.destroy()
	assertInOrder(t, r.calls(), "late stop", "sink stop", "src stop", "src disconnectPort out c", "src releaseObject")
	assert.Empty(t, f.allProcesses())
}

func TestRedhawkComponentsComeBackAndStayUnderControl(t *testing.T) {
	f := newFleet(t, "a", "b")
	r := f.redhawk()
	apart := waveform("w", "a b", r.sad("w", pair, pairLinked()), components("src = { cpu_cores = 1 }", "sink = { cpu_cores = 1 }"))
	output := r.write(r.node("a", 1), r.node("b", 1, `corba_address = "127.0.0.3"`), apart).fails("plan")
	assert.Contains(t, output, "no corba_address")

	r.write(r.node("a", 1, `corba_address = "127.0.0.2"`), r.node("b", 1, `corba_address = "127.0.0.3"`), apart).apply()
	assert.NotEqual(t, f.whereRunning()["w.src"], f.whereRunning()["w.sink"])
	r.awaitFlow("w", "sink")
	f.must("set", "w", "sink.frequency=7")

	for _, victim := range []string{"w.sink", "w.src"} {
		pid := f.pids()[victim]
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		eventually(t, "the restart", func() bool { now := f.pids()[victim]; return now != 0 && now != pid })
		r.awaitFlow("w", "sink")
	}
	assert.Equal(t, "7", r.get("w", "sink.frequency"))
	eventually(t, "both to be started", func() bool { return f.component("sink").Started && f.component("src").Started })

	pids := f.pids()
	r.calls()
	for _, a := range f.agents {
		a.crashAndRestart()
	}
	r.requireEmptyPlan()
	f.must("set", "w", "gain=3")
	assert.Equal(t, []string{"src configure gain"}, r.calls())
	assert.Equal(t, pids, f.pids())
}

func TestRedhawkProperties(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	r := f.redhawk()
	sad := r.sad("w", pair, `<externalproperties><property comprefid="sink" propid="gain" externalpropid="volume"/></externalproperties>`)
	config := func(src string, more ...string) *workspace {
		return r.write(r.node("a", 4), waveform("w", "a", append(more, sad, "properties = { src = { "+src+" } }")...))
	}
	for src, want := range map[string]string{
		"typo = 1": `src has no property "typo"`, "frequency = 1001": "properties.src.frequency", `gain = "high"`: "property gain of src",
		"gain = 40000": "property gain of src", "received = 1": "its mode is readonly", "band = { middle = 1 }": "middle", `frequency = 2, "DCE:f" = 2`: "the same property",
	} {
		assert.Contains(t, config(src).fails("plan"), want)
	}

	config(`frequency = 200, taps = [0.1, 2], band = { high = 9 }`, "external_properties = { volume = 4 }").apply()
	r.requireEmptyPlan()
	assert.Equal(t, []string{"200", "[0.1,2]", `{"band::high":9,"band::low":1}`, "4"},
		[]string{r.get("w", "frequency"), r.get("w", "src.taps"), r.get("w", "src.band"), r.get("w", "volume")})
	pids := f.pids()
	r.calls()
	config("frequency = 300, taps = [0.1, 2], band = { high = 9 }", "external_properties = { volume = 4 }").apply()
	assert.Equal(t, []string{"src configure DCE:f"}, r.calls())

	// Only what is configured drifts.
	f.must("set", "w", "src.gain=1")
	r.requireEmptyPlan()
	f.must("set", "w", "src.frequency=5", "volume=6")
	output := r.apply()
	assert.Contains(t, output, "frequency = 5 -> 300")
	assert.Contains(t, output, "volume = 6 -> 4")
	assert.Equal(t, []string{"300", "4", "1"}, []string{r.get("w", "frequency"), r.get("w", "volume"), r.get("w", "gain")})

	f.must("set", "w", `band={"low": 5}`)
	r.requireEmptyPlan()
	f.must("set", "w", `band={"high": 7}`)
	assert.Contains(t, r.apply(), "high = 7 -> 9")
	assert.JSONEq(t, `{"band::high":9,"band::low":5}`, r.get("w", "band"))

	// Only a restart takes away a value that the PRF has none for.
	config("frequency = 300").apply()
	assert.NotEqual(t, pids["w.src"], f.pids()["w.src"])
	assert.NotEqual(t, "[0.1,2]", r.get("w", "taps"))
	r.requireEmptyPlan()
	pids = f.pids()

	const left = `operator_properties = { src = ["frequency"] }`
	config("frequency = 300", left).apply()
	f.must("set", "w", "frequency=5")
	r.requireEmptyPlan()

	output, _ = f.run("set", "w", "refused=x")
	assert.Contains(t, output, "InvalidConfiguration")
	assert.Contains(t, config(`frequency = 300, refused = "x"`, left).fails("apply", "-auto-approve"), "src on a could not be configured")
	config("frequency = 300", left).requireEmptyPlan()
	assert.Equal(t, pids, f.pids())

	// A value that only a launch can give restarts its component, which keeps the operator's.
	assert.Contains(t, config(`frequency = 300, serial = "sca:///new"`, left).apply(), "on the component's own node")
	assert.NotEqual(t, pids["w.src"], f.pids()["w.src"])
	assert.Equal(t, pids["w.sink"], f.pids()["w.sink"])
	assert.Equal(t, []string{`"sca:///new"`, "5"}, []string{r.get("w", "serial"), r.get("w", "frequency")})
}

func TestARedhawkComponentThatFailsLeavesNothing(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	sad := r.sad("w", pair, pairLinked())
	for operation, want := range map[string]string{
		"initialize": "could not be initialized", "connectPort": "could not make connection c from src to sink",
		"configure": "could not be configured", "start": "could not be started",
	} {
		r.write(r.node("a", 4), waveform("w", "a", sad, fmt.Sprintf("properties = { src = { FAIL_ON = %q } }", operation)))
		assert.Contains(t, r.fails("apply", "-auto-approve"), "src on a "+want)
		assert.Empty(t, f.allProcesses())
	}
	r.file("sdr/dom/components/Proc/cpp/Proc", "#!/bin/sh\necho no ORB for $2\n")
	r.write(r.node("a", 4), waveform("w", "a", r.sad("w", pair[:1]), `properties = { src = { FAIL_ON = "a secret" } }`))
	assert.Contains(t, r.fails("apply", "-auto-approve"), "exited with status 0 before it had registered. Its last output: no ORB for $FAIL_ON")
}

func TestImplementationsAndSoftPackages(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	dependency := func(name string) string {
		return fmt.Sprintf(`<dependency type="runtime_requirements"><softpkgref><localfile name="/deps/%s/%[1]s.spd.xml"/></softpkgref></dependency>`, name)
	}
	for name, needs := range map[string]string{"outer": dependency("inner"), "inner": ""} {
		r.file("sdr/dom/deps/"+name+"/lib/lib"+name+".so", name)
		r.file("sdr/dom/deps/"+name+"/"+name+".spd.xml", fmt.Sprintf(
			`<softpkg id=%q name=%[1]q><author/><implementation id="any"><code type="SharedLibrary"><localfile name="lib"/></code>%s</implementation></softpkg>`, name, needs))
	}
	const memory = `<dependency type="allocation"><propertyref refid="DCE:8dcef419-b440-4bcf-b893-cab79b6024fb" value="%s"/></dependency>`
	r.spd("components/Proc/Proc",
		implementation("arm", "Executable", "cpp/Proc", `<processor name="armv7l"/>`),
		implementation("huge", "Executable", "cpp/Proc", fmt.Sprintf(memory, "5000")),
		implementation("small", "Executable", "cpp/Proc", fmt.Sprintf(memory, "__MATH__(2,gain,*)")+dependency("outer")))
	r.file("node.dcd.xml", `<deviceconfiguration id="n" name="n"><devicemanagersoftpkg><localfile name="/mgr/DeviceManager.spd.xml"/></devicemanagersoftpkg>
<componentfiles><componentfile id="g" type="SPD"><localfile name="/devices/GPP/GPP.spd.xml"/></componentfile></componentfiles>
<partitioning><componentplacement><componentfileref refid="g"/><componentinstantiation id="GPP_1"><usagename>GPP_1</usagename>
<componentproperties><simpleref refid="processor_name" value="ppc"/><structref refid="thresholds"><simpleref refid="cpu_idle" value="0"/></structref></componentproperties>
<deployerrequires><requires id="color" value="RED"/></deployerrequires></componentinstantiation></componentplacement></partitioning>
<domainmanager><namingservice name="D/D"/></domainmanager></deviceconfiguration>`)
	sad := r.sad("w", pair[:1])
	config := func(memoryMB string) *workspace {
		return r.write(node("a", 4, `dcd_file = "node.dcd.xml"`, "memory_mb = "+memoryMB, `env = { OSSIEHOME = "/opt/rh" }`),
			waveform("w", "a", sad, components(`src = { device_requires = { color = "RED" } }`), "properties = { src = { gain = 50 } }"))
	}
	assert.Contains(t, config("10").fails("plan"),
		"a suits none, as arm is for armv7l and not ppc, and huge needs a memCapacity of 5000 MB, of 10 in all, and small needs a memCapacity of 100 MB")

	assert.Contains(t, config("1000").apply(), `"src" = "small"`)
	r.requireEmptyPlan()
	assert.EqualValues(t, 100, f.status().Nodes[0].ReservedMemoryMB)
	dir := f.workDir("a", "w", "src")
	assert.Regexp(t, fmt.Sprintf("^%s/deps/outer/lib:%[1]s/deps/inner/lib:(.*:)?/opt/rh/lib64:/opt/rh/lib$", dir), f.processes()["w.src"].env["LD_LIBRARY_PATH"])
	assert.Equal(t, "inner", readFile(t, dir+"/deps/inner/lib/libinner.so"))

	r.file("sdr/dom/deps/inner/lib/libinner.so", "rebuilt")
	r.save()
	r.sad("w", pair)
	assert.Contains(t, r.fails("apply", "saved.tfplan"), "Error:")
	assert.Equal(t, "inner", readFile(t, dir+"/deps/inner/lib/libinner.so"))
}

func TestSharedLibrariesRunInOneHost(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	r.write(r.node("a", 4), waveform("w", "a", r.sad("w", []string{"src Lib", "sink Lib 1", "own Proc 2"}, pairLinked())), `data "rh_waveform" "w" { name = rh_waveform.w.name }`)
	var read api.WaveformMetrics
	r.output("data.rh_waveform.w", &read)
	pids, sink := f.pids(), read.Components["sink"]
	require.Len(t, pids, 2)
	assert.Equal(t, []any{true, "ComponentHost.a", pids["w.ComponentHost.a"], 2}, []any{*sink.Shared, *sink.ComponentHost, sink.PID, *read.ApplicationUtilization.Processes})
	assert.True(t, strings.HasPrefix(sink.IOR, "IOR:"))
	assert.Contains(t, f.must("logs", "w", "sink"), "sink start")
	r.awaitFlow("w", "sink")

	require.NoError(t, syscall.Kill(pids["w.ComponentHost.a"], syscall.SIGKILL))
	eventually(t, "the restart", func() bool { return f.component("sink").Crashes == 1 })
	r.awaitFlow("w", "sink")

	pids = f.pids()
	r.file("sdr/dom/components/Lib/cpp/Lib.so", "rebuilt")
	r.apply()
	assert.NotEqual(t, pids["w.ComponentHost.a"], f.pids()["w.ComponentHost.a"])
	assert.Equal(t, pids["w.own"], f.pids()["w.own"])
	r.calls()
	r.destroy()
	assertInOrder(t, r.calls(), "sink releaseObject", "src releaseObject", "ComponentHost_1 releaseObject")
	assert.Empty(t, f.allProcesses())
}

func TestOutsideEnds(t *testing.T) {
	f := newFleet(t, "a", "b")
	r := f.redhawk()
	radio := waveform("radio", "b", r.sad("radio", pair[:1], `<externalports><port externalname="iq"><usesidentifier>out</usesidentifier>`+ref("src")+`</port></externalports>`))
	nodes := r.node("a", 8) + "\n" + r.node("b", 4)
	var tuner string
	r.write(nodes, radio, `data "rh_waveform" "radio" { name = rh_waveform.radio.name }`).output(`data.rh_waveform.radio.components["src"].ior`, &tuner)
	r.file("output.tf", "")

	// The emptier node could not reach the radio's.
	listener := waveform("w", "a b", r.sad("w", []string{"sink Proc"}), `connections = { iq = { from = "${rh_waveform.radio.name}/iq", to = "sink.in" } }`)
	r.write(nodes, radio, listener).apply()
	assert.Equal(t, "b", f.whereRunning()["w.sink"])
	r.awaitFlow("w", "sink")
	assert.Contains(t, r.calls(), "src connectPort out iq@w")
	assert.Contains(t, r.write(nodes, radio, strings.Replace(listener, "rh_node.b", "rh_node.a", 1)).fails("plan"), "a has no corba_address")
	assert.Contains(t, r.write(nodes, radio, strings.Replace(listener, "/iq", "/typo", 1)).fails("plan"), `waveform radio has no external port "typo"; it has [iq]`)

	sad := r.sad("dx", []string{"sink Proc"},
		linked(link("tuned", `<deviceusedbyapplication usesrefid="tuner"/>`, ref("sink")), link("log", ref("sink"), `<findby><namingservice name="logger"/></findby>`)),
		`<usesdevicedependencies><usesdevice id="tuner"><propertyref refid="kind" value="RX"/></usesdevice></usesdevicedependencies>`)
	output := r.write(nodes, radio, listener, waveform("dx", "a", sad)).fails("plan")
	assert.Regexp(t, `dx\.sad\.xml:4: \w+ "logger" is left open`, output)

	bound := waveform("dx", "a", sad, fmt.Sprintf("bindings = { tuner = %q }", tuner), `skip = ["logger"]`)
	r.write(nodes, radio, listener, bound).apply()
	r.awaitFlow("dx", "sink")
	assert.Contains(t, r.write(nodes, radio, listener, bound, strings.ReplaceAll(bound, `"dx"`, `"twin"`)).fails("plan"), `waveform dx has a connection with the id "tuned"`)
	pid := f.pids()["dx.sink"]
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the restart", func() bool { now := f.pids()["dx.sink"]; return now != 0 && now != pid })
	r.awaitFlow("dx", "sink")
	r.calls()
	r.write(nodes, radio, listener).apply()
	assert.Contains(t, r.calls(), "src disconnectPort out tuned")

	pid = f.pids()["radio.src"]
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the restart", func() bool { now := f.pids()["radio.src"]; return now != 0 && now != pid })
	r.awaitFlow("w", "sink")
}

func TestAConsumerOutlivesItsProducer(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	radio := waveform("x", "a", components(`src = { max_restarts = 0 }`),
		r.sad("x", pair[:1], `<externalports><port externalname="iq"><usesidentifier>out</usesidentifier>`+ref("src")+`</port></externalports>`))
	consumer := func(gain int) string {
		return waveform("w", "a", r.sad("w", []string{"sink Proc"}), `connections = { iq = { from = "${rh_waveform.x.name}/iq", to = "sink.in" } }`,
			fmt.Sprintf("properties = { sink = { gain = %d } }", gain))
	}
	r.write(r.node("a", 4), radio, consumer(1)).apply()
	pids := f.pids()
	require.NoError(t, syscall.Kill(pids["x.src"], syscall.SIGKILL))
	f.awaitState("sink", api.StateUnconnected)

	r.write(r.node("a", 4), radio, consumer(2)).apply()
	r.awaitFlow("w", "sink")
	f.awaitState("sink", api.StateRunning)
	assert.Equal(t, pids["w.sink"], f.pids()["w.sink"])
	r.requireEmptyPlan()
}

func TestDestroyDoesNotWaitForAPausedHost(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	r.write(r.node("a", 4), waveform("w", "a", r.sad("w", []string{"src Lib"}, `<options><option name="STOP_TIMEOUT" value="3600"/></options>`))).apply()
	require.NoError(t, syscall.Kill(f.pids()["w.ComponentHost.a"], syscall.SIGSTOP))
	f.awaitState("src", api.StatePaused)
	r.destroy()
	assert.Empty(t, f.allProcesses())
}

func TestARedhawkComponentGetsItsRegisterTimeoutAndItsAffinityIsExplained(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	sad := r.sad("w", pair[:1])
	r.write(r.node("a", 4), waveform("w", "a", sad, `components = { src = { affinity = { class = "nic", value = "absent0" } } }`))
	assert.Contains(t, r.fails("plan"), "An affinity in a SAD is enforced here, although a stock GPP ignores it. To let src run on any CPU")

	r.file("sdr/dom/components/Proc/cpp/Proc", "#!/bin/sh\nexec sleep 600\n")
	r.write(r.node("a", 4), waveform("w", "a", sad, `components = { src = { register_timeout = "200ms", affinity = { class = "cpu", value = "all" } } }`))
	assert.Contains(t, r.fails("apply", "-auto-approve"), "did not register within its register_timeout of 200ms")
	assert.Empty(t, f.allProcesses())
}
