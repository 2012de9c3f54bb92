package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/simulated"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// page starts rh-agent ui with a role's token, and returns the address that it prints.
func (f *fleet) page(role string) string {
	output := f.follow("ui", "--open=false", "--token-file", f.tokenFile(role))
	eventually(f.t, "the page's address", func() bool { return strings.HasSuffix(output(), "\n") })
	return strings.TrimSpace(output())
}

func connections(pairs ...string) string {
	var entries []string
	for i, pair := range pairs {
		from, to, _ := strings.Cut(pair, " > ")
		entries = append(entries, fmt.Sprintf("c%d = { from = %q, to = %q }", i, from, to))
	}
	return "connections = {\n" + strings.Join(entries, "\n") + "\n}"
}

// station is a fleet with something of all that the page shows. Its filer's
// latency is the first line of a file, which each sample takes off, but for the last.
func station(t *testing.T, latencies string) []string {
	const works = `echo "locked to 1090 MHz"; until [ -e go ]; do timeout 0.1 yes >/dev/null; sleep 0.2; done; cat go; exec sleep 3600`
	source := func(name string, bytesPerSecond int, attributes ...string) string {
		return flowStage(t, name, fmt.Sprint(`LISTENS = "", BYTES = `, bytesPerSecond/10), attributes...)
	}
	stage := func(name string, attributes ...string) string {
		return flowStage(t, name, `LISTENS = "IN"`, attributes...)
	}
	at := func(role string, cores float64) string {
		return fmt.Sprintf("node_labels = { role = %q }\ncpu_cores = %v", role, cores)
	}
	role := func(name string) string { return fmt.Sprintf("labels = { role = %q }", name) }
	const nodes = "depends_on = [rh_node.mast-1, rh_node.dsp-1, rh_node.fpga-1, rh_node.store-1]"
	return []string{
		node("mast-1", 4, role("antenna")), node("dsp-1", 8, role("dsp")), node("store-1", 8, role("storage"), `env = { FILER_ADMIN = "yes" }`),
		node("fpga-1", 4, role("fpga"), `resource_providers = {
			card0 = { inventories = { FPGA = { total = 1 } } }
			slot0 = { parent = "card0", inventories = { FPGA_SLOT = { total = 1 } }, accelerators = { fft = { command = ["true"], inventories = { FFT_VF = { total = 8 } } } } }
			slot1 = { parent = "card0", inventories = { FPGA_SLOT = { total = 1 } } }
		}`),
		fmt.Sprintf(`resource "rh_filer" "archive" {
			name            = "archive"
			latency_command = ["sh", "-c", %q]
			min_jobs        = 2
			max_jobs        = 24
			period          = "500ms"
		}`, fmt.Sprintf(`[ -n "$FILER_ADMIN" ] && head -n 1 %[1]s && if sed 1d %[1]s | grep -q .; then sed -i 1d %[1]s; fi`, latencies)),
		waveform("fm", "", nodes, components(
			source("tuner", 2_400_000, at("antenna", 1)), stage("demod", at("dsp", 2)), stage("record", at("storage", 0.5)),
		), connections("tuner.out > demod.in", "demod.out > record.in")),
		waveform("spectrum", "", nodes, components(
			source("digitizer", 4_000_000, at("antenna", 1.5)), stage("fft", at("fpga", 0.75), "replicas = 2", "resources = { FFT_VF = 3 }"),
			stage("detect", at("dsp", 2.5)), stage("alarm", at("dsp", 1)),
		), connections("digitizer.out > fft.in", "digitizer.out > detect.in", "detect.out > alarm.in")),
		waveform("adsb", "", nodes, components(
			idle("receive", at("antenna", 0.5)), idle("decode", at("dsp", 1), `restart = "never"`), shell("track", works, at("dsp", 0.5)),
		), connections("receive.iq > decode.iq", "decode.frames > track.in")),
		`resource "rh_license" "codec" {
			name  = "codec"
			total = 4
		}`,
		waveform("weather", "", nodes, components(
			source("vhf", 480_000, at("antenna", 0.25)), stage("demux", at("antenna", 0.25)), stage("image", at("storage", 0.5), "licenses = { (rh_license.codec.name) = 1 }"),
		), connections("vhf.out > demux.in", "demux.out > image.in")),
		waveform("beacon", "", nodes, "started = false", components(idle("keyer", at("fpga", 0.25)), idle("transmit", at("antenna", 0.25))), connections("keyer.iq > transmit.iq")),
		waveform("transcode", "", nodes, components(
			idle("index", at("storage", 0.5)), idle("encode", at("storage", 0.2), "replicas = 30", "filers = [rh_filer.archive.name]"),
		)),
	}
}

