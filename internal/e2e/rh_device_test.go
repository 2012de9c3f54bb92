package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testcomponent"
)

// deviceSPD installs the stand-in as a device or a service under dev, and returns the attribute that names it.
func (r *redhawk) deviceSPD(name, componentType, prf string, interfaces ...string) string {
	var supported string
	for _, id := range interfaces {
		supported += fmt.Sprintf(`<supportsinterface repid="IDL:CF/%s:1.0"/>`, id) //nolint:misspell // The SCD's word.
	}
	base := "sdr/dev/devices/" + name + "/" + name
	r.file(base+".prf.xml", prf)
	r.file(base+".scd.xml", fmt.Sprintf(`<softwarecomponent><componenttype>%s</componenttype><componentfeatures>%s
<ports><uses usesname="out"/><provides providesname="in"/></ports></componentfeatures></softwarecomponent>`, componentType, supported))
	r.file(base+".spd.xml", fmt.Sprintf(`<softpkg id="%[1]s" name="%[1]s"><propertyfile><localfile name="%[1]s.prf.xml"/></propertyfile>
<descriptor><localfile name="%[1]s.scd.xml"/></descriptor>%[2]s</softpkg>`, name, implementation("cpp", "Executable", name, "")))
	r.file(base, readFile(r.t, testcomponent.Build(r.t)))
	return fmt.Sprintf(`spd_file = "/devices/%s/%[1]s.spd.xml"`, name)
}

func device(name, on string, attributes ...string) string {
	return fmt.Sprintf("resource \"rh_device\" %q {\nname = %[1]q\nnode = rh_node.%s.name\nsettle_time = \"10ms\"\n%s\n}\n", name, on, strings.Join(attributes, "\n"))
}

// dcd writes a node with a GPP, the composite device "box" with its part "card", and the service "clock", to which box is connected.
func (r *redhawk) dcd() string {
	r.deviceSPD("Box", "device", standInPRF, "Device", "AggregateDevice")
	r.deviceSPD("Clock", "service", standInPRF, "PropertySet")
	var files string
	for _, name := range []string{"GPP", "Box", "Clock"} {
		files += fmt.Sprintf(`<componentfile id=%q><localfile name="/devices/%[1]s/%[1]s.spd.xml"/></componentfile>`, name)
	}
	placed := func(file, label, order, inside, beside string) string {
		return fmt.Sprintf(`<componentplacement><componentfileref refid=%q/>%s<componentinstantiation id="n:%s" %s><usagename>%[3]s</usagename>%[5]s</componentinstantiation></componentplacement>`,
			file, beside, label, order, inside)
	}
	r.file("sdr/dev/nodes/n/DeviceManager.dcd.xml", `<deviceconfiguration id="n" name="n"><componentfiles>`+files+`</componentfiles><partitioning>`+
		placed("GPP", "gpp", "", "", "")+placed("Box", "card", `startorder="1"`, "", `<compositepartofdevice refid="n:box"/>`)+
		placed("Box", "box", `startorder="2"`, `<componentproperties><simpleref refid="gain" value="3"/></componentproperties>`, "")+placed("Clock", "clock", "", "", "")+
		`</partitioning>`+linked(link("tick", ref("n:box"), `<findby><domainfinder type="servicename" name="clock"/></findby>`))+`</deviceconfiguration>`)
	return `dcd_file = "/nodes/n/DeviceManager.dcd.xml"`
}

func (r *redhawk) killAndAwaitRestart(name string, followers ...string) {
	pids := r.fleet.pids()
	require.NoError(r.t, syscall.Kill(pids[name], syscall.SIGKILL))
	for _, restarted := range append(followers, name) {
		eventually(r.t, "the restart of "+restarted, func() bool { now := r.fleet.pids()[restarted]; return now != 0 && now != pids[restarted] })
	}
}

