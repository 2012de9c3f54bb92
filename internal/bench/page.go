//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"terraform-provider-rh/internal/wait"
)

const watchTime = 10 * time.Second

// measurePage adds the first load of the overview, and its live updates. Their CPU is that of the domain, of
// rh-agent ui and of Chromium's renderers. The floor is that of one status for the load, and one a second after it.
func measurePage(ctx context.Context, d *domain, statusFloor time.Duration, table *growth) error {
	// From this copy it counts among the supervisor's processes.
	ui := d.command(ctx, d.dir+"/supervisor", "ui", "--open=false")
	output, err := ui.StdoutPipe()
	var url string
	if err = errors.Join(err, ui.Start()); err == nil {
		_, err = fmt.Fscan(output, &url)
	}
	if err != nil {
		return err
	}
	allocator, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1440, 900))...)
	defer stop()
	tab, closeTab := chromedp.NewContext(allocator)
	defer closeTab()
	err = chromedp.Do(tab)
	if err != nil {
		return err
	}
	for _, step := range []struct {
		name  string
		floor time.Duration
		work  func() error
	}{
		{"the page: first load", statusFloor, func() error {
			return chromedp.Do(tab, chromedp.Navigate(url), chromedp.WaitVisible(chromedp.CSS(".tile")))
		}},
		{fmt.Sprint("the page: open for ", watchTime), statusFloor * (watchTime / time.Second), func() error { wait.For(ctx, watchTime); return ctx.Err() }},
	} {
		before := renderersCPU()
		measured, err := expenseOf(step.work)
		if err != nil {
			return err
		}
		inBrowser := renderersCPU() - before
		progress("in the browser: %.0f ms of CPU", milliseconds(inBrowser))
		measured.cpu += inBrowser
		table.add(step.name, measured, step.floor)
	}
	return nil
}

// renderersCPU is what Chromium's processes that run pages have used.
func renderersCPU() (sum time.Duration) {
	for _, p := range listProcesses() {
		words, _ := p.CmdLine()
		if strings.Contains(strings.Join(words, " "), "--type=renderer") {
			sum += cpuTimeOf(p.PID)
		}
	}
	return sum
}
