package node

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/health"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// instance connects one supervise.Machine to the world. It has no goroutine of its own:
// whoever has an event steps the machine, and all that may block runs in a goroutine that
// steps it again with the result. So a component that hangs holds up nothing but that call.
type instance struct {
	node    *Node
	driver  driver.Driver
	checker *health.Checker
	output  logfile.Log
	// flooding is set while a goroutine follows the log.
	flooding atomic.Bool
	// These three belong to the goroutine that measures.
	meter      componentMeter
	trimFailed bool
	overMemory overMemory

	// mu may be taken with the node's lock held, and never the other way round.
	mu      sync.Mutex
	machine *supervise.Machine
	// run is nil unless a launch is being watched, and process unless that has one of its own.
	run     driver.Run
	process *process.Process
	// reading is the latest, and reported the one that was last put in a report.
	reading, reported reading
	// cancelAction and cancelWatch end the latest action, and the wait for run's exit.
	cancelAction, cancelWatch context.CancelFunc
	timer                     *time.Timer
	wake                      time.Time
	// logged is closed when the latest lines for the agent's log have been written.
	logged chan struct{}
}

func (n *Node) newInstance(r supervise.Record, bootDelay time.Duration) *instance {
	d := n.driverFor(r.Assignment)
	return &instance{node: n, driver: d, checker: health.NewChecker(d, &n.flows, n.keeper, n.Account), machine: supervise.New(r, bootDelay), output: n.logs.Of(r.Waveform, r.Component)}
}

func (in *instance) record() supervise.Record {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.machine.Record()
}

func (in *instance) report() nodeapi.InstanceReport {
	in.mu.Lock()
	defer in.mu.Unlock()
	report := in.machine.Report(in.env())
	report.MemoryMB, report.FilerLoads = in.reading.steadyMB, in.node.jobLoads.Of(in.process)
	if in.reading.hasLoad {
		report.Cores = new(in.reading.steadyCores)
	}
	in.reported = in.reading
	return report
}

// env is called with the lock held.
func (in *instance) env() supervise.Env {
	n := in.node
	return supervise.Env{
		Now: time.Now(), Boot: n.Facts.Machine, Paused: in.reading.Paused,
		Asked: n.asked.Load(), Answered: n.answered.Load(), LastContact: *n.contact.Load(),
	}
}

// send gives the machine an event. ctx is the agent's, and ends when that shuts down.
func (in *instance) send(ctx context.Context, event supervise.Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.step(ctx, event)
}

// step is called with the lock held, and waits for nothing.
func (in *instance) step(ctx context.Context, event supervise.Event) {
	n, env := in.node, in.env()
	env.ShuttingDown = ctx.Err() != nil
	out := in.machine.Step(env, event)
	if len(out.Logs) > 0 {
		in.log(out.Logs)
	}
	for _, event := range out.Events {
		n.emit(event)
	}
	if record := out.Save; record != nil {
		n.running.Go(func() {
			if record.SpeaksCORBA() {
				n.releaseStarts(ctx)
			}
			err := n.writeRecord(*record)
			in.send(ctx, supervise.Saved{Err: err})
			n.requestReport()
		})
	}
	if out.Cancel {
		in.cancelAction()
	}
	if out.Start != supervise.None {
		in.start(ctx, task{action: out.Start, loan: out.Loan, record: in.machine.Record(), run: in.run})
	}
	if out.Ready {
		ready := supervise.PeerReady{ID: in.machine.Record().ID}
		n.running.Go(func() { n.broadcast(ctx, ready) })
	}
	if ended := out.Ended; ended != nil {
		waveform := in.machine.Record().Waveform
		n.running.Go(func() {
			n.remove(*ended)
			n.corba.Forget(ended.ID)
			_ = n.forgetSecrets(waveform) // The next pruning tries again, and reports the error.
		})
	}
	in.setTimer(ctx, out.Wake)
}

// log writes lines in their order without waiting, since the agent's output may be a pipe that is full.
func (in *instance) log(lines []supervise.Log) {
	r, earlier, logged := in.machine.Record(), in.logged, make(chan struct{})
	in.logged = logged
	in.node.running.Go(func() {
		defer close(logged)
		if earlier != nil {
			<-earlier
		}
		for _, line := range lines {
			in.node.logAbout(r, line.Message, line.Attributes...)
		}
	})
}

func (in *instance) setTimer(ctx context.Context, wake time.Time) {
	if wake.Equal(in.wake) {
		return
	}
	if in.timer != nil {
		in.timer.Stop()
	}
	in.timer, in.wake = nil, wake
	if wake.IsZero() {
		return
	}
	in.timer = time.AfterFunc(time.Until(wake), func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.setTimer(ctx, time.Time{})
		in.step(ctx, supervise.Tick{})
	})
}

// start carries out an action in a goroutine, and then gives the machine its result.
func (in *instance) start(ctx context.Context, t task) {
	actionCtx, cancel := context.WithCancel(ctx)
	in.cancelAction = cancel
	in.node.running.Go(func() {
		done, run := in.perform(actionCtx, t)
		cancel()
		done = in.node.maskSecrets(t.record.Waveform, done)
		in.mu.Lock()
		defer in.mu.Unlock()
		in.watch(ctx, run)
		in.step(ctx, done)
	})
}

// watch makes run the present one, and sends the machine its exit unless another has
// taken its place by then. It is called with the lock held.
func (in *instance) watch(ctx context.Context, run driver.Run) {
	if run == in.run {
		return
	}
	if in.run != nil {
		in.cancelWatch()
	}
	in.run, in.process, in.reading = run, nil, reading{}
	if run == nil {
		return
	}
	watchCtx, cancel := context.WithCancel(ctx)
	in.process, in.cancelWatch = run.Process(), cancel
	in.node.running.Go(func() {
		exit, err := run.Wait(watchCtx)
		in.mu.Lock()
		defer in.mu.Unlock()
		if err == nil && in.run == run {
			in.step(ctx, exit)
		}
	})
}

// logAbout writes at the level of an error if the last attribute is one.
func (n *Node) logAbout(r supervise.Record, message string, attributes ...any) {
	level := slog.LevelInfo
	if _, failed := attributes[len(attributes)-1].(error); failed {
		level = slog.LevelError
	}
	n.Log.Log(context.Background(), level, message, append([]any{"waveform", r.Waveform, "component", r.Component}, attributes...)...)
}

// emit has an event reported at once. It reaches the store no later than the next record.
func (n *Node) emit(event api.Event) {
	commit := n.outbox.add(event)
	n.requestReport()
	n.running.Go(func() {
		err := commit()
		if err != nil {
			n.Log.Error("cannot record an event", "waveform", event.Waveform, "component", event.Component, "error", err)
		}
	})
}
