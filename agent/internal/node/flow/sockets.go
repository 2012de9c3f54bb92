package flow

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/host/sockets"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// longestGap is the longest pause between packets that still counts as part of a stream.
const longestGap = 3 * time.Second

// SocketSample is one end of a TCP or UDP connection at one moment.
type SocketSample struct {
	end model.SocketEnd
	at  time.Time
	// sockets has, at an end that dials, those of every process that dials the same address.
	sockets []*sockets.Socket
	err     error
	// datagrams has the counts for a UDP end, unless uncounted says why there are none.
	datagrams map[datagramKey]datagramCount
	uncounted error
	// countedAfter is how long after the sockets were listed the counts were read.
	countedAfter time.Duration
}

// SampleEnd takes a sample that is from after a time. The next is to be taken within next.
func (m *Meter) SampleEnd(ctx context.Context, end model.SocketEnd, after time.Time, next time.Duration) SocketSample {
	s, kind := SocketSample{end: end}, sockets.Connected
	if end.Protocol == api.ProtocolUDP {
		kind = sockets.UDP
	}
	list, err := m.Sockets.List(kind, after)
	if err != nil {
		s.err = fmt.Errorf("the kernel does not list its %s sockets: %w", end.Protocol, err)
		return s
	}
	s.at = list.At
	var hosts []netip.Addr
	hosts, s.err = net.DefaultResolver.LookupNetIP(ctx, "ip", end.Host)
	for i, host := range hosts {
		hosts[i] = host.Unmap().WithZone("")
		if !end.Listens {
			s.sockets = append(s.sockets, list.ByRemote[netip.AddrPortFrom(hosts[i], uint16(end.Port))]...)
		}
	}
	if end.Listens {
		// Another program may have the same port on another address, unless the component has it on all.
		for _, socket := range list.ByLocalPort[uint16(end.Port)] {
			if slices.Contains(hosts, socket.Local.Addr()) || onAllAddresses(socket) || kind == sockets.Connected && m.listensOnAllAddresses(end.Port, after) {
				s.sockets = append(s.sockets, socket)
			}
		}
	}
	if kind == sockets.UDP {
		s.datagrams = map[datagramKey]datagramCount{}
		for _, key := range s.datagramKeys() {
			s.datagrams[key], err = m.datagrams.count(key, next)
			s.uncounted = cmp.Or(s.uncounted, err)
		}
		s.countedAfter = time.Since(s.at)
	}
	return s
}

func onAllAddresses(socket *sockets.Socket) bool { return socket.Local.Addr().IsUnspecified() }

func (m *Meter) listensOnAllAddresses(port int, after time.Time) bool {
	list, _ := m.Sockets.List(sockets.Listening, after) // The kernel has just listed its other TCP sockets.
	return slices.ContainsFunc(list.ByLocalPort[uint16(port)], onAllAddresses)
}

// Since returns what the end has carried since an earlier sample: a reading for each TCP socket, or one for
// all its UDP sockets. It returns none if the end is not connected. owner is needed at an end that dials.
func (s SocketSample) Since(before SocketSample, owner Owner) (readings []nodeapi.SocketReading) {
	for _, err := range []error{before.err, s.err} {
		if err != nil {
			return []nodeapi.SocketReading{{FlowReading: unknown(err.Error())}}
		}
	}
	s.sockets = s.socketsOf(owner)
	if s.end.Protocol == api.ProtocolUDP {
		return s.udpSince(before)
	}
	for _, socket := range s.sockets {
		earlier := before.find(socket)
		then, now := earlier.In, socket.In
		if s.end.Sends {
			then, now = earlier.Out, socket.Out
		}
		if !now.Closed || now.Queued > 0 {
			reading := tcpReading(then, now, s.end.Sends, before.at, s.at)
			readings = append(readings, nodeapi.SocketReading{Local: socket.Local.String(), Remote: socket.Remote.String(), FlowReading: reading})
		}
	}
	return readings
}

// socketsOf leaves out the sockets of other processes. Those may dial the same address, or may still have a
// connection from when they listened on it. The owner of an end that listens may be nil.
func (s SocketSample) socketsOf(owner Owner) []*sockets.Socket {
	if len(s.sockets) == 0 || s.end.Listens && (owner == nil || len(s.sockets) == 1) {
		return s.sockets
	}
	owns := owner.OwnsSocket()
	isOwn := func(socket *sockets.Socket) bool { return owns(socket.Inode) }
	if s.end.Listens && !slices.ContainsFunc(s.sockets, isOwn) {
		return s.sockets // Something listens for it, such as a container.
	}
	return slices.DeleteFunc(slices.Clone(s.sockets), func(socket *sockets.Socket) bool {
		unaccepted := s.end.Listens && socket.Inode == 0
		return !unaccepted && !isOwn(socket)
	})
}

// find returns a socket as it was in this sample, with all counts zero if it was opened later.
func (s SocketSample) find(socket *sockets.Socket) sockets.Socket {
	for _, earlier := range s.sockets {
		if earlier.Cookie == socket.Cookie {
			return *earlier
		}
	}
	return sockets.Socket{}
}

func tcpReading(then, now sockets.Direction, sends bool, begin, end time.Time) api.FlowReading {
	passed := now.Bytes - then.Bytes
	taken := passed
	if !sends {
		taken -= now.Queued - then.Queued
	}
	reading := api.FlowReading{State: api.FlowFlowing, BacklogBytes: &now.Queued, BytesPerSecond: new(rate(passed, then.Last, now.Last, begin, end))}
	backlogged := then.Queued > 0 && now.Queued > 0
	if backlogged { // The receiver sets the pace, and what arrives only fills its buffer.
		reading.BytesPerSecond = new(float64(max(taken, 0)) / end.Sub(begin).Seconds())
	}
	switch {
	case backlogged && taken <= 0:
		reading.State = api.FlowBlocked
	case passed == 0 && taken == 0:
		reading.State = api.FlowIdle
	}
	return reading
}

// rate divides by the time from the last packet before one sample to the last before the other. Dividing by
// the time between the samples would be off by up to a packet, which is 20 % for five packets a second.
func rate(bytes int64, lastBefore, last, begin, end time.Time) float64 {
	span := end.Sub(begin)
	if begin.Sub(lastBefore) < longestGap {
		// The span of a steady stream is never less than half, but that of one burst around the first sample is.
		span = max(last.Sub(lastBefore), span/2)
	}
	return float64(bytes) / span.Seconds()
}

func unknown(note string) api.FlowReading { return api.FlowReading{State: api.FlowUnknown, Note: note} }
