package flow

import (
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// listingTime is about how long the kernel takes to list its sockets.
const listingTime = 5 * time.Millisecond

// datagramKeys returns the keys under which the datagrams of a UDP end are counted.
func (s SocketSample) datagramKeys() (keys []datagramKey) {
	key := datagramKey(s.end.Port)
	if s.end.Sends {
		key += outgoing
	}
	switch senderListens := s.end.Listens == s.end.Sends; {
	case !senderListens:
		return []datagramKey{key}
	case s.end.Sends || len(s.sockets) == 0:
		return []datagramKey{key + bySource}
	}
	// A receiver that has connected its socket is known by its own port, apart from the sender's other receivers.
	for _, socket := range s.sockets {
		keys = append(keys, datagramKey(socket.Local.Port()))
	}
	return keys
}

// countedSince returns the datagrams that have passed since an earlier sample, and a reading from them alone.
func (s SocketSample) countedSince(before SocketSample) (passed datagramCount, reading api.FlowReading) {
	if s.uncounted != nil {
		return passed, unknown(s.uncounted.Error())
	}
	reading = api.FlowReading{State: api.FlowIdle, BytesPerSecond: new(0.0)}
	for _, key := range s.datagramKeys() {
		then, now := before.datagrams[key], s.datagrams[key]
		if now.epoch == 0 || now.epoch != then.epoch {
			return datagramCount{}, unknown("the counting of datagrams has only just begun")
		}
		passed.bytes, passed.datagrams = passed.bytes+now.bytes-then.bytes, passed.datagrams+now.datagrams-then.datagrams
		*reading.BytesPerSecond += rate(now.bytes-then.bytes, then.last, now.last, before.at, s.at)
	}
	if passed.datagrams > 0 {
		reading.State = api.FlowFlowing
	}
	return passed, reading
}

// udpSince returns one reading for all the sockets of a UDP end.
func (s SocketSample) udpSince(before SocketSample) []nodeapi.SocketReading {
	if len(s.sockets) == 0 && s.end.Listens {
		return nil
	}
	arrived, reading := s.countedSince(before)
	if s.end.Sends || len(s.sockets) == 0 {
		return []nodeapi.SocketReading{{FlowReading: reading}}
	}

	var queuedBefore, queued, dropsBefore, drops int64
	for _, socket := range s.sockets {
		earlier := before.find(socket)
		queuedBefore, queued = queuedBefore+earlier.In.Queued, queued+socket.In.Queued
		dropsBefore, drops = dropsBefore+earlier.Drops, drops+socket.Drops
	}
	reading.BacklogBytes, reading.Drops = &queued, &drops
	// What has arrived, and was neither dropped nor left in the queue, has been read.
	taken := arrived.datagrams - (drops - dropsBefore)
	read := taken*(arrived.bytes/max(arrived.datagrams, 1)) - (queued - queuedBefore)
	// The datagrams were counted a little after the sockets were listed. What came between only seems to have been read.
	doubt := float64(arrived.bytes) * ((s.countedAfter - before.countedAfter).Abs() + listingTime).Seconds() / max(s.at.Sub(before.at), window/2).Seconds()
	switch {
	case queuedBefore > 0 && queued >= queuedBefore && float64(read) <= doubt:
		reading.State, reading.BytesPerSecond = api.FlowBlocked, new(0.0)
	case queued != queuedBefore:
		reading.State = api.FlowFlowing
	}
	return []nodeapi.SocketReading{{Local: s.sockets[0].Local.String(), FlowReading: reading}}
}