func TestADeviceFeedsAWaveform(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	r := f.redhawk()
	spd, sad := r.deviceSPD("Radio", "device", standInPRF, "Device"), r.sad("w", []string{"sink Proc"})
	user := waveform("w", "a", sad, `connections = { iq = { from = "${rh_device.usrp.name}/out", to = "sink.in" } }`)
	config := func(more ...string) *workspace {
		return r.write(r.node("a", 4), device("usrp", "a", append(more, spd, "properties = { frequency = 200 }")...), user)
	}
	config().apply()
	assertInOrder(t, r.calls(), "usrp initializeProperties DCE:f,serial,band", "usrp initialize", "usrp configure gain", "usrp registered", "usrp start")
	r.awaitFlow("w", "sink")

	pids := f.pids()
	refusal, _ := f.run("get", "usrp", "colour")
	assert.Contains(t, refusal, "device usrp has no property")
	f.must("set", "usrp", "frequency=5")
	f.agents["a"].crashAndRestart()
	assert.Contains(t, r.apply(), "frequency = 5 -> 200")
	assert.Equal(t, "200", r.get("usrp", "frequency"))
	assert.Equal(t, pids, f.pids())

	output := config(`env = { A = "b" }`).apply()
	assert.Contains(t, output, "A restart of device usrp disturbs its users")
	assert.Contains(t, output, "used by: waveform w")
	assertInOrder(t, r.calls(), "usrp stop", "usrp releaseObject", "usrp unregistered")
	r.killAndAwaitRestart("usrp.device")
	r.awaitFlow("w", "sink")

	r.must("apply", "-auto-approve", "-replace=rh_device.usrp")
	r.awaitFlow("w", "sink")
	other := r.checkout()
	require.NoError(t, os.Remove(filepath.Join(other.dir, "terraform.tfstate")))
	assert.Contains(t, other.fails("import", "rh_waveform.w", "usrp"), "Import it as an rh_device")
	other.must("import", "rh_device.usrp", "usrp")
	other.must("import", "rh_node.a", "a")
	other.must("plan", "-detailed-exitcode", "-target=rh_device.usrp")

	r.write(r.node("a", 4), strings.Replace(user, "${rh_device.usrp.name}", "usrp", 1))
	assert.Contains(t, r.fails("apply", "-auto-approve", "-target=rh_device.usrp"), "Device usrp is still used by: waveform w")
	// Terraform destroys the device before it updates the waveform that was connected to it.
	r.write(r.node("a", 4), waveform("w", "a", sad)).apply()
	assert.Equal(t, map[string]int{"w.sink": pids["w.sink"]}, f.pids())
}

func TestADCDIsBroughtUp(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	dcd := r.dcd()
	r.write(r.node("a", 4, `deployer_requires = { color = "red" }`), device("n", "a", dcd, "properties = { card = { frequency = 7 } }"),
		device("extra", "a", `spd_file = "/devices/Box/Box.spd.xml"`, `parent = "${rh_device.n.name}/box"`, `connections = { c = { from = "out", to = "${rh_device.n.name}/card.in" } }`)).apply()
	assertInOrder(t, r.calls(), "box initialize", "box addDevice n:card", "card initialize", "box connectPort out tick", "card start", "box start", "box addDevice extra")
	assert.Equal(t, []string{"3", "7"}, []string{r.get("n", "box.gain"), r.get("n", "card.frequency")})
	r.awaitFlow("n", "card")
	f.must("set", "n", "card.frequency=9")
	assert.Contains(t, r.apply(), "frequency = 9 -> 7")

	f.agents["a"].crashAndRestart()
	r.killAndAwaitRestart("n.box", "n.card", "extra.device")
	r.awaitFlow("n", "clock")
	r.awaitFlow("n", "card")
	r.calls()
	r.destroy()
	calls := r.calls()
	assertInOrder(t, calls, "extra releaseObject", "box stop", "card stop")
	assert.NotContains(t, calls, "clock releaseObject")
	assert.Empty(t, f.allProcesses())
}

// strangerOfDomain starts the stand-in as the user that components run as, and returns its pid and its first line.
func (r *redhawk) strangerOfDomain(program string, arguments ...string) (int, string) {
	command := exec.Command(program, arguments...)
	command.Dir, command.Env = filepath.Dir(program), []string{"JOURNAL=" + r.journal}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: runAs()}
	output, err := command.StdoutPipe()
	require.NoError(r.t, err)
	require.NoError(r.t, command.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(r.t, err)
	go func() { _ = command.Wait() }()
	r.t.Cleanup(func() { _ = command.Process.Kill() })
	return command.Process.Pid, strings.TrimSpace(line)
}

func TestTheDevicesOfALiveManagerAreTakenOver(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	dcd, label, program := r.dcd(), filepath.Base(f.dir), filepath.Join(f.strangers().dir, "program")
	require.NoError(t, os.WriteFile(program, []byte(readFile(t, testcomponent.Build(t))), 0o755))
	managerPID, manager := r.strangerOfDomain(program, "DCD_FILE", "/nodes/n/DeviceManager.dcd.xml")
	box, _ := r.strangerOfDomain(program, "PROFILE_NAME", "/devices/Box/Box.spd.xml", "DEVICE_ID", "n:box", "DEVICE_LABEL", "box", "DOM_PATH", "D/"+label, "DEVICE_MGR_IOR", manager)
	clock, _ := r.strangerOfDomain(program, "SERVICE_NAME", "clock", "DOM_PATH", "D/"+label, "DEVICE_MGR_IOR", manager)
	assert.Contains(t, f.must("discover"), "to = rh_device.")

	r.write(r.node("a", 4)).apply()
	generated := r.write(r.node("a", 4), importing("rh_device.n", "redhawk/%s", label)).generate()
	for _, want := range []string{dcd, `skip = ["card"]`, `node = "a"`} {
		assert.Contains(t, generated, want)
	}
	r.apply()
	require.NoError(t, syscall.Kill(managerPID, syscall.SIGKILL))
	r.requireEmptyPlan()
	assert.Equal(t, []int{box, clock}, []int{f.component("box").PID, f.component("clock").PID})

	require.NoError(t, syscall.Kill(box, syscall.SIGKILL))
	f.awaitStartedAgain("box", box)
	assert.Equal(t, "3", r.get(label, "box.gain"))
	r.destroy()
}
