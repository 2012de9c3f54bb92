package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	// lastPatience is how long a port has for the second sample. For the first it has the whole window.
	lastPatience = 500 * time.Millisecond
	// The pause between two samples of a sender is leastPause, or pauseForEach target if that is longer.
	leastPause   = 40 * time.Millisecond
	pauseForEach = time.Millisecond
	// usualQueue is how many packets an input port holds, unless its component changes that. The port does not tell.
	usualQueue = 100
	// mostStreams bounds the SRIs of one reading.
	mostStreams = 16
)

// errSilent is the error of a port that has not answered in time.
var errSilent = errors.New("it does not answer")

// PortSample is a BulkIO port at one moment.
type PortSample struct {
	at          time.Time
	input       bulkio.Input
	connections map[string]bulkio.Statistics
	err         error
}

func (s PortSample) connection(id string) packetSample { return packetSample{s.connections[id], s.at} }

// SamplePort asks an output port or an input port, and waits until ctx ends. A call that gets no answer is left open,
// and later samples wait for that one. Each new call would tie up one more thread of a component whose push is blocked.
func (m *Meter) SamplePort(ctx context.Context, plug model.Plug, output bool) PortSample {
	answer := m.portCalls.DoChan(plug.Reference+" "+plug.Port, func() (any, error) {
		return readPort(context.WithoutCancel(ctx), plug, output), nil
	})
	select {
	case result := <-answer:
		return result.Val.(PortSample)
	case <-ctx.Done():
		return PortSample{at: time.Now(), err: errSilent}
	}
}

func readPort(ctx context.Context, plug model.Plug, output bool) (s PortSample) {
	port := sca.Object(plug.Reference)
	if plug.Port != "" {
		port, s.err = port.GetPort(ctx, plug.Port)
	}
	switch {
	case s.err != nil:
	case output:
		s.connections, s.err = bulkio.ReadOutput(ctx, port)
	default:
		s.input, s.err = bulkio.ReadInput(ctx, port)
	}
	s.at = time.Now()
	return s
}

// measureWire samples both ports of a connection at the beginning and the end of the window, and
// the sender of a fast stream also between, with at least a pause.
func (m *Meter) measureWire(ctx context.Context, wire supervise.Connection, pause time.Duration) nodeapi.SocketReading {
	if wire.Provides.Channel != "" {
		return nodeapi.SocketReading{FlowReading: unknown("rh-agent channels counts its events")}
	}
	sampleBoth := func(patience time.Duration) (sender, receiver PortSample) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		var calling sync.WaitGroup
		calling.Go(func() { sender = m.SamplePort(ctx, wire.Uses, true) })
		receiver = m.SamplePort(ctx, wire.Provides, false)
		calling.Wait()
		return sender, receiver
	}
	id := cmp.Or(wire.LiveID, wire.ID)
	during, cancel := context.WithTimeout(ctx, window)
	defer cancel()
	senderBefore, receiverBefore := sampleBoth(window)
	// Ten packets of a fast stream are over too soon to give a steady rate, so its sender is asked again and again.
	samples := []packetSample{senderBefore.connection(id)}
	for latest := samples[0]; latest.Span > 0 && latest.SinceLast < longestGap.Seconds(); {
		if !wait.For(during, max(pause, seconds(latest.Span))) {
			break
		}
		latest = m.SamplePort(during, wire.Uses, true).connection(id)
		samples = append(samples, latest)
	}
	<-during.Done()
	sender, receiver := sampleBoth(lastPatience)

	reading := nodeapi.SocketReading{FlowReading: receiver.InputSince(receiverBefore)}
	reading.Local, _ = sca.Object(wire.Uses.Reference).Address()
	reading.Remote, _ = sca.Object(wire.Provides.Reference).Address()
	// The receiver's statistics cover all its connections, so the sender's are better where there are any.
	_, listed := sender.connections[id]
	switch {
	case errors.Is(sender.err, sca.ErrUnreachable) || errors.Is(receiver.err, sca.ErrUnreachable):
		reading.FlowReading = api.FlowReading{State: api.FlowUnconnected, BytesPerSecond: new(0.0)}
	case listed:
		own := packetReading(append(samples, sender.connection(id))...)
		// A receiver that is blocked stays so, unless this sender is not waiting for it and has nothing for it.
		if reading.State != api.FlowBlocked || own.State == api.FlowIdle && !receiver.input.Full {
			reading.State, reading.BytesPerSecond, reading.Note = own.State, own.BytesPerSecond, own.Note
		}
	case errors.Is(sender.err, errSilent) && reading.State == api.FlowIdle:
		reading.Note = "the sender does not answer"
	}
	return reading
}

