package flow

import (
	"io"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/host/sockets"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/internal/api"
)

// owner has every socket, or none.
type owner bool

func (o owner) OwnsSocket() func(uint32) bool { return func(uint32) bool { return bool(o) } }

// during returns what an end carries while something is done.
func during(t *testing.T, m *Meter, end model.SocketEnd, do func()) []nodeapi.SocketReading {
	before := m.SampleEnd(t.Context(), end, time.Now(), time.Minute)
	do()
	return m.SampleEnd(t.Context(), end, time.Now(), time.Minute).Since(before, owner(true))
}

func endAt(protocol, host string, listener net.Addr) model.SocketEnd {
	return model.SocketEnd{Protocol: protocol, Host: host, Port: int(netip.MustParseAddrPort(listener.String()).Port()), Listens: true}
}

func dial(t *testing.T, end model.SocketEnd) net.Conn {
	conn, err := net.Dial(end.Protocol, netip.AddrPortFrom(netip.MustParseAddr(end.Host), uint16(end.Port)).String())
	if err != nil && end.Host == "::1" {
		t.Skip("This machine has no IPv6.")
	}
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func write(t *testing.T, conn net.Conn, bytes int) {
	_, err := conn.Write(make([]byte, bytes))
	require.NoError(t, err)
}

func TestTheStatesOfATCPConnectionToADualStackListener(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			listener, err := net.Listen("tcp", ":0")
			require.NoError(t, err)
			defer listener.Close()
			m, end := &Meter{}, endAt("tcp", host, listener.Addr())
			assert.Empty(t, during(t, m, end, func() {}))

			sender := dial(t, end)
			write(t, sender, 10)
			var unread nodeapi.SocketReading
			require.Eventually(t, func() bool {
				readings := during(t, m, end, func() {})
				if len(readings) == 1 {
					unread = readings[0]
				}
				return unread.State == api.FlowBlocked
			}, time.Minute, time.Millisecond, "ten bytes block a connection that is not even accepted")
			assert.Equal(t, sender.LocalAddr().String(), unread.Remote)
			assert.Equal(t, new(int64(10)), unread.BacklogBytes)

			receiver, err := listener.Accept()
			require.NoError(t, err)
			defer receiver.Close()
			assert.Equal(t, api.FlowFlowing, during(t, m, end, func() { _, _ = io.ReadFull(receiver, make([]byte, 10)) })[0].State)
			assert.Equal(t, api.FlowIdle, during(t, m, end, func() {})[0].State)

			dialing := model.SocketEnd{Protocol: "tcp", Host: host, Port: end.Port, Sends: true}
			sample := m.SampleEnd(t.Context(), dialing, time.Now(), 0)
			assert.Equal(t, unread.Remote, sample.Since(sample, owner(true))[0].Local)
			assert.Empty(t, sample.Since(sample, owner(false)))

			assert.Empty(t, during(t, m, end, func() { _ = sender.Close(); _, _ = io.ReadAll(receiver) }))
		})
	}
}

// ownerOf has the one socket with that inode.
type ownerOf uint32

func (o ownerOf) OwnsSocket() func(uint32) bool {
	return func(inode uint32) bool { return inode == uint32(o) }
}

func TestAListenerIsNotBlamedForAConnectionThatAnotherProcessHasKept(t *testing.T) {
	own, strangers, unaccepted := &sockets.Socket{Inode: 1}, &sockets.Socket{Inode: 2}, &sockets.Socket{}
	sample := SocketSample{end: model.SocketEnd{Listens: true}, sockets: []*sockets.Socket{own, strangers, unaccepted}}
	assert.Equal(t, []*sockets.Socket{own, unaccepted}, sample.socketsOf(ownerOf(1)))
	assert.Len(t, sample.socketsOf(ownerOf(3)), 3, "a container listens for it")
}

func TestDatagramsAreCountedOnceAndDropsAreShown(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			receiver, err := net.ListenUDP("udp", nil)
			require.NoError(t, err)
			defer receiver.Close()
			m, end := &Meter{}, endAt("udp", host, receiver.LocalAddr())
			sender := dial(t, end)
			_, uncounted := m.datagrams.count(datagramKey(end.Port)+outgoing, time.Minute)
			passed := during(t, m, end, func() {
				for _, size := range []int{1, 1000, 60_000} {
					write(t, sender, size)
					_, err := receiver.Read(make([]byte, size))
					require.NoError(t, err)
				}
			})[0]
			if uncounted != nil {
				require.NotZero(t, os.Geteuid(), uncounted)
				assert.Equal(t, api.FlowUnknown, passed.State)
				assert.Contains(t, passed.Note, "needs an agent that is root")
			} else {
				assert.Equal(t, api.FlowFlowing, passed.State)
				for _, counted := range []datagramKey{0, outgoing} {
					count, err := m.datagrams.count(datagramKey(end.Port)+counted, 0)
					require.NoError(t, err)
					assert.Equal(t, []int64{3, 61_001}, []int64{count.datagrams, count.bytes})
				}
			}

			require.NoError(t, receiver.SetReadBuffer(4096))
			flood := func() {
				for range 100 {
					write(t, sender, 1000)
				}
			}
			flood()
			full := during(t, m, end, flood)[0]
			assert.Equal(t, api.FlowBlocked, full.State)
			assert.InDelta(t, 195, *full.Drops, 5)
		})
	}
}

