package giop

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// Encoder writes CDR. The zero value writes big-endian. It keeps its first
// error for Bytes to return.
type Encoder struct {
	littleEndian bool
	data         []byte
	err          error
}

// Bytes returns what was written.
func (e *Encoder) Bytes() ([]byte, error) { return e.data, e.err }

func (e *Encoder) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *Encoder) align(size int) {
	for len(e.data)%size != 0 {
		e.data = append(e.data, 0)
	}
}

// number writes a value of a fixed size at a multiple of that size.
func (e *Encoder) number(value any) {
	e.align(binary.Size(value))
	data, err := binary.Append(e.data, byteOrder(e.littleEndian), value)
	if err != nil {
		e.fail(fmt.Errorf("cannot send a %T: %w", value, err))
		return
	}
	e.data = data
}

// Bool writes a boolean.
func (e *Encoder) Bool(value bool) { e.number(value) }

// Octet writes an octet.
func (e *Encoder) Octet(value byte) { e.data = append(e.data, value) }

// Ushort writes an unsigned short.
func (e *Encoder) Ushort(value uint16) { e.number(value) }

// UlongLong writes an unsigned long long.
func (e *Encoder) UlongLong(value uint64) { e.number(value) }

// Float writes a float.
func (e *Encoder) Float(value float32) { e.number(value) }

// Double writes a double.
func (e *Encoder) Double(value float64) { e.number(value) }

// Ulong writes an unsigned long.
func (e *Encoder) Ulong(value uint32) { e.number(value) }

// Long writes a long.
func (e *Encoder) Long(value int32) { e.number(value) }

// Length begins a sequence.
func (e *Encoder) Length(length int) { e.Ulong(uint32(length)) }

// Text writes a string.
func (e *Encoder) Text(value string) {
	if strings.Contains(value, "\x00") {
		e.fail(errors.New("a CORBA string cannot hold a NUL"))
	}
	e.Length(len(value) + 1)
	e.data = append(append(e.data, value...), 0)
}

// Octets writes a sequence of octets.
func (e *Encoder) Octets(value []byte) {
	e.Length(len(value))
	e.data = append(e.data, value...)
}

// encapsulate makes a stream that has its own alignment and byte order.
func (e *Encoder) encapsulate(write func(*Encoder)) []byte {
	inner := Encoder{littleEndian: e.littleEndian}
	inner.Bool(inner.littleEndian)
	write(&inner)
	e.fail(inner.err)
	return inner.data
}

func byteOrder(littleEndian bool) binary.ByteOrder {
	if littleEndian {
		return binary.LittleEndian
	}
	return binary.BigEndian
}
