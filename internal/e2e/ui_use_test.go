package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testetcd"
)

// These names differ only in the middle, and are made of wide letters.
const (
	wideNorth = "WWWMMM_wideband_channelizer_north_polyphase_WWWMMMWWWMMM"
	wideSouth = "WWWMMM_wideband_channelizer_south_polyphase_WWWMMMWWWMMM"
)

// office is a fleet in which work holds, shares and waits for things. Its filer's latency is the content of a file.
func office(latency string) []string {
	return []string{
		node("a", 8, `resource_providers = {
			card0 = { traits = ["CUSTOM_XILINX"] }
			slot0 = { parent = "card0", inventories = { CUSTOM_CHANNELIZER_FUNCTION = { total = 8 } } }
		}`),
		`resource "rh_node" "standby" {
			name       = "standby"
			thresholds = { ignore = true }
		}
		resource "rh_license" "codec" {
			name  = "codec"
			total = 1
		}
		resource "rh_hostcollocation_reservation" "front" {
			name      = "front"
			cpu_cores = 0.25
			nodes     = [rh_node.a.name]
		}`,
		fmt.Sprintf(`resource "rh_filer" "scratch" {
			name            = "scratch"
			latency_command = ["cat", %q]
			min_jobs        = 1
			period          = "500ms"
			preempt         = true
		}`, latency),
		waveform("batch", "a", components(
			idle("live", "filers = [rh_filer.scratch.name]", "throttle = false"), idle("victim", "filers = [rh_filer.scratch.name]"))),
		waveform("chain", "a", components(shell("early", "echo well; exec sleep 3600"), shell("late", "echo unwell; exec sleep 3600"))),
		waveform("names", "a", components(idle(wideNorth), idle(wideSouth)), connections(wideNorth+".out > "+wideSouth+".in")),
		waveform("radar", "a", "collocations = { rf = { reservation = rh_hostcollocation_reservation.front.name } }",
			components(idle("pulse", `collocation = "rf"`, "cpu_cores = 0.125", "resources = { CUSTOM_CHANNELIZER_FUNCTION = 2 }"))),
		waveform("render", "a", components(idle("frame", "replicas = 30", "cpu_cores = 0.01", "licenses = { (rh_license.codec.name) = 1 }"))),
		waveform("zulu", "a", components(idle("once", `restart = "never"`))),
	}
}

// pageInUse is a page on the office, whose domain two agents can lead.
type pageInUse struct {
	*fleet
	url, latency string
}

func (p pageInUse) measure(t *testing.T, output string) {
	require.NoError(t, os.WriteFile(p.latency, []byte(output), 0o644))
}

// The parts share one fleet and one browser, and each may leave the fleet changed for the next.
func TestThePageInUse(t *testing.T) {
	f := newFleet(t)
	etcd := testetcd.Start(t, testetcd.Options{})
	b := newBrowser(t)
	f.holder("a", etcd).start()
	f.holder("standby", etcd).start()
	p := pageInUse{fleet: f, latency: filepath.Join(f.strangers().dir, "latency")}
	p.measure(t, "1")
	f.workspace().write(office(p.latency)...).apply()
	p.url = f.page("operator") + "#/"

	p.checkHolders(b)
	p.checkFigures(b)
	p.checkKeyboardAndHistory(b)
	p.checkLogs(b)
	p.checkPhone(b)

	b.check("a failover of the domain", desktop, p.url, func(t *testing.T, b *browser) {
		b.filter("names/")
		b.await("[data-waveform] h3", "^names$")
		pid := f.pids()["names."+wideNorth]
		require.Same(t, f.founder, f.leader())
		f.founder.stop(syscall.SIGKILL)
		// Only the new leader can tell that the old one is silent.
		b.await("main:not(.stale) [data-node=a]", "^a (UNKNOWN|DOWN) – load")
		b.await(".contact", "Live")
		assert.Equal(t, []string{"names"}, b.texts("[data-waveform] h3"), "the filter is kept")

		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		f.founder.start()
		b.await(".troubles li", wideNorth+" restarted")
		b.click(`nav [href="#/events"]`)
		b.await(".events li", wideNorth+" of names on a was lost.* waveform names was deployed")
	})
}

