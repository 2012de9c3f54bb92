package bulkio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// Frame is one call of an output port. It has an SRI or a Packet.
//
// On a stream it is its length as a little-endian uint32, and then as little-endian CDR: the
// Type, Dropped, the name of the operation, and the arguments of that operation.
type Frame struct {
	Type Type
	// Dropped counts the bytes of data, of all streams, that were lost since the frame before.
	Dropped uint64
	SRI     *SRI
	Packet  *Packet
}

const (
	pushSRI    = "pushSRI"
	pushPacket = "pushPacket"

	maxFrameSize = 2 * giop.MaxRequestSize
)

// Operation names the call that hands the frame to an input port.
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
		e.UlongLong(f.Dropped)
		e.Text(f.Operation())
		f.WriteArguments(e)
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
	f := Frame{Type: Type(d.Text()), Dropped: d.UlongLong()}
	if f.Type.ElementSize() == 0 || !f.readArguments(d.Text(), d) {
		return Frame{}, errors.New("a frame holds neither an SRI nor a packet of a known type")
	}
	return f, d.Err()
}