// InputSince returns what an input port has taken in since an earlier sample.
func (s PortSample) InputSince(before PortSample) api.FlowReading {
	switch {
	case errors.Is(s.err, errSilent) && errors.Is(before.err, errSilent):
		return api.FlowReading{State: api.FlowBlocked, BytesPerSecond: new(0.0), Note: "the receiver does not answer"}
	case errors.Is(s.err, errSilent):
		return unknown("the receiver has stopped answering")
	case s.err != nil:
		return unknown("the port has no statistics")
	}
	then, now, elapsed := before.input, s.input, max(s.at.Sub(before.at), window/2)
	reading := packetReading(packetSample{then.Statistics, before.at}, packetSample{now.Statistics, s.at})
	reading.QueueDepth, reading.SecondsSinceFlush, reading.Streams = &now.QueueDepth, now.SinceFlush, describeStreams(now.Streams)
	// The mean is of the times when packets arrived, so it stays as it is once they stop.
	if !now.Waiting {
		reading.QueueDepth = new(0.0)
	}
	if then.Waiting && now.Waiting && leavesUnread(then, now, elapsed.Seconds()) {
		reading.State, reading.BytesPerSecond, reading.Note = api.FlowBlocked, new(0.0), ""
	}
	return reading
}

// leavesUnread reports whether a queue stays full, overflows, or keeps at least half of the packets that arrive.
func leavesUnread(then, now bulkio.Input, elapsed float64) bool {
	if now.SinceLast > elapsed {
		return now.Full
	}
	// For ten packets after a flush the mean depth falls, although the queue grows.
	if now.SinceFlush != nil && *now.SinceFlush < elapsed+now.Span {
		return true
	}
	return (now.QueueDepth-then.QueueDepth)*usualQueue > max(now.PacketsPerSecond()*elapsed/2, 0.5) && then.Span > 0
}

// OutputSince returns the state of an output port since an earlier sample. It is flowing if any connection is.
func (s PortSample) OutputSince(before PortSample) api.FlowState {
	switch {
	case errors.Is(s.err, errSilent) || errors.Is(before.err, errSilent):
		return api.FlowBlocked
	case s.err != nil:
		return api.FlowUnknown
	case len(s.connections) == 0:
		return api.FlowUnconnected
	}
	for _, sent := range s.connections {
		if sent.SinceLast <= s.at.Sub(before.at).Seconds() {
			return api.FlowFlowing
		}
	}
	return api.FlowIdle
}

func describeStreams(all []*bulkio.SRI) (streams []api.FlowStream) {
	for _, sri := range all[:min(len(all), mostStreams)] {
		stream := api.FlowStream{ID: sri.StreamID, Complex: sri.Mode == 1, Subsize: sri.Subsize, Blocking: sri.Blocking, Keywords: map[string]json.RawMessage{}}
		if rate := 1 / sri.XDelta; rate > 0 && !math.IsInf(rate, 0) {
			stream.SampleRate = rate
		}
		for _, keyword := range sri.Keywords {
			stream.Keywords[keyword.ID], _ = sca.AnyJSON(keyword.Any) // One that JSON cannot hold is null.
		}
		streams = append(streams, stream)
	}
	return streams
}