func TestThePageShowsAFleetLive(t *testing.T) {
	f := newFleet(t)
	b := newBrowser(t)
	for _, name := range []string{"dsp-1", "mast-1", "fpga-1", "store-1"} {
		f.add(name)
	}
	latencies := filepath.Join(f.strangers().dir, "latencies")
	require.NoError(t, os.WriteFile(latencies, []byte("3\n"), 0o644))
	measure := func(milliseconds string) {
		require.NoError(t, os.WriteFile(latencies+".new", []byte(strings.ReplaceAll(milliseconds, " ", "\n")+"\n"), 0o644))
		require.NoError(t, os.Rename(latencies+".new", latencies))
		eventually(t, "the last latency", func() bool { return strings.Count(readFile(t, latencies), "\n") == 1 })
	}
	b.open(f.page("operator"))
	b.await("[data-node=dsp-1]", "no rh_node")
	f.workspace().write(station(t, latencies)...).apply()

	t.Log("nodes")
	b.await("[data-node=dsp-1]", `^dsp-1 ACTIVE [\d.]+ load 7.0 of 8.0 reserved role=dsp$`)
	assert.InDelta(t, 7.0/8, b.bounds("[data-node=dsp-1] .reserved").Width/b.bounds("[data-node=dsp-1] .loadbar").Width, 0.02)
	eventually(t, "the components' load", func() bool { return b.bounds("[data-node=dsp-1] .load").Width > 0 })
	b.await(".all-clear", "Nothing needs attention")

	t.Log("a filer")
	measure("4 5.5 7 8.5 8 9.5 12 15 21 29")
	b.await(".troubles li", `^archive S4-Preemption 2\d\.\d ms is over its L3 of 18$`)
	measure("22 15 12 9 8 7.5 8.5 9 10.5 12 14 13")
	b.await("[data-filer=archive]", `S3-FeedbackLoop 1\d\.\d ms \d+ limit`)
	b.await(".chart text", `L1 5 ms \| L2 10 ms \| target 14 ms \| L3 18 ms`)
	latency, overL3 := b.bounds(".chart .latency"), b.bounds(".chart .band.bad")
	assert.Less(t, latency.Top, overL3.Bottom, "its peak is drawn above L3")
	assert.Greater(t, latency.Bottom, overL3.Bottom)
	b.await(".chart .probe title", `: 2\d\.\d ms, limit \d+, \d+ running`)

	t.Log("a crash")
	require.NoError(t, syscall.Kill(f.pids()["adsb.decode"], syscall.SIGSEGV))
	b.await(".troubles li", "^adsb/decode failed .*SIGSEGV")
	b.await("[data-waveform] header", "^adsb .* degraded")
	b.await(".events li", "decode of adsb on dsp-1 .*SIGSEGV")
	assert.Len(t, b.texts("[data-waveform=adsb] .edge.cut"), 2)

	t.Log("a stage that stops reading")
	b.await("[data-waveform=fm] .edge.flowing .rate", `^[\d.]+ [kM]B/s \| [\d.]+ [kM]B/s$`)
	require.NoError(t, os.WriteFile(filepath.Join(f.workDir("mast-1", "weather", "demux"), "hang"), nil, 0o644))
	b.await("[data-waveform=weather] .edge text", `^idle \| blocked \| [\d.]+ [kM]B$`)
	b.await(".box.stuck text", `^demux \| not reading$`)
	b.await(".troubles li", `weather/demux blocked has stopped reading vhf.out, with a backlog of [\d.]+ [kM]B`)
	b.screenshot("overview")
	b.click("[data-waveform=weather] h3 a")
	b.await("tbody tr", `c0 tcp vhf.out \S+ demux.in `+f.processes()["weather.demux"].env["RH_PORT_IN"]+` blocked 0 B/s [\d.]+ [kM]B \| c1 .* idle 0 B/s 0 B$`)
	b.await("tr[aria-current]", "^demux ")
	b.screenshot("blocked")
	b.resize(phone)
	b.screenshot("blocked-phone")
	b.resize(desktop)
	b.click(".brand")

	t.Log("a waveform")
	b.click(`[data-box="dsp-1/demod"]`)
	b.await("tr[aria-current]", fmt.Sprintf(`^demod dsp-1 running %d [\d.]+ [\d.]+ \d+ \d+ \d+ 0 0 [\dm]+s$`, f.pids()["fm.demod"]))
	b.await(".edge title", `^tuner.out → demod.in.* \| demod.out → record.in`)
	var left float64
	for _, box := range []string{"mast-1/tuner", "dsp-1/demod", "store-1/record"} {
		node, _, _ := strings.Cut(box, "/")
		bounds := b.bounds(fmt.Sprintf("[data-box=%q]", box))
		assert.True(t, b.bounds(fmt.Sprintf(`.frame:has([href="#/nodes/%s"])`, node)).holds(bounds), box)
		assert.Greater(t, bounds.Left, left, box)
		left = bounds.Right
	}

	t.Log("a stage that is only held up by a later one")
	require.NoError(t, os.WriteFile(filepath.Join(f.workDir("store-1", "fm", "record"), "hang"), nil, 0o644))
	b.await(".edge .rate", `^blocked \| blocked$`)
	assert.Equal(t, []string{"record"}, b.texts(".box.stuck .name"))
	b.screenshot("waveform")

	t.Log("a log")
	b.click(".brand")
	b.click(`[data-box="dsp-1/track"]`)
	b.await(".log", "^locked to 1090 MHz$")
	require.NoError(t, os.WriteFile(filepath.Join(f.workDir("dsp-1", "adsb", "track"), "go"), []byte("first squitter found\n"), 0o644))
	b.await(".log", "^locked to 1090 MHz first squitter found$")
	b.run(`getSelection().selectAllChildren(document.querySelector(".log pre"))`)
	b.await("section .note", "Held while you scroll back or select")

	t.Log("resources")
	b.click(`nav [href="#/resources"]`)
	b.await(".tree li li li", `^slot0 fft FFT_VF 6 of 8 spectrum/fft\[0\] \[[\d-]+\] spectrum/fft\[1\] \[[\d-]+\]$`)
	b.await("tbody tr", "^codec 1 of 4 weather/image ×1$")
	b.screenshot("resources")

	t.Log("the other views")
	b.click(`.tree [href="#/nodes/fpga-1"]`)
	b.await("tbody tr", `^beacon keyer staged – \| spectrum fft\[0\] running \d+ \| spectrum fft\[1\] running \d+$`)
	b.screenshot("node")
	b.click(`nav [href="#/filers"]`)
	b.await("main h2, main h3", `^Filers \| archive$`)
	b.screenshot("filers")
	b.click(`nav [href="#/events"]`)
	b.await("main h2", "^Events$")
	b.screenshot("events")
	b.filter("abnormal")
	b.await(".events code", "^abnormal_termination$")
}

