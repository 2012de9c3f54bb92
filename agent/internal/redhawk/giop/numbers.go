package giop

import (
	"encoding/binary"
	"slices"
)

// Numbers writes a sequence of numbers of size bytes each, which data has in the encoder's byte order.
func (e *Encoder) Numbers(data []byte, size int) {
	e.Length(len(data) / size)
	if len(data) > 0 {
		e.align(size)
		e.data = append(e.data, data...)
	}
}

// Numbers reads a sequence of numbers of size bytes each, and returns them little-endian.
// They share the message's memory where they can.
func (d *Decoder) Numbers(size int) (data []byte) {
	count := d.length()
	for len(data) < count*size && d.err == nil {
		// The first number finds the alignment, and those up to the next GIOP 1.1 fragment follow it without a gap.
		d.primitive(size)
		start, end := d.position-size, len(d.data)
		if d.err != nil {
			return nil
		}
		if len(d.restarts) > 0 {
			end = d.restarts[0]
		}
		d.position = start + min(count*size-len(data), (end-start)/size*size)
		if data == nil {
			data = slices.Clip(d.data[start:d.position])
		} else {
			data = append(data, d.data[start:d.position]...)
		}
	}
	if d.order == binary.BigEndian {
		for number := range slices.Chunk(data, size) {
			slices.Reverse(number)
		}
	}
	return data
}
