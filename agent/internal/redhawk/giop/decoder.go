package giop

import (
	"encoding/binary"
	"math"
)

// Decoder reads CDR. After its first error, which Err returns, it yields zeros.
type Decoder struct {
	data     []byte
	position int
	origin   int // what alignment counts from
	// restarts are the positions ahead where a GIOP 1.1 fragment begins, and
	// with it alignment.
	restarts []int
	order    binary.ByteOrder
	*progress
}

// progress is shared by a message and the encapsulations in it.
type progress struct {
	err    error
	values int // how many more may be read
	depth  int
	types  map[int]*TypeCode // by position, for indirections
	// checkOnly leaves sequences and arrays empty, for a caller that wants only the bytes.
	checkOnly bool
}

func newDecoder(data []byte, littleEndian bool) *Decoder {
	return &Decoder{data: data, order: byteOrder(littleEndian), progress: &progress{values: min(MaxValues, maxValuesPerByte*len(data))}}
}

func decodeEncapsulation(data []byte) *Decoder {
	d := newDecoder(data, false)
	d.order = byteOrder(d.Bool())
	return d
}

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

func (d *Decoder) fail(format string, arguments ...any) {
	if d.err == nil {
		d.err = malformed(format, arguments...)
	}
}

// countValue counts one value against MaxValues, and reports whether decoding may go on.
func (d *Decoder) countValue() bool {
	d.values--
	if d.values < 0 {
		d.fail("too many values for a message of its size")
	}
	return d.err == nil
}

// descend is countValue for a value that may nest. It is always paired with ascend.
func (d *Decoder) descend() bool {
	d.depth++
	if d.depth > MaxDepth {
		d.fail("nested more than %d deep", MaxDepth)
	}
	return d.countValue()
}

func (d *Decoder) ascend() { d.depth-- }

func (d *Decoder) remaining() int { return len(d.data) - d.position }

func (d *Decoder) aligned(size int) int { return d.position + (d.origin-d.position)&(size-1) }

// primitive returns the next value of that size, which no fragment splits.
func (d *Decoder) primitive(size int) []byte {
	for len(d.restarts) > 0 && d.aligned(size)+size > d.restarts[0] {
		d.position, d.origin = max(d.position, d.restarts[0]), d.restarts[0]-headerSize
		d.restarts = d.restarts[1:]
	}
	start := d.aligned(size)
	if start+size > len(d.data) {
		d.fail("it ends too soon")
	}
	if d.err != nil {
		return make([]byte, size)
	}
	d.position = start + size
	return d.data[start:d.position]
}

func (d *Decoder) octet() byte { return d.primitive(1)[0] }

// Bool reads a boolean.
func (d *Decoder) Bool() bool { return d.octet() != 0 }

// Ushort reads an unsigned short.
func (d *Decoder) Ushort() uint16 { return d.order.Uint16(d.primitive(2)) }

// Ulong reads an unsigned long.
func (d *Decoder) Ulong() uint32 { return d.order.Uint32(d.primitive(4)) }

// Long reads a long.
func (d *Decoder) Long() int32 { return int32(d.Ulong()) }

// UlongLong reads an unsigned long long.
func (d *Decoder) UlongLong() uint64 { return d.order.Uint64(d.primitive(8)) }

// Float reads a float.
func (d *Decoder) Float() float32 { return math.Float32frombits(d.Ulong()) }

// Double reads a double.
func (d *Decoder) Double() float64 { return math.Float64frombits(d.UlongLong()) }

func (d *Decoder) length() int {
	length := d.Ulong()
	if int64(length) > int64(d.remaining()) {
		d.fail("a length of %d with %d bytes left", length, d.remaining())
		return 0
	}
	return int(length)
}

// Sequence calls element to read each element, until there is an error.
func (d *Decoder) Sequence(element func()) {
	for left := d.length(); left > 0 && d.countValue(); left-- {
		element()
	}
}

// Octets reads a sequence of octets, which shares the message's memory.
func (d *Decoder) Octets() []byte { return d.take(d.length()) }

// take returns the next bytes, which share the message's memory.
func (d *Decoder) take(length int) []byte {
	if length > d.remaining() {
		d.fail("it ends too soon")
		return nil
	}
	d.position += length
	return d.data[d.position-length : d.position]
}

// Text reads a string.
func (d *Decoder) Text() string {
	text := d.Octets()
	if len(text) == 0 { // some ORBs write the empty string so
		return ""
	}
	if text[len(text)-1] != 0 {
		d.fail("a string lacks its NUL")
		return ""
	}
	return string(text[:len(text)-1])
}

// encapsulation keeps the message's positions, as an indirection may point out of it.
func (d *Decoder) encapsulation() *Decoder {
	length := len(d.Octets())
	start := d.position - length
	inner := &Decoder{data: d.data[:d.position], position: start, origin: start, progress: d.progress}
	inner.order = byteOrder(inner.Bool())
	return inner
}
