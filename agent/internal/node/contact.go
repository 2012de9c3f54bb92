package node

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	// overdue is how long a report waits for a sample that is due. It matters only if measuring hangs.
	overdue       = time.Second
	reportTimeout = 10 * time.Second
	// firstAnswerWait is how long a new agent holds its launches back for the domain's answer.
	firstAnswerWait = 3 * time.Second
	retryPause      = 250 * time.Millisecond
	// pausePerInstance spaces the reports of a busy node, as each lists all its instances.
	pausePerInstance = 50 * time.Microsecond
	// logBudget keeps a report within the request limit when many components fail.
	logBudget = 256 << 10
)

func (n *Node) followAssignments(ctx context.Context) {
	asked := sync.OnceFunc(func() {
		n.asked.Store(true)
		n.broadcast(ctx, supervise.Tick{})
		close(n.mayReport)
	})
	answered := sync.OnceFunc(func() {
		n.answered.Store(true)
		n.broadcast(ctx, supervise.Tick{})
	})
	defer time.AfterFunc(firstAnswerWait, asked).Stop()
	for cursor, lost := "", false; ctx.Err() == nil; asked() {
		work, err := n.line.Assignments(ctx, cursor)
		if work.Renew || api.HasCode(err, api.CodeExpired) {
			if err := n.Renew(ctx); err != nil && ctx.Err() == nil {
				n.Log.Error("cannot renew the node's certificate", "error", err)
			}
		}
		if err == nil {
			err = n.shared.Unpack(&work)
		}
		if err != nil {
			n.mu.Lock()
			n.unlisted = nil
			n.mu.Unlock()
			lost = true
			wait.For(ctx, retryPause) // keepReporting logs the loss of contact
			continue
		}
		n.Learn(work.Holders)
		if err := n.noteSlots(work.Slots); err != nil {
			n.Log.Error("cannot record what the slots hold", "error", err)
		}
		n.apply(ctx, work)
		if lost { // a new leader waits only briefly for its first reports
			n.requestReport()
		}
		cursor, lost = work.Cursor, false
		answered()
	}
}

func (n *Node) keepReporting(ctx context.Context) {
	// The domain may know of a finish that the records lack, and an early report would overwrite that.
	select {
	case <-n.mayReport:
	case <-ctx.Done():
	}
	for inContact := true; ctx.Err() == nil; {
		n.outbox.retry()
		began, report := time.Now(), n.report()
		facts := report.Facts
		if facts == n.delivered.Load() {
			report.Facts = nil
		}
		attempt, cancel := context.WithTimeout(ctx, reportTimeout)
		receipt, err := n.line.Report(attempt, report)
		cancel()
		switch {
		case err != nil && inContact && ctx.Err() == nil:
			n.Log.Warn("no contact with the domain; components run on", "error", err)
		case err == nil && !inContact:
			n.Log.Info("in contact with the domain")
		}
		inContact = err == nil
		if !inContact {
			n.delivered.Store(nil)
			wait.For(ctx, retryPause)
			continue
		}
		n.delivered.Store(facts)
		n.contact.Store(new(time.Now()))
		receipt.ReportEvery = max(1, receipt.ReportEvery)
		receipt.QuietEvery = max(receipt.ReportEvery, receipt.QuietEvery)
		n.mu.Lock()
		n.pace = receipt
		n.mu.Unlock()
		if err := n.outbox.markSent(report.Events); err != nil {
			n.Log.Error("cannot record that events were sent", "error", err)
		}
		// While a thousand components start, reports must not take all the time.
		pause := max(time.Since(began), time.Duration(len(report.Instances))*pausePerInstance)
		wait.For(ctx, min(pause, retryPause))
		for n.launching.Load() > 0 && time.Since(began)+pause < retryPause && ctx.Err() == nil {
			wait.For(ctx, pause)
		}
		select {
		case <-ctx.Done():
		case <-n.reportDue:
		case <-time.After(time.Duration(receipt.QuietEvery)*gpp.SamplePeriod + overdue):
		}
	}
}

func (n *Node) report() nodeapi.Report {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reportedLoad = n.load
	report := nodeapi.Report{Facts: n.facts, Load: n.load, Ended: slices.Collect(maps.Values(n.ended)), Samples: n.samples(), SeatCounts: n.seatCounts()}
	var uptime unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) == nil {
		report.Made = nodeapi.Moment{Boot: n.Facts.Machine, BootNumber: n.bootNumber, Uptime: time.Duration(uptime.Nano())}
	}
	// Grown by append, this list would be much of the garbage that an idle agent makes.
	report.Instances = slices.Grow(report.Instances, len(n.instances))
	budget := logBudget
	for id, in := range api.Sorted(n.instances) {
		one := in.report()
		// With this the domain can take back an instance that it has lost. Until it has answered, that may be any.
		if n.unlisted == nil || n.unlisted[id] != nil {
			one.Recovery = in.record().Recovery
		}
		budget -= len(one.Log)
		if budget < 0 {
			one.Log = ""
		}
		report.Instances = append(report.Instances, one)
	}
	report.Events = n.outbox.unsent() // Read last, so that no failure is reported ahead of its event.
	return report
}