func (p pageInUse) checkHolders(b *browser) {
	b.check("holders of licences and users of reservations", desktop, p.url+"resources", func(t *testing.T, b *browser) {
		b.await("tbody tr", `^codec 1 of 1 render/frame\[0\] ×1 render/frame\[1\] .* and 17 more \| front a 0.125 of 0.25 radar/pulse 0.125$`)
		b.screenshot("holders")
		status := p.must("status")
		assert.Regexp(t, `codec +1 of 1 +render/frame\[0\] \(1\) +render/frame\[1\], `, status)
		assert.Regexp(t, `front +a +0.25 +radar/pulse \(0.125\)`, status)
		assert.Regexp(t, `Filer:scratch .* batch/(live|victim), batch/(live|victim)`, status)
	})
	b.check("filtering by a holder or by what it holds", desktop, p.url+"resources", func(_ *testing.T, b *browser) {
		b.filter("radar/pulse")
		b.await("tbody td:first-child, .tree h3", `^front \| a$`)
		b.filter("frame[29]")
		b.await("tbody tr", `^codec 1 of 1 render/frame\[0\] ×1 render/frame\[29\] `)
		b.click(`nav [href="#/filers"]`)
		b.filter("batch/victim")
		b.await("main h3, tbody td:first-child", `^scratch \| batch/victim$`)
		b.click(`nav [href="#/waveforms"]`)
		for word, found := range map[string]string{"scratch": "batch", "codec": "render", "front": "radar", "slot0": "radar"} {
			b.filter(word)
			b.await("[data-waveform] h3", "^"+found+"$")
		}
	})
	b.check("a filer's jobs, its target, and why one is suspended", desktop, p.url+"filers", func(t *testing.T, b *browser) {
		b.await("tbody tr", "batch/victim a running")
		p.measure(t, "100")
		const reason = "was suspended to relieve filer scratch, and waits for a slot on it"
		b.await("tbody tr", "^batch/victim a suspended "+reason+` \| batch/live a running$`)
		assert.Contains(t, p.must("status", "batch"), reason)
		b.await(".chart .target", "^target 14 ms$")
		assert.True(t, b.bounds(".chart .band.warn").holds(b.bounds(".chart .target path")), "the target lies between L2 and L3")
		b.screenshot("suspended")
	})
	b.check("a reason to wait is no failure", desktop, p.url+"nodes/a", func(t *testing.T, b *browser) {
		b.await("tbody tr", `render frame\[1\] queued – waits for licence codec, held by render/frame\[0\]`)
		assert.NotContains(t, strings.ToLower(b.texts("main")[0]), "last failure")
	})
}

func (p pageInUse) checkFigures(b *browser) {
	b.check("a filer that can no longer be measured", desktop, p.url, func(t *testing.T, b *browser) {
		p.measure(t, "1")
		b.await("[data-filer=scratch] .badge.good", "^S[12]")
		p.measure(t, "no number")
		b.await("[data-filer=scratch]", "^scratch unmeasured .* cannot measure it: .* – ms ")
		b.await(".troubles li", "^scratch unmeasured")
		assert.Regexp(t, `Filer:scratch +- +- .*cannot measure it`, p.must("status"))
		p.measure(t, "1")
		b.await(".all-clear", "Nothing needs attention")
	})
	b.check("cores are not rounded", desktop, p.url+"resources", func(_ *testing.T, b *browser) {
		b.await("tbody tr", `front a .*0\.25\b`)
	})
	b.check("other load is not reserved", desktop, p.url+"nodes/standby", func(t *testing.T, b *browser) {
		load := exec.Command("yes")
		require.NoError(t, load.Start())
		defer func() { _, _ = load.Process.Kill(), load.Wait() }()
		b.await(".facts", `Taken by other load (0\.[1-9]|[1-9][\d.]+) Reserved 0.0 cores`)
	})
	b.check("a component that has just crashed", desktop, p.url, func(t *testing.T, b *browser) {
		require.NoError(t, syscall.Kill(p.pids()["chain.late"], syscall.SIGSEGV))
		b.await(".troubles li", `^chain/late restarted was ended by SIGSEGV .*, and has been up again for \w+$`)
		b.await(`[data-box="a/late"].warn .caption`, "^restarted$")
		b.await("[data-waveform] h3", `^chain \| batch`)
	})
}

