package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browser is a tab of headless Chromium. An exception in it, or a breach of the
// page's content policy, fails the test.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs chromium on PATH")
	}
	require.NoError(t, err)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1440, 900), chromedp.Flag("hide-scrollbars", true),
		// Beside the default's disable-background-networking, these keep it on loopback.
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	tab, closeTab := chromedp.NewContext(allocator)
	var watcher sync.WaitGroup
	t.Cleanup(func() {
		assert.NoError(t, chromedp.Cancel(tab))
		closeTab()
		stop()
		watcher.Wait()
	})
	require.NoError(t, chromedp.Do(tab))
	messages := chromedp.Console(tab)
	watcher.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// What a test itself evaluates has no URL.
			assert.False(t, message.IsException() || message.Source == "security" && message.URL != "", "in the browser: %s at %s:%d", message, message.URL, message.Line+1)
		}
	})
	return &browser{t, tab}
}

func inTab[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, time.Minute)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

func (b *browser) open(url string) { b.t.Helper(); inTab(b, chromedp.Navigate(url)) }

func (b *browser) click(selector string) {
	b.t.Helper()
	inTab(b, chromedp.Click(chromedp.CSS(selector)))
}

// texts returns the text of each element that a selector finds, with single spaces.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	texts := inTab(b, chromedp.Evaluate[[]string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText ?? e.textContent)`, selector)))
	for i, text := range texts {
		texts[i] = strings.Join(strings.Fields(text), " ")
	}
	return texts
}

// await waits for what a selector finds, joined with " | ", to match a pattern.
func (b *browser) await(selector, pattern string) {
	b.t.Helper()
	var text string
	matched := false
	defer func() {
		if !matched {
			b.t.Logf("%s reads %q", selector, text)
		}
	}()
	eventually(b.t, selector+" to match "+pattern, func() bool {
		text = strings.Join(b.texts(selector), " | ")
		matched = regexp.MustCompile(pattern).MatchString(text)
		return matched
	})
}

// check runs a part of a test in the same tab, on a freshly loaded view of the given width.
func (b *browser) check(name string, width int64, url string, part func(t *testing.T, b *browser)) {
	b.t.Run(name, func(t *testing.T) {
		b := &browser{t, b.tab}
		b.open("about:blank")
		b.resize(width)
		b.open(url)
		b.await(".contact", "Live")
		part(t, b)
	})
}

// The widths at which the page is tested.
const (
	desktop = 1440
	phone   = 390
)

func (b *browser) resize(width int64) { b.t.Helper(); inTab(b, chromedp.EmulateViewport(width, 800)) }

func (b *browser) run(script string) { b.t.Helper(); evaluate[bool](b, script+"; true") }

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	return inTab(b, chromedp.Evaluate[T](script))
}

// filter replaces the text of the page's filter by typing.
func (b *browser) filter(text string) {
	b.t.Helper()
	b.run(`document.querySelector(".top input").select()`)
	inTab(b, chromedp.SendKeys(chromedp.CSS(".top input"), text))
}

type rectangle struct{ Left, Right, Top, Bottom, Width, Height float64 }

func (r rectangle) holds(inner rectangle) bool {
	return r.Left <= inner.Left && inner.Right <= r.Right && r.Top <= inner.Top && inner.Bottom <= r.Bottom
}

func (b *browser) bounds(selector string) rectangle {
	b.t.Helper()
	return inTab(b, chromedp.Evaluate[rectangle](fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().toJSON()`, selector)))
}

func (b *browser) allBounds(selector string) []rectangle {
	b.t.Helper()
	all := evaluate[[]rectangle](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.getBoundingClientRect().toJSON())`, selector))
	require.NotEmpty(b.t, all, selector)
	return all
}

// inSight is the part of the window that the header does not cover.
func (b *browser) inSight() rectangle {
	b.t.Helper()
	return rectangle{Top: max(0, b.bounds(".top").Bottom), Bottom: evaluate[float64](b, "innerHeight") + 1, Right: evaluate[float64](b, "innerWidth")}
}

// screenshot writes a light and a dark PNG into $RH_SCREENSHOTS, if that is set.
func (b *browser) screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv("RH_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), inTab(b, chromedp.FullScreenshot(100)), 0o644))
	}
}
