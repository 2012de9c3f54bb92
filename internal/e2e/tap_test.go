package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// toning is a waveform whose src sends 12345 Hz at 100 kS/s, around 100 MHz.
func (r *redhawk) toning(on string, samplesInPacket int) string {
	return waveform("w", on, r.sad("w", pair, pairLinked()), components(fmt.Sprintf(`src = { env = { SAMPLES = "1", TONE_SAMPLES = "%d" } }`, samplesInPacket)))
}

// requireTone checks each sample of a recording against the time that the metadata gives it, and that the metadata owns up to each gap.
func requireTone(t *testing.T, name string) (samples, gaps int) {
	t.Helper()
	const rate, hertz = 100_000, 12345
	var meta struct {
		Global   map[string]any
		Captures []struct {
			Start     int       `json:"core:sample_start"`
			Index     int       `json:"core:global_index"`
			Time      time.Time `json:"core:datetime"`
			Frequency float64   `json:"core:frequency"`
		}
		Annotations []any
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, name+".sigmf-meta")), &meta))
	require.Subset(t, meta.Global, map[string]any{"core:datatype": "cf32_le", "core:sample_rate": float64(rate)})
	data := []byte(readFile(t, name+".sigmf-data"))
	require.Zero(t, len(data)%8)
	recorded := make([]complex64, len(data)/8)
	_, err := binary.Decode(data, binary.LittleEndian, recorded)
	require.NoError(t, err)

	index := func(at time.Time) int { return int(at.UnixNano() / (1e9 / rate)) }
	for i, c := range meta.Captures {
		require.Equal(t, 1e8, c.Frequency)
		require.Equal(t, index(c.Time)-index(meta.Captures[0].Time), c.Index)
		end := len(recorded)
		if i+1 < len(meta.Captures) {
			end = meta.Captures[i+1].Start
		}
		for n, sample := range recorded[c.Start:end] {
			want := cmplx.Rect(1, 2*math.Pi*float64((index(c.Time)+n)*hertz%rate)/rate)
			if cmplx.Abs(complex128(sample)-want) > 1e-6 {
				t.Fatalf("sample %d is %v, and not %v", c.Start+n, sample, want)
			}
		}
	}
	require.GreaterOrEqual(t, len(meta.Annotations), len(meta.Captures)-1)
	return len(recorded), len(meta.Captures) - 1
}

func TestATapRecordsAToneAndLetsGoOfThePort(t *testing.T) {
	f := newFleet(t, "a")
	config := filepath.Join(f.dir, "omniORB.cfg")
	require.NoError(t, os.WriteFile(config, []byte("giopMaxMsgSize = 10485760\n"), 0o644))
	b := f.prepare("b")
	b.environ = []string{"OMNIORB_CONFIG=" + config}
	b.start()
	r := f.redhawk()
	// A packet has 2.4 MB, which is over omniORB's default limit.
	r.write(r.node("b", 4), r.toning("b", 300_000)).apply()
	dir := t.TempDir()
	tap := func(name string, more ...string) []string {
		return append([]string{"tap", "w", "src.samples", "--token-file", f.tokenFile("planner"), "--output", filepath.Join(dir, name)}, more...)
	}

	require.Contains(t, f.must(tap("tone", "--samples", "700000")...), "wrote 700000 samples")
	samples, gaps := requireTone(t, dir+"/tone")
	require.Equal(t, []int{700_000, 0}, []int{samples, gaps})
	r.awaitCall("src disconnectPort samples")
	for want, args := range map[string][]string{
		"replace it with --force": tap("tone.sigmf-meta"),
		"needs the planner token": tap("other", "--token-file", f.tokenFile("viewer")),
		"is no FRONTEND device":   tap("other", "--allocation", "rx"),
		"no samples pass through": {"tap", "w", "src.out"},
		"only an output":          {"tap", "w", "sink.in"},
		`of src are ["samples"]`:  {"tap", "w", "src.typo"},
		"no such file":            tap("missing/tone"),
	} {
		output, err := f.run(args...)
		require.Error(t, err)
		require.Contains(t, output, want)
	}

	stalled := inBackground(t, f.command(tap("stalled")...))
	stalled.await("recording stream", 1)
	require.NoError(t, stalled.cmd.Process.Signal(syscall.SIGSTOP))
	r.awaitCall("src disconnectPort samples")
	require.NoError(t, stalled.cmd.Process.Signal(syscall.SIGCONT))
	stalled.await("the port was disconnected for", 1)
	require.NoError(t, stalled.cmd.Process.Signal(os.Interrupt))
	require.NoError(t, stalled.cmd.Wait())
	stalled.await("and dropped about", 1)
	_, gaps = requireTone(t, dir+"/stalled")
	require.Positive(t, gaps)
	r.awaitCall("src disconnectPort samples")

	killed := inBackground(t, f.command(tap("killed")...))
	killed.await("recording stream", 1)
	r.calls()
	killed.kill()
	r.awaitCall("src disconnectPort samples")

	outlived := inBackground(t, f.command(tap("outlived")...))
	outlived.await("recording stream", 1)
	f.must("restart", "w", "src")
	outlived.await("the component has ended", 1)
	requireTone(t, dir+"/outlived")
}

