package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testnet"
)

// linkedPair returns a REDHAWK waveform with an external port, and one that takes from it.
func (r *redhawk) linkedPair(radioOn, listenerOn string, both ...string) (radio, listener string) {
	radio = waveform("radio", radioOn, append([]string{
		r.sad("radio", pair[:1], `<externalports><port externalname="iq"><usesidentifier>out</usesidentifier>`+ref("src")+`</port></externalports>`),
	}, both...)...)
	listener = waveform("w", listenerOn, append([]string{
		r.sad("w", []string{"sink Proc"}), components("sink = { cpu_cores = 2 }"), `connections = { iq = { from = "${rh_waveform.radio.name}/iq", to = "sink.in" } }`,
	}, both...)...)
	return radio, listener
}

func TestLinkedWaveformsMoveTogether(t *testing.T) {
	f := newFleet(t).addImpatient("a", "b", "c")
	r := f.redhawk()
	write := func(radioOn, listenerOn string, ofB ...string) *workspace {
		radio, listener := r.linkedPair(radioOn, listenerOn, replace)
		return r.write(r.node("a", 1), r.node("b", 4, ofB...), r.node("c", 4), radio, listener)
	}
	requireBothOn := func(node string) {
		t.Helper()
		eventually(t, "both to be on "+node, func() bool { at := f.whereRunning(); return at["radio.src"] == node && at["w.sink"] == node })
		f.awaitState("sink", api.StateRunning)
		r.awaitFlow("w", "sink")
	}
	write("c", "c").apply()
	assert.Contains(t, write("b", "c").must("plan"), "Connection iq of waveform w stays unconnected: sink stays on c, and radio/iq is on b")

	planned, output := write("b", "b").save()
	assert.Equal(t, map[string]string{"radio.src": "b", "w.sink": "b"}, planned.placements())
	assert.Contains(t, output, "sink has to move from c to within reach of b")
	r.applySaved()
	requireBothOn("b")

	// A receiver whose own move fails is left behind until the next apply.
	radio, listener := r.linkedPair("c", "c", replace, `settle_time = "2s"`)
	radio = strings.Replace(radio, "2s", "50ms", 1)
	listener = strings.Replace(listener, "components = {", "components = {\n"+shell("bad", "exit 3"), 1)
	assert.Contains(t, r.write(r.node("a", 1), r.node("b", 4), r.node("c", 4), radio, listener).fails("apply", "-auto-approve"), "radio/iq is on another node")
	write("b", "b").apply()
	requireBothOn("b")

	// The radio alone would fit on a, and be put there.
	radio, listener = r.linkedPair("a b c", "a b c", replace, `strategy = "first_fit"`)
	r.write(r.node("a", 1), r.node("b", 4), r.node("c", 4), radio, listener).apply()
	r.write(r.node("a", 1), r.node("b", 4, "drain = true"), r.node("c", 4), radio, listener).apply()
	requireBothOn("c")

	r.write(r.node("a", 1), r.node("b", 4), r.node("c", 4), radio, listener).apply()
	f.powerOff("c")
	requireBothOn("b")
}

func TestALinkOutlivesAMoveAReplacementAndARollback(t *testing.T) {
	f := newFleet(t, "a", "b")
	r := f.redhawk()
	nodes := r.node("a", 4, `corba_address = "127.0.0.2"`) + "\n" + r.node("b", 4, `corba_address = "127.0.0.3"`)
	radio, listener := r.linkedPair("a", "a")
	r.write(nodes, radio, listener).apply()
	sink := f.pids()["w.sink"]

	moved, _ := r.linkedPair("b", "a")
	assert.Contains(t, r.write(nodes, moved, listener).apply(), "Connections of radio are broken and made again")
	assert.Equal(t, "b", f.whereRunning()["radio.src"])
	r.awaitFlow("w", "sink")

	r.must("apply", "-auto-approve", "-replace=rh_waveform.radio")
	r.awaitFlow("w", "sink")

	failing, _ := r.linkedPair("a", "a", components(shell("bad", "exit 3")), `settle_time = "2s"`)
	assert.Contains(t, r.write(nodes, failing, listener).fails("apply", "-auto-approve"), "taken back to the version before")
	r.awaitFlow("w", "sink")
	assert.Equal(t, sink, f.pids()["w.sink"])
}

