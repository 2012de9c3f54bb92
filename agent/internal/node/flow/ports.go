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
	// Ten packets of a fast stream are over too soon to give a steady rate, so those of many samples are added up.
	var sentBefore bulkio.Statistics
	for sent := senderBefore.connections[id]; sent.Span > 0 && sent.SinceLast < window.Seconds(); {
		sentBefore.Bytes, sentBefore.Span = sentBefore.Bytes+sent.Bytes, sentBefore.Span+sent.Span
		wait.For(during, max(pause, time.Duration(sent.Span*float64(time.Second))))
		if during.Err() != nil {
			break
		}
		sent = m.SamplePort(during, wire.Uses, true).connections[id]
	}
	<-during.Done()
	sender, receiver := sampleBoth(lastPatience)

	reading := nodeapi.SocketReading{FlowReading: receiver.InputSince(receiverBefore)}
	reading.Local, _ = sca.Object(wire.Uses.Reference).Address()
	reading.Remote, _ = sca.Object(wire.Provides.Reference).Address()
	// The receiver's statistics cover all its connections, so the sender's are better where there are any.
	sent, listed := sender.connections[id]
	switch {
	case errors.Is(sender.err, sca.ErrUnreachable) || errors.Is(receiver.err, sca.ErrUnreachable):
		reading.FlowReading = api.FlowReading{State: api.FlowUnconnected, BytesPerSecond: new(0.0)}
	case listed:
		own := packetReading(sentBefore, sent, window)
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
	reading := packetReading(then.Statistics, now.Statistics, elapsed)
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
func leavesUnread(then, now bulkio.Input, seconds float64) bool {
	if now.SinceLast > seconds {
		return now.Full
	}
	// For ten packets after a flush the mean depth falls, although the queue grows.
	if now.SinceFlush != nil && *now.SinceFlush < seconds+now.Span {
		return true
	}
	return (now.QueueDepth-then.QueueDepth)*usualQueue > max(now.PacketsPerSecond()*seconds/2, 0.5) && then.Span > 0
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

func packetReading(then, now bulkio.Statistics, elapsed time.Duration) api.FlowReading {
	switch {
	case now.SinceLast > elapsed.Seconds():
		return api.FlowReading{State: api.FlowIdle, BytesPerSecond: new(0.0)}
	case now.Span == 0:
		return api.FlowReading{State: api.FlowFlowing, Note: "a rate needs ten packets"}
	case now.Span > elapsed.Seconds() || then.SinceLast > elapsed.Seconds():
		then = bulkio.Statistics{} // Its packets are among the latest ten, or from before a pause.
	}
	return api.FlowReading{State: api.FlowFlowing, BytesPerSecond: new((then.Bytes + now.Bytes) / (then.Span + now.Span))}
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