func (p pageInUse) checkKeyboardAndHistory(b *browser) {
	b.check("focus stays with a waveform that moves", desktop, p.url+"waveforms", func(t *testing.T, b *browser) {
		inTab(b, chromedp.Focus(chromedp.CSS("[data-waveform=radar] h3 a")))
		require.NoError(t, syscall.Kill(p.pids()["zulu.once"], syscall.SIGSEGV))
		b.await("[data-waveform] h3", "^zulu ")
		inTab(b, chromedp.KeyEvent(kb.Enter))
		b.await("h1", "^radar$")
	})
	b.check("focus never goes behind the header", desktop, p.url+"nodes/a", func(t *testing.T, b *browser) {
		b.run(`[...document.querySelectorAll("tbody a")].at(-1).focus()`)
		start := evaluate[float64](b, "scrollY")
		for range 50 {
			inTab(b, chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(chromedp.ModifierShift)))
			require.GreaterOrEqual(t, b.bounds(":focus").Top, b.bounds(".top").Bottom)
		}
		assert.Less(t, evaluate[float64](b, "scrollY"), start)
	})
	b.check("Back restores the filter and the scroll position", desktop, p.url+"nodes/a", func(t *testing.T, b *browser) {
		b.filter("render")
		b.await("tbody tr:first-child", `^render frame\[0\]`)
		b.run("scrollTo(0, 400)")
		b.run(`document.querySelector('nav [href="#/filers"]').click()`)
		b.await("main h3", "^scratch$")
		assert.Empty(t, evaluate[string](b, `document.querySelector(".top input").value`))
		b.run("history.back()")
		b.await("tbody tr:first-child", `^render frame\[0\]`)
		assert.Equal(t, "render", evaluate[string](b, `document.querySelector(".top input").value`))
		eventually(t, "the scroll position", func() bool { return evaluate[float64](b, "scrollY") == 400 })
	})
}

func (p pageInUse) checkLogs(b *browser) {
	b.check("a waveform opens on the component that is unwell", desktop, p.url+"waveforms/chain", func(_ *testing.T, b *browser) {
		b.await(".log", "^unwell")
		b.await("tr[aria-current]", "^late a restarted .* last failure: was ended by SIGSEGV")
	})
	b.check("a link to a replica shows its row", desktop, p.url+"waveforms/render/frame%5B29%5D", func(t *testing.T, b *browser) {
		b.await("tr[aria-current]", `^frame\[29\] a queued`)
		assert.True(t, b.inSight().holds(b.bounds("tr[aria-current]")))
	})
	b.check("a queued job has no log yet", desktop, p.url+"waveforms/render/frame%5B1%5D", func(_ *testing.T, b *browser) {
		b.await(".empty", `^frame\[1\] has not been launched, so it has no log yet. It waits for licence codec`)
		b.screenshot("queued")
	})
}

func (p pageInUse) checkPhone(b *browser) {
	for _, width := range []int64{desktop, phone} {
		b.check(fmt.Sprint("long names fit their boxes in full at ", width), width, p.url+"waveforms/names", func(t *testing.T, b *browser) {
			assert.Equal(t, []string{wideNorth, wideSouth}, b.texts(".box .name"))
			for _, name := range []string{wideNorth, wideSouth} {
				box := fmt.Sprintf(`[data-box="a/%s"] `, name)
				assert.True(t, b.bounds(box+"rect").holds(b.bounds(box+".name")), name)
			}
			b.screenshot(fmt.Sprint("names-", width))
		})
	}
	b.check("a phone shows all tabs", phone, p.url, func(t *testing.T, b *browser) {
		for _, tab := range b.allBounds("nav a") {
			assert.True(t, b.bounds(".top").holds(tab))
		}
	})
	b.check("a phone shows first what needs attention", phone, p.url, func(t *testing.T, b *browser) {
		assert.True(t, b.inSight().holds(b.bounds(".troubles")))
	})
	b.check("a phone shows a chart's labels at full size", phone, p.url+"filers", func(t *testing.T, b *browser) {
		b.await(".chart text", "L3")
		for _, label := range b.allBounds(".chart text") {
			assert.GreaterOrEqual(t, label.Height, 11.0)
			assert.LessOrEqual(t, label.Right, float64(phone))
		}
	})
	b.check("a phone shows a device's names on one line", phone, p.url+"resources", func(t *testing.T, b *browser) {
		for _, name := range b.allBounds(".tree :is(b, code, .chip)") {
			assert.Less(t, name.Height, 25.0)
			assert.LessOrEqual(t, name.Right, float64(phone))
		}
	})
	for _, view := range []string{"", "nodes/a", "waveforms/chain", "resources", "filers/scratch", "events"} {
		b.check("a phone need not scroll sideways on #/"+view, phone, p.url+view, func(t *testing.T, b *browser) {
			assert.Zero(t, evaluate[int](b, `[...document.querySelectorAll("html, .card, .graph")].filter(e => e.scrollWidth > e.clientWidth).length`))
			b.screenshot("phone-" + strings.ReplaceAll(view, "/", "-"))
		})
	}
}