// These programs pass lines. A receiver appends them to its file "received".
const (
	tcpSource = `
import os, socket, time
host, port = os.environ["RH_PORT_OUT"].split(":")
server, peers = socket.create_server((host, int(port))), []
server.settimeout(0.05)
while True:
    try:
        peers.append(server.accept()[0])
    except TimeoutError:
        pass
    for peer in list(peers):
        try:
            peer.sendall(os.environ["RH_NODE"].encode() + b"\n")
        except OSError:
            peers.remove(peer)
`
	tcpReceiver = `
import os, socket, time
while True:
    try:
        for line in socket.create_connection(tuple(os.environ["RH_PORT_IN"].split(":"))).makefile():
            with open("received", "a") as file:
                file.write(line)
    except OSError:
        time.sleep(0.05)
`
	udpSource = `
import os, socket, time
out = socket.socket(type=socket.SOCK_DGRAM)
while True:
    for name, address in os.environ.items():
        if name.startswith("RH_PORT_OUT"):
            host, port = address.split(":")
            out.sendto(os.environ["RH_NODE"].encode() + b"\n", (host, int(port)))
    time.sleep(0.05)
`
	udpReceiver = `
import os, socket
host, port = os.environ["RH_PORT_IN"].split(":")
inlet = socket.socket(type=socket.SOCK_DGRAM)
inlet.bind((host, int(port)))
while True:
    with open("received", "ab") as file:
        file.write(inlet.recv(100))
`
)

// python returns components with one, c, that runs a program.
func python(t *testing.T, program string) string {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("This machine has no python3.")
	}
	return components(fmt.Sprintf(`c = { command = ["python3", "-c", %q], stop_signal = "SIGTERM" }`, program))
}

// awaitLine waits until the component c of a waveform receives a new line from a source on a node.
func (f *fleet) awaitLine(waveform, fromNode string) {
	f.t.Helper()
	read := func() string {
		received, _ := os.ReadFile(filepath.Join(f.workDir(f.whereRunning()[waveform+".c"], waveform, "c"), "received"))
		return string(received)
	}
	before := read()
	eventually(f.t, "data at "+waveform, func() bool { now := read(); return now != before && strings.HasSuffix(now, fromNode+"\n") })
}

func TestTwoReceiversShareASource(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a", "b")
	w, nodes := f.workspace(), node("a", 4)+"\n"+node("b", 4)
	source := func(on string) string {
		return waveform("src", on, python(t, tcpSource), `external_ports = { iq = { from = "c.out" } }`)
	}
	receiver := func(name, on string) string {
		return waveform(name, on, python(t, tcpReceiver), `connections = { iq = { from = "${rh_waveform.src.name}/iq", to = "c.in" } }`)
	}
	w.write(nodes, source("a"), receiver("one", "a")).apply()
	pids := f.pids()
	w.write(nodes, source("a"), receiver("one", "a"), receiver("two", "b")).apply()
	f.awaitLine("one", "a")
	f.awaitLine("two", "a")
	assert.Subset(t, f.pids(), pids)

	_, output := w.write(nodes, source("b"), receiver("one", "a"), receiver("two", "b")).save()
	assert.Contains(t, output, "3 to change")
	assert.Contains(t, output, "connection iq of two, with src/iq: c has to restart with the new address on b")
	w.applySaved()
	f.awaitLine("one", "b")
	f.awaitLine("two", "b")

	w.must("apply", "-auto-approve", "-replace=rh_waveform.src")
	f.awaitLine("one", "b")
	w.requireEmptyPlan()
	assert.NotContains(t, w.destroy(), "lose their connections")
}

