package bulkio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// Frame is one call of an output port, with an SRI or a Packet, or else a Gap or a Note from the port's node.
//
// On a stream it is its length as a little-endian uint32, and then as little-endian CDR: the
// Type, the name of the operation or "gap" or "note", and the arguments or members of that.
type Frame struct {
	Type   Type
	SRI    *SRI
	Packet *Packet
	Gap    *Gap
	Note   *Note
}

// Gap stands where data is missing because the reader was slow.
type Gap struct {
	// Bytes counts the data of one stream that was dropped.
	StreamID string
	Bytes    uint64
	// Paused, in place of those, is how long the port was disconnected. Every stream lacks what it sent meanwhile.
	Paused time.Duration
}

// Note is a sentence for the user. If it is Final, it says why the tap has ended.
type Note struct {
	Text  string
	Final bool
}

const (
	pushSRI    = "pushSRI"
	pushPacket = "pushPacket"
	gapFrame   = "gap"
	noteFrame  = "note"

	// MaxPacketSize bounds a call of an output port. It is 32 times omniORB's default giopMaxMsgSize.
	MaxPacketSize = 64 << 20
	maxFrameSize  = MaxPacketSize + 1<<20
)

// Servant returns an input port of a type, which hands each call to add.
func Servant(t Type, add func(Frame)) giop.Servant {
	return func(operation string, arguments *giop.Decoder, _ *giop.Encoder) error {
		f := Frame{Type: t}
		if !f.readArguments(operation, arguments) {
			return giop.ErrNotServed
		}
		if arguments.Err() == nil {
			add(f)
		}
		return arguments.Err()
	}
}

// Operation names the call that hands an SRI or a Packet to an input port.
func (f Frame) Operation() string {
	if f.SRI != nil {
		return pushSRI
	}
	return pushPacket
}

// WriteArguments writes those of the Operation.
func (f Frame) WriteArguments(e *giop.Encoder) {
	if f.SRI != nil {
		f.SRI.write(e)
	} else {
		f.Packet.write(e, f.Type)
	}
}

// readArguments reports whether the operation is one of an input port.
func (f *Frame) readArguments(operation string, d *giop.Decoder) bool {
	switch operation {
	case pushSRI:
		f.SRI = readSRI(d)
	case pushPacket:
		f.Packet = readPacket(d, f.Type)
	}
	return f.SRI != nil || f.Packet != nil
}

func (f Frame) encode() ([]byte, error) {
	return giop.Marshal(func(e *giop.Encoder) {
		e.Text(string(f.Type))
		switch {
		case f.Gap != nil:
			e.Text(gapFrame)
			e.Text(f.Gap.StreamID)
			e.UlongLong(f.Gap.Bytes)
			e.UlongLong(uint64(f.Gap.Paused))
		case f.Note != nil:
			e.Text(noteFrame)
			e.Text(f.Note.Text)
			e.Bool(f.Note.Final)
		default:
			e.Text(f.Operation())
			f.WriteArguments(e)
		}
	})
}

// ReadFrame reads the next frame that a Receiver has sent. It returns io.EOF when there are no more.
func ReadFrame(r io.Reader) (Frame, error) {
	var length uint32
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return Frame{}, err
	}
	if length > maxFrameSize {
		return Frame{}, fmt.Errorf("a frame has %d bytes, and the limit is %d", length, maxFrameSize)
	}
	data := make([]byte, length)
	if _, err := io.ReadFull(r, data); err != nil {
		return Frame{}, err
	}
	d := giop.NewDecoder(data)
	f := Frame{Type: Type(d.Text())}
	switch kind := d.Text(); {
	case kind == gapFrame:
		f.Gap = &Gap{StreamID: d.Text(), Bytes: d.UlongLong(), Paused: time.Duration(d.UlongLong())}
	case kind == noteFrame:
		f.Note = &Note{Text: d.Text(), Final: d.Bool()}
	case f.Type.ElementSize() == 0 || !f.readArguments(kind, d):
		return Frame{}, errors.New("a frame is of no known kind or type")
	}
	return f, d.Err()
}