func TestThePageKeepsTextAsTextAndOutlastsTheDomain(t *testing.T) {
	f := newFleet(t)
	b := newBrowser(t)
	f.add("a", "--down-after", "3s")
	f.add("b")
	const markup = `<img src=x><b id=bold>b</b>&amp;`
	f.workspace().write(
		node("a", 4, fmt.Sprintf(`labels = { note = %q }`, markup), fmt.Sprintf(`resource_providers = { %q = { inventories = { FPGA = { total = 1 } } } }`, markup)),
		node("b", 4), waveform("w", "a", components(shell("c", "echo '"+markup+"'; exec sleep 3600")))).apply()

	page := f.page("operator")
	for view, selector := range map[string]string{"nodes": "[data-node=a] .note", "resources": ".provider", "waveforms/w": ".log", "waveforms/" + strings.ReplaceAll(markup, "/", "%2F"): ".empty"} {
		b.open("about:blank")
		b.open(page + "#/" + view)
		b.await(selector, markup)
		assert.Empty(t, b.texts("main img, #bold"))
	}
	assert.Equal(t, "TypeError", inTab(b, chromedp.Evaluate[string](`try { document.createElement("p").innerHTML = "<b>"; "allowed" } catch (e) { e.name }`)))

	b.open(f.page("join"))
	b.await(".alert", "^The domain refuses the token")

	b.open(f.page("viewer") + "#/waveforms/w")
	b.await(".empty", "A viewer token may not read logs")
	b.await("tbody tr", `^c a running \d+ [\d.]+ [\d.]+ 1 1`)
	assert.NotContains(t, b.texts("body")[0], "bold")

	b.click(".brand")
	f.founder.stop(syscall.SIGKILL)
	b.await(".alert", "^The domain cannot be reached.* What is shown is from .*"+f.founder.address)
	b.await(".contact", "Offline")
	b.await(".stale [data-waveform=w]", "running")
	b.screenshot("offline")
	b.resize(phone)
	b.run("scrollTo(0, document.body.scrollHeight)")
	require.Positive(t, evaluate[float64](b, "scrollY"))
	assert.True(t, b.inSight().holds(b.bounds(".alert")), "the banner stays in sight on a phone")
	b.resize(desktop)
	f.agents["b"].stop(syscall.SIGKILL)
	f.founder.start()
	b.await(".contact", "Live")
	assert.Empty(t, b.texts(".alert, .stale"))
	b.await("[data-node]", "^b DOWN – load")
	b.await(".events li.bad", "b is down")
	b.click("[data-node=b]")
	b.await(".facts", "^Load unknown Reserved")

	require.NoError(t, f.founder.cmd.Process.Signal(syscall.SIGSTOP))
	thaw := func() { assert.NoError(t, f.founder.cmd.Process.Signal(syscall.SIGCONT)) }
	defer thaw()
	b.await(".alert", "^The domain cannot be reached")
	thaw()
	b.await(".contact", "Live")
}

