package bulkio

import (
	"context"
	"math"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
)

// rememberedGaps is the number of gaps between the ten calls that a port remembers.
const rememberedGaps = 9

// shortestSpan is the resolution of a port's clock, in seconds.
const shortestSpan = 1e-6

// The values of an input port's state that say something of its queue.
const (
	queueEmpty = 0
	queueFull  = 2
)

// Statistics describes the last ten packets of an input port, or of one connection of an output port. Times are in seconds.
type Statistics struct {
	// Bytes is what the last nine had, and Span the time from the first of the ten to the last.
	// Until there have been ten, Span is 0 and Bytes is what all of them had.
	Bytes, Span float64
	// SinceLast is the age of the last one, which is decades if there was none.
	SinceLast float64
	// QueueDepth is the mean share of the queue that was full as each arrived.
	QueueDepth float64
	// SinceFlush is nil if the queue has never overflowed.
	SinceFlush *float64
}

// PacketsPerSecond is 0 until there have been ten.
func (s Statistics) PacketsPerSecond() float64 {
	if s.Span == 0 {
		return 0
	}
	return rememberedGaps / s.Span
}

// Input is the state of an input port.
type Input struct {
	Statistics
	// Waiting is set if a packet is in its queue, and Full if no other fits.
	Waiting, Full bool
	Streams       []*SRI
}

// ReadInput asks an input port. The error is sca.ErrUnsupported if it keeps no statistics.
func ReadInput(ctx context.Context, port sca.Object) (input Input, err error) {
	client, err := clientOf(port)
	if err != nil {
		return input, err
	}
	defer client.Close()
	err = readAttribute(ctx, client, "statistics", func(d *giop.Decoder) { input.Statistics = readStatistics(d) })
	if err != nil {
		return input, err
	}
	err = readAttribute(ctx, client, "state", func(d *giop.Decoder) {
		state := d.Ulong()
		input.Waiting, input.Full = state != queueEmpty, state == queueFull
	})
	// The ports of BurstIO and SDDS have statistics too, but not this attribute.
	_ = readAttribute(ctx, client, "activeSRIs", func(d *giop.Decoder) {
		d.Sequence(func() { input.Streams = append(input.Streams, readSRI(d)) })
	})
	return input, err
}

// ReadOutput returns the statistics of an output port by connection id. The port does not answer while a push is blocked.
func ReadOutput(ctx context.Context, port sca.Object) (map[string]Statistics, error) {
	client, err := clientOf(port)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	connections := map[string]Statistics{}
	err = readAttribute(ctx, client, "statistics", func(d *giop.Decoder) {
		d.Sequence(func() {
			id := d.Text()
			connections[id] = readStatistics(d)
		})
	})
	return connections, err
}

func clientOf(port sca.Object) (*giop.Client, error) {
	target, err := giop.ParseIOR(string(port))
	return &giop.Client{Target: target}, err
}

func readAttribute(ctx context.Context, client *giop.Client, name string, read func(*giop.Decoder)) error {
	reply, err := client.Call(ctx, "_get_"+name, nil)
	if err != nil {
		return err
	}
	read(reply)
	return reply.Err()
}

// readStatistics undoes the division in REDHAWK's rates. They are divided by the time from the first of the ten
// calls until now, so they sag between packets and never reach zero. A call that was not made counts as made in 1970.
func readStatistics(d *giop.Decoder) (s Statistics) {
	const year = 365 * 24 * 3600
	float := func() float64 {
		value := float64(math.Float32frombits(d.Ulong()))
		if value > 0 && !math.IsInf(value, 0) {
			return value
		}
		return 0
	}
	d.Text() // portName
	float()  // elementsPerSecond
	bits, calls := float(), float()
	d.Sequence(func() { d.Text() }) // streamIDs
	s.QueueDepth, s.SinceLast = min(float(), 1), float()
	if calls > 0 {
		untilNow := rememberedGaps / calls
		s.Bytes = bits / 8 * untilNow
		if untilNow < year {
			s.Span = max(untilNow-s.SinceLast, shortestSpan)
		}
	}
	for _, keyword := range sca.ReadValues(d) {
		if seconds, ok := keyword.Any.Value.(float64); ok && keyword.ID == "timeSinceLastFlush" && seconds < year && seconds >= 0 {
			s.SinceFlush = &seconds
		}
	}
	return s
}