func TestUDPStreamsGetPortsThatAreFree(t *testing.T) {
	f := newFleet(t)
	stranger, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer stranger.Close()
	taken := stranger.LocalAddr().(*net.UDPAddr).Port
	f.add("a", "--port-range", fmt.Sprintf("%d-%d", taken, taken+50))
	receiver := func(name, more string) string {
		return waveform(name, "a", python(t, udpReceiver), `external_ports = { iq = { to = "c.in", protocol = "udp"`+more+` } }`)
	}
	source := waveform("src", "a", python(t, udpSource), `connections = {
		one = { from = "c.out", to = "${rh_waveform.one.name}/iq" }
		two = { from = "c.out", to = "${rh_waveform.two.name}/iq" }
	}`)
	w, fixed := f.workspace(), fmt.Sprint(", port = ", taken)
	w.write(node("a", 4), receiver("one", ""), receiver("two", ""), source).apply()
	f.awaitLine("one", "a")
	f.awaitLine("two", "a")

	output := w.write(node("a", 4), receiver("one", fixed), receiver("two", ""), source).fails("plan")
	assert.Contains(t, output, fmt.Sprintf("c needs UDP port %d; a has another program on that port", taken))
	require.NoError(t, stranger.Close())
	w.apply()
	f.awaitLine("one", "a")
	assert.Contains(t, w.write(node("a", 4), receiver("one", fixed), receiver("two", fixed), source).fails("plan"), "a has one/c on that port")

	status, err := f.operator().DetailedStatus(t.Context())
	require.NoError(t, err)
	host, _, _ := net.SplitHostPort(f.agents["a"].address)
	assert.Equal(t, api.Edge{
		Name: "one", Protocol: "udp",
		From: api.EdgeEnd{Component: "c", Port: "out", Addresses: []api.EndAddress{{Part: "c", Node: "a", Host: host}}},
		To:   api.EdgeEnd{Waveform: "one", Port: "iq", Listens: true, Addresses: []api.EndAddress{{Part: "c", Node: "a", Host: host, Port: taken}}},
	}, status.Waveforms[1].Edges[0])
}

func TestAFixedPortIsTakenOnTheNodeWhereItIsFree(t *testing.T) {
	f := newNetworkedFleet(t)
	receiver := waveform("rx", "a b", python(t, udpReceiver), `strategy = "first_fit"`, `external_ports = { iq = { to = "c.in", protocol = "udp", port = 4991 } }`)
	source := waveform("src", "a", python(t, udpSource), `connections = { iq = { from = "c.out", to = "${rh_waveform.rx.name}/iq" } }`)
	f.add("a")
	f.add("b")
	stranger := commandIn(f.agents["a"].namespace, "python3", "-uc", `import socket, time; s = socket.socket(type=socket.SOCK_DGRAM); s.bind(("", 4991)); print(); time.sleep(600)`)
	bound, err := stranger.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, stranger.Start())
	t.Cleanup(func() { _, _ = stranger.Process.Kill(), stranger.Wait() })
	_, err = bound.Read(make([]byte, 1))
	require.NoError(t, err)

	f.workspace().write(node("a", 4), node("b", 4), receiver, source).apply()
	assert.Equal(t, map[string]string{"rx.c": "b", "src.c": "a"}, f.whereRunning())
	f.awaitLine("rx", "a")
}

func TestAPortThatIsKnownOnlyAtApply(t *testing.T) {
	f := newFleet(t, "a")
	_, port, _ := net.SplitHostPort(testnet.FreeAddress(t))
	w := f.workspace().write(node("a", 4), `resource "terraform_data" "port" { input = `+port+` }`,
		waveform("src", "a", components(idle("c")), `external_ports = { iq = { from = "c.out", port = terraform_data.port.output } }`),
		waveform("rx", "a", components(idle("c")), `connections = { iq = { from = "${rh_waveform.src.name}/iq", to = "c.in" } }`),
		waveform("own", "a", components(idle("x"), idle("y")), `connections = { c = { from = "x.out", to = "y.in", protocol = "udp", port = terraform_data.port.output } }`))
	assert.Contains(t, w.apply(), ".port is not known until apply")
	assert.True(t, strings.HasSuffix(f.processes()["rx.c"].env["RH_PORT_IN"], ":"+port))
	assert.Equal(t, "127.0.0.1:"+port, f.processes()["own.x"].env["RH_PORT_OUT"])
	w.requireEmptyPlan()
}
