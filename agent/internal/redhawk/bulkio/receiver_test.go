package bulkio

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

func push(t *testing.T, r *Receiver, f Frame) {
	arguments, err := giop.Marshal(f.WriteArguments)
	require.NoError(t, err)
	require.NoError(t, r.Serve(f.Operation(), giop.NewDecoder(arguments), nil))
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
		r := NewReceiver(portType)
		next := reading(t, r)
		for _, f := range []Frame{{Type: portType, SRI: &SRI{XDelta: 0.25, Mode: 1, StreamID: "s"}}, {Type: portType, Packet: packet}} {
			push(t, r, f)
			assert.Equal(t, f, next(), portType)
		}
	}
}

func TestASlowReaderLosesDataButNoSRIOrEnd(t *testing.T) {
	const size, packets = 1 << 20, 20
	r := NewReceiver("dataFloat")
	data := Frame{Type: r.portType, Packet: &Packet{Data: make([]byte, size)}}
	for range packets - 1 {
		push(t, r, data)
	}
	push(t, r, Frame{Type: r.portType, SRI: &SRI{XDelta: 2}})
	data.Packet.EOS = true
	push(t, r, data)

	var arrived, dropped, sris int
	for next, ended := reading(t, r), false; !ended; {
		f := next()
		dropped += int(f.Dropped)
		if f.SRI != nil {
			sris++
		} else {
			arrived, ended = arrived+len(f.Packet.Data), f.Packet.EOS
		}
	}
	assert.Equal(t, 1, sris)
	assert.LessOrEqual(t, arrived, QueueBytes)
	assert.Equal(t, size*packets, arrived+dropped)
	assert.False(t, r.Overrun())
}

func TestAReceiverThatIsNotReadGivesUpRatherThanGrow(t *testing.T) {
	r := NewReceiver("dataFloat")
	for range 20 {
		push(t, r, Frame{Type: r.portType, SRI: &SRI{StreamID: string(bytes.Repeat([]byte("s"), 1<<20))}})
	}
	assert.True(t, r.Overrun())
	assert.Less(t, r.held, giveUpBytes+2<<20)
}

func FuzzReadFrame(f *testing.F) {
	encoded, _ := Frame{Type: "dataShort", Packet: &Packet{Data: []byte{1, 2}}}.encode()
	f.Add(append([]byte{byte(len(encoded)), 0, 0, 0}, encoded...))
	f.Add([]byte{255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := ReadFrame(bytes.NewReader(data))
		if err == nil {
			assert.NotEqual(t, frame.SRI == nil, frame.Packet == nil)
		}
	})
}