// tangled has a loop, a connection that skips a column, replicas and a component with no connection.
func tangled(name string, nodes ...string) *api.WaveformSpec {
	spec := &api.WaveformSpec{Name: name, Nodes: nodes, Strategy: new(api.StrategySpread), SettleTime: new("1ms"), Components: map[string]api.Component{}}
	for _, component := range []string{"source", "filter", "sink", "monitor"} {
		spec.Components[component] = api.Component{Command: []string{"true"}, Needs: api.Needs{CPUCores: new(0.5)}}
	}
	spec.Components["filter"] = api.Component{Command: []string{"true"}, Needs: api.Needs{Replicas: new(int64(3))}}
	spec.Connections = map[string]api.Connection{
		"raw": {From: "source.iq", To: "filter.in"}, "clean": {From: "filter.out", To: "sink.in"},
		"bypass": {From: "source.time", To: "sink.time"}, "gain": {From: "sink.level", To: "filter.gain"},
	}
	return spec
}

// It runs alone, as its fleet would take the processor from other tests.
func TestThePageSumsUpALargeFleet(t *testing.T) {
	acceptanceAlone(t)
	f := startFleet(t)
	b := newBrowser(t)
	f.add("hub", "--down-after", "10m")
	operator := f.operator()
	join, err := token.ReadFile(f.tokenFile("join"))
	require.NoError(t, err)
	create := func(ctx context.Context, proposal api.Proposal) error {
		preview, err := operator.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: proposal.Name})
		if err == nil {
			_, err = operator.Apply(ctx, api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: 2 * time.Minute})
		}
		return err
	}
	const size = 200
	nodeName := func(i int) string { return fmt.Sprintf("node-%05d", i%size) }
	nodes, err := simulated.Start(t.Context(), simulated.Config{
		Address: f.founder.address, JoinToken: join, Nodes: size,
		Admit: func(ctx context.Context, name string) error {
			return create(ctx, api.Proposal{Kind: api.KindNode, Name: name, Spec: api.Spec{Node: &api.NodeSpec{Name: name, CPUCores: new(8.0)}}})
		},
	})
	require.NoError(t, err)
	defer nodes.Stop()
	var creates errgroup.Group
	creates.SetLimit(16)
	for i := range size {
		spec := tangled(fmt.Sprint("link-", i), nodeName(i), nodeName(i+1))
		creates.Go(func() error {
			return create(t.Context(), api.Proposal{Kind: api.KindWaveform, Name: spec.Name, Spec: api.Spec{Waveform: spec}})
		})
	}
	require.NoError(t, creates.Wait())

	b.open(f.page("viewer"))
	b.await(".tile", `^Nodes 201 .*200 ACTIVE.* \| Waveforms 200 200 running \| Components 1200 1200 running`)
	assert.Len(t, b.texts(".map a"), size+1)
	assert.Len(t, b.texts("[data-waveform]"), 6)
	b.screenshot("large")

	b.click(`.more[href="#/waveforms"]`)
	b.await("main > section > div > .more", `^Show more \(170 left\)$`)
	b.click("button.more")
	b.await("button.more", `140 left`)
	b.filter(nodeName(150))
	b.await("[data-waveform] h3", `^link-149 \| link-150$`)

	b.click("[data-waveform=link-150] h3 a")
	b.await("h1", "link-150")
	b.await(".edge title", `sink.level → filter.gain`)
	boxes := b.allBounds(".box")
	require.GreaterOrEqual(t, len(boxes), 4)
	for i, one := range boxes {
		for _, other := range boxes[:i] {
			assert.True(t, one.Right < other.Left || other.Right < one.Left || one.Bottom < other.Top || other.Bottom < one.Top, "two boxes overlap")
		}
	}
	b.screenshot("tangled")
	b.resize(phone)
	b.screenshot("tangled-phone")
}
