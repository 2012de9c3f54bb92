package bulkio

import (
	"bytes"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

func push(t *testing.T, r *Receiver, f Frame) {
	arguments, err := giop.Marshal(f.WriteArguments)
	require.NoError(t, err)
	require.NoError(t, Servant(f.Type, r.Add)(f.Operation(), giop.NewDecoder(arguments), nil))
}

// reading starts a Receiver's stream, and returns a function that gives the next frame.
func reading(t *testing.T, r *Receiver) func() Frame {
	stream, sent := io.Pipe()
	t.Cleanup(func() { _ = stream.Close() })
	go func() { _ = r.Send(t.Context(), sent) }()
	return func() Frame {
		f, err := ReadFrame(stream)
		require.NoError(t, err)
		return f
	}
}

func TestEveryTypeArrivesAsItWasSent(t *testing.T) {
	for portType := range elementSizes {
		packet := &Packet{Data: []byte("abcdefgh"), Time: Time{1, 1, 0, 7, 0.5}, StreamID: "s"}
		switch portType {
		case XML:
			packet.Time = Time{}
		case Bit:
			packet.Bits = 61
		}
		r := NewReceiver()
		next := reading(t, r)
		for _, f := range []Frame{{Type: portType, SRI: &SRI{XDelta: 0.25, Mode: 1, StreamID: "s"}}, {Type: portType, Packet: packet}} {
			push(t, r, f)
			assert.Equal(t, f, next(), portType)
		}
	}
}

func TestASlowReaderLosesDataButNoSRIOrEnd(t *testing.T) {
	const size, packets = 1 << 20, 20
	r := NewReceiver()
	data := Frame{Type: "dataFloat", Packet: &Packet{Data: make([]byte, size)}}
	for range packets - 1 {
		push(t, r, data)
	}
	push(t, r, Frame{Type: "dataFloat", SRI: &SRI{XDelta: 2}})
	data.Packet.EOS = true
	push(t, r, data)

	var arrived, dropped, sris int
	for next, ended := reading(t, r), false; !ended; {
		f := next()
		switch {
		case f.Gap != nil:
			dropped += int(f.Gap.Bytes)
		case f.SRI != nil:
			sris++
		default:
			arrived, ended = arrived+len(f.Packet.Data), f.Packet.EOS
		}
	}
	assert.Equal(t, 1, sris)
	assert.LessOrEqual(t, arrived, QueueBytes)
	assert.Equal(t, size*packets, arrived+dropped)
	assert.False(t, r.Ended())
}

func TestAReceiverThatIsNotReadGivesUpRatherThanGrow(t *testing.T) {
	r := NewReceiver()
	for range 20 {
		push(t, r, Frame{Type: "dataFloat", SRI: &SRI{StreamID: string(bytes.Repeat([]byte("s"), 1<<20))}})
	}
	assert.True(t, r.Ended())
	assert.Less(t, r.held, QueueBytes+overflowBytes+2<<20)
}

func TestAStalledReaderPausesTheReceiverUntilItReadsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := NewReceiver()
		packet := func(id string, size int, last bool) {
			push(t, r, Frame{Type: "dataOctet", Packet: &Packet{Data: make([]byte, size), StreamID: id, EOS: last}})
		}
		packet("a", 2*QueueBytes, false)
		assert.False(t, r.PauseIfStalled(), "nothing has been dropped")
		packet("a", 10, false)
		packet("b", 7, false)
		packet("a", 10, false)
		require.True(t, r.PauseIfStalled())
		packet("a", 0, true)
		time.Sleep(time.Minute)
		assert.False(t, r.ResumeIfRead())

		next := reading(t, r)
		assert.Len(t, next().Packet.Data, 2*QueueBytes, "a packet may be larger than the queue")
		assert.Equal(t, []*Gap{{StreamID: "a", Bytes: 20}, {StreamID: "b", Bytes: 7}}, []*Gap{next().Gap, next().Gap})
		require.True(t, r.ResumeIfRead())
		assert.Equal(t, &Gap{Paused: time.Minute}, next().Gap, "the end that disconnecting brings is not passed on")
	})
}

func FuzzReadFrame(f *testing.F) {
	encoded, _ := Frame{Type: "dataShort", Packet: &Packet{Data: []byte{1, 2}}}.encode()
	f.Add(append([]byte{byte(len(encoded)), 0, 0, 0}, encoded...))
	f.Add([]byte{255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := ReadFrame(bytes.NewReader(data))
		if err == nil {
			assert.True(t, frame.SRI != nil || frame.Packet != nil || frame.Gap != nil || frame.Note != nil)
		}
	})
}
