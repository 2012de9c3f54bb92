package flow

import (
	"time"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/internal/api"
)

// packetSample is what a BulkIO port said of its last ten packets at one moment.
type packetSample struct {
	bulkio.Statistics
	at time.Time
}

func (s packetSample) lastPacket() time.Time { return s.at.Add(-seconds(s.SinceLast)) }

func seconds(value float64) time.Duration { return time.Duration(value * float64(time.Second)) }

// packetReading returns the state and the rate of a stream from two or more samples, in the order of time.
func packetReading(samples ...packetSample) api.FlowReading {
	first, last := samples[0], samples[len(samples)-1]
	elapsed := max(last.at.Sub(first.at), window/2).Seconds()
	reading := api.FlowReading{State: api.FlowFlowing}
	switch {
	case last.SinceLast > elapsed:
		reading.State, reading.BytesPerSecond = api.FlowIdle, new(0.0)
	case last.Span == 0: // The port still remembers every packet.
		passed := int64(max(last.Bytes-first.Bytes, 0))
		reading.BytesPerSecond = new(rate(passed, first.lastPacket(), last.lastPacket(), last.at.Add(-seconds(elapsed)), last.at))
	case last.Span > elapsed:
		reading.BytesPerSecond = new(last.Bytes / last.Span)
	default:
		bytesPerSecond, inBursts := sampledRate(samples, elapsed)
		reading.BytesPerSecond = &bytesPerSecond
		if inBursts {
			reading.Note = "the sender pushes in bursts, so the rate is an estimate"
		}
	}
	return reading
}

// sampledRate is for a stream of which the samples have seen only some packets. It multiplies the pace of those by the
// share of the samples that found the sender at work. Short bursts fall between samples, and count with what was seen of them.
func sampledRate(samples []packetSample, elapsed float64) (bytesPerSecond float64, inBursts bool) {
	var working, pausing, bytes, span, seen float64
	for i, s := range samples {
		switch {
		case s.Span == 0 || s.Span > elapsed:
			continue // The port has not answered, or its packets are from before the stream had its pace.
		case s.SinceLast > s.Span:
			pausing++
		default:
			working, bytes, span = working+1, bytes+s.Bytes, span+s.Span
		}
		if i > 0 && s.lastPacket().Add(-seconds(s.Span)).After(samples[i-1].at) {
			seen += s.Bytes
		}
	}
	if working > 0 {
		bytesPerSecond = bytes / span * working / (working + pausing)
	}
	if pausing > 0 {
		bytesPerSecond = max(bytesPerSecond, seen/elapsed)
	}
	return bytesPerSecond, pausing > working/10
}