func TestATapListensToATunerAndLeavesNoAllocation(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	sad := r.receiverSAD()
	deploy := func(frequency string) {
		r.write(r.node("a", 4), device("usrp", "a", r.deviceSPD("Tuner", "device", tunerPRF, "Device"), `env = { SAMPLES = "1", TONE_SAMPLES = "100" }`),
			waveform("one", "a", sad, "depends_on = [rh_device.usrp]"),
			waveform("two", "a", sad, "depends_on = [rh_device.usrp]", "uses_devices = { tuner = { center_frequency = "+frequency+" } }")).apply()
	}
	deploy("433e6")
	tap := []string{"tap", "usrp", "device.samples", "--force", "--output", filepath.Join(t.TempDir(), "tuner"), "--allocation", "rx@two"}
	eventually(t, "the choices", func() bool {
		output, _ := f.run(tap[:len(tap)-2]...)
		return strings.Contains(output, "rx@two at 433 MHz")
	})

	f.must(append(tap, "--samples", "10")...)
	r.awaitCall("usrp deallocated rh-tap-")

	inBackground(t, f.command(tap...)).await("recording stream", 1)
	r.calls()
	f.agents["a"].crashAndRestart()
	r.awaitCall("usrp deallocated rh-tap-")

	retuned := inBackground(t, f.command(tap...))
	retuned.await("recording stream", 1)
	eventually(t, "an empty plan", func() bool { _, err := r.try("plan", "-detailed-exitcode"); return err == nil })
	deploy("868e6")
	retuned.await("the allocation rx@two has been released", 1)
}

func TestThePageShowsTheSpectrumOfATone(t *testing.T) {
	b := newBrowser(t)
	f := newFleet(t, "a")
	r := f.redhawk()
	r.write(r.node("a", 4), r.toning("a", 5000)).apply()
	page := f.page("planner")
	b.open(page + "#/waveforms/w/src")
	b.await(".signal .outputs button", "^samples$")
	require.NotContains(t, r.calls(), "src connectPort samples")

	b.click(".signal .outputs button")
	// The nearest of 1024 bins is at 12305 Hz.
	b.await(".signal .readings", `^Peak 100\.0123\d? MHz, -\d(\.\d)? dB Stream tone Rate 100 kS/s, complex Centre 100 MHz`)
	// The brightest column of the waterfall, which is the lower half of the canvas, as a share of the dark area's width.
	const brightest = `(() => {
		const canvas = document.querySelector(".signal canvas");
		const row = canvas.getContext("2d").getImageData(0, 228, canvas.width, 1).data;
		const greens = [...Array(canvas.width).keys()].filter((x) => x > 56 && row[4 * x + 3] === 255).map((x) => row[4 * x + 1]);
		return greens.indexOf(Math.max(...greens)) / greens.length;
	})()`
	eventually(t, "the tone in the waterfall", func() bool { return math.Abs(inTab(b, chromedp.Evaluate[float64](brightest))-(0.5+0.12345)) < 0.005 })
	b.screenshot("spectrum")

	r.calls()
	b.open("about:blank")
	r.awaitCall("src disconnectPort samples")
}