func TestAUDPReaderThatTakesAFewOfManyDatagramsIsNotBlocked(t *testing.T) {
	full := func(second, arrived, dropped int64) SocketSample {
		return SocketSample{
			end: model.SocketEnd{Protocol: "udp", Port: 7, Listens: true}, at: time.Unix(second, 0),
			sockets:   []*sockets.Socket{{In: sockets.Direction{Queued: 200_000}, Drops: dropped}},
			datagrams: map[datagramKey]datagramCount{7: {epoch: 1, bytes: 1000 * arrived, datagrams: arrived}},
		}
	}
	assert.Equal(t, api.FlowFlowing, full(1, 1000, 980).Since(full(0, 0, 0), nil)[0].State)
	assert.Equal(t, api.FlowBlocked, full(1, 1000, 999).Since(full(0, 0, 0), nil)[0].State)
}

func TestDatagramsFromASenderThatListensAreCounted(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("Counting datagrams needs root.")
	}
	sender, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer sender.Close()
	m, sending := &Meter{}, endAt("udp", "127.0.0.1", sender.LocalAddr())
	sending.Sends = true
	receiving := model.SocketEnd{Protocol: "udp", Host: sending.Host, Port: sending.Port}
	sendTo := func(receiver net.Conn) func() {
		return func() {
			_, err := sender.WriteTo(make([]byte, 100), receiver.LocalAddr())
			require.NoError(t, err)
			_, err = receiver.Read(make([]byte, 100))
			require.NoError(t, err)
		}
	}
	unconnected, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer unconnected.Close()
	assert.Positive(t, *during(t, m, sending, sendTo(unconnected))[0].BytesPerSecond)
	assert.Positive(t, *during(t, m, receiving, sendTo(unconnected))[0].BytesPerSecond)

	connected := dial(t, receiving)
	assert.Positive(t, *during(t, m, receiving, sendTo(connected))[0].BytesPerSecond)
	assert.Equal(t, api.FlowIdle, during(t, m, receiving, sendTo(unconnected))[0].State, "another receiver's datagrams are not its own")
}

func TestTheRateOfABulkIOStreamThatIsYoungOrComesInBursts(t *testing.T) {
	at := func(milliseconds int, bytes, span, sinceLast float64) packetSample {
		return packetSample{bulkio.Statistics{Bytes: bytes, Span: span, SinceLast: sinceLast}, time.UnixMilli(1e9 + int64(milliseconds))}
	}
	// Packets of 300 bytes come every 300 ms. There were two, and now there are five.
	assert.InDelta(t, 1000, *packetReading(at(0, 600, 0, 0.1), at(1000, 1500, 0, 0.2)).BytesPerSecond, 1)

	// bursts samples a sender that twice a second pushes 1000 bytes each millisecond, for a length in milliseconds.
	bursts := func(length int) api.FlowReading {
		var samples []packetSample
		for now := 15; now <= 1015; now += 40 {
			samples = append(samples, at(now, 9000, 0.009, float64(max(now%500-length, 0))/1000))
		}
		return packetReading(samples...)
	}
	assert.InEpsilon(t, 1e6, *bursts(500).BytesPerSecond, 0.001)
	assert.Empty(t, bursts(500).Note)
	assert.InEpsilon(t, 400_000, *bursts(200).BytesPerSecond, 0.2)
	assert.Contains(t, bursts(200).Note, "bursts")
	assert.InEpsilon(t, 20_000, *bursts(5).BytesPerSecond, 0.2, "a burst that no sample meets counts with its last packets")
}

func TestARateDoesNotDependOnWhereTheSamplesFallBetweenPackets(t *testing.T) {
	at := func(milliseconds int64) time.Time { return time.UnixMilli(1e9 + milliseconds) }
	// There are 300 bytes every 300 ms, so a second has three packets or four.
	assert.InDelta(t, 1000, rate(900, at(0), at(900), at(10), at(1010)), 0.01)
	assert.InDelta(t, 1000, rate(1200, at(0), at(1200), at(290), at(1290)), 0.01)
	assert.InDelta(t, 900, rate(900, at(-60_000), at(900), at(0), at(1000)), 0.01, "a pause before the stream is no part of it")
}

func TestTheStatesOfABulkIOInputPort(t *testing.T) {
	// Five packets of 200 bytes come in a second.
	port := func(second int64, depth, sinceLast float64) PortSample {
		statistics := bulkio.Statistics{Bytes: 1800, Span: 1.8, SinceLast: sinceLast, QueueDepth: depth}
		return PortSample{at: time.Unix(second, 0), input: bulkio.Input{Statistics: statistics, Waiting: depth > 0.01, Full: depth == 1}}
	}
	flushed, silent := port(1, 0.6, 0.1), PortSample{err: errSilent}
	flushed.input.SinceFlush = new(1.5)
	for name, c := range map[string]struct {
		before, after PortSample
		state         api.FlowState
		rate          float64
	}{
		"read at once":        {port(0, 0.01, 0.1), port(1, 0.01, 0.1), api.FlowFlowing, 1000},
		"a stale rate":        {port(0, 0.01, 5), port(1, 0.01, 6), api.FlowIdle, 0},
		"a queue that grows":  {port(0, 0.2, 0.1), port(1, 0.25, 0.1), api.FlowBlocked, 0},
		"a flush":             {port(0, 0.9, 0.1), flushed, api.FlowBlocked, 0},
		"full, and read":      {port(0, 1, 0.1), port(1, 1, 0.1), api.FlowFlowing, 1000},
		"full, and not read":  {port(0, 1, 5), port(1, 1, 6), api.FlowBlocked, 0},
		"a frozen process":    {silent, silent, api.FlowBlocked, 0},
		"slow to answer once": {silent, port(1, 0.01, 0.1), api.FlowFlowing, 1000},
	} {
		reading := c.after.InputSince(c.before)
		assert.Equal(t, c.state, reading.State, name)
		assert.InDelta(t, c.rate, *reading.BytesPerSecond, 0.01, name)
	}
}
