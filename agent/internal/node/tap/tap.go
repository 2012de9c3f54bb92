// Package tap connects a component's BulkIO output port to a user's stream, for as long as both are there.
package tap

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/agent/internal/spectrum"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/wait"
)

const (
	// callTimeout is for each call to the component.
	callTimeout = 3 * time.Second
	// checkPeriod is how soon a tap notices that its component has ended, or that its reader has stalled or reads again.
	checkPeriod = 100 * time.Millisecond
	// listenerPeriod is how often a device is asked whether it still has the tap's listener.
	listenerPeriod = time.Second
)

// Taps has what the taps of one node share.
type Taps struct {
	Store *store.Store
	Log   *slog.Logger
}

// Source is the component to tap.
type Source struct {
	api.Tap
	IOR string
	// HasTuners is set for a FRONTEND device.
	HasTuners bool
	// Running reports whether that launch of it is still there.
	Running func() bool
}

// sink takes the frames of a port without waiting. It is a bulkio.Receiver or a spectrum.Analyzer.
type sink interface {
	Add(bulkio.Frame)
	Ended() bool
}

func tell(s sink, final bool, format string, arguments ...any) {
	s.Add(bulkio.Frame{Note: &bulkio.Note{Text: api.Printable(fmt.Sprintf(format, arguments...)), Final: final}})
}

// Serve connects the port, calls accept, and serves the stream until the user or the component has gone.
func (t Taps) Serve(ctx context.Context, source Source, accept func() (*client.Stream, error)) error {
	c, portType, err := plan(ctx, source)
	if err != nil {
		return err
	}
	var frames sink = bulkio.NewReceiver()
	if source.Form == api.TapSpectrum {
		frames = spectrum.NewAnalyzer()
	}

	// A tap has a server of its own, so that only its port takes large requests, and only while it lasts.
	server := giop.NewServer([]byte(rand.Text()), func(giop.Unserved) {})
	defer server.Close()
	server.RequestLimit = bulkio.MaxPacketSize
	server.OnTooLarge = func() {
		tell(frames, true, "the port has sent a packet of more than %d MiB, which is the most that a tap takes", bulkio.MaxPacketSize>>20)
	}
	// The component runs on this machine, so loopback will do whatever its corba_address.
	at, err := server.Listen("127.0.0.1", 0)
	if err != nil {
		return err
	}
	// The id shows in the port's statistics, and so cannot serve as the secret key.
	input := at.Add(rand.Text(), &giop.Object{Types: portType.Interfaces(), Owner: c.id, Serve: bulkio.Servant(portType, frames.Add)})
	c.input = sca.Object(input.String())

	// The port is released first, since the user may take long to read the rest.
	var carrying sync.WaitGroup
	defer carrying.Wait()
	if err := t.record(c); err != nil {
		return err
	}
	defer t.release(ctx, c)
	if err := c.open(ctx, source, frames); err != nil {
		return err
	}
	stream, err := accept()
	if err != nil {
		return err
	}
	open, end := context.WithCancel(ctx)
	context.AfterFunc(open, func() { _ = stream.Close() })
	carrying.Go(func() {
		defer end()
		carry(open, frames, stream)
	})
	c.watch(open, source, frames)
	return nil
}

// carry returns when the user has gone, or has been sent the end.
func carry(ctx context.Context, frames sink, stream *client.Stream) {
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	drain := func() {
		_, _ = io.Copy(io.Discard, stream) // This ends when the stream has.
		gone()
	}
	var err error
	switch frames := frames.(type) {
	case *bulkio.Receiver:
		go drain()
		err = frames.Send(ctx, stream)
	case *spectrum.Analyzer:
		err = frames.Answer(stream)
		go drain()
	}
	if err == nil {
		stream.Finish()
		<-ctx.Done()
	}
}

// watch returns when the tap is over. Any connection costs the sender a call for each packet, so it
// disconnects the port while the reader of samples is stalled.
func (c connection) watch(ctx context.Context, source Source, frames sink) {
	receiver, _ := frames.(*bulkio.Receiver)
	pauses := source.Form == api.TapSamples
	listenerChecks := rate.Sometimes{Interval: listenerPeriod}
	for wait.For(ctx, checkPeriod) && !frames.Ended() {
		switch {
		case !source.Running():
			tell(frames, true, "the component has ended, or has been restarted or moved")
		case pauses && receiver.PauseIfStalled():
			insist(ctx, c.disconnect)
		case pauses && receiver.ResumeIfRead():
			if err := c.connect(ctx); err != nil {
				tell(frames, true, "cannot connect the port again: %v", err)
			}
		case c.Controller != "":
			listenerChecks.Do(func() {
				if c.lostListener(ctx) {
					tell(frames, true, "the allocation %s has been released, as also happens when it is tuned anew", c.Controller)
				}
			})
		}
	}
}
