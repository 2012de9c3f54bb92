package giop

import (
	"bytes"
	"encoding/binary"
)

// RawAny is an any that is passed on as bytes: little-endian CDR that begins at a multiple of 8.
type RawAny []byte

// NewRawAny encodes a value.
func NewRawAny(value Any) (RawAny, error) {
	e := Encoder{littleEndian: true}
	e.Any(value)
	return e.Bytes()
}

// Decode returns the value.
func (r RawAny) Decode() (Any, error) {
	d := newDecoder(r, true)
	value := d.Any()
	return value, d.err
}

// RawAny reads and checks an any. If the sender used the form of a RawAny, as
// omniORB does for a first argument on a little-endian machine, the bytes are its own.
func (d *Decoder) RawAny() RawAny {
	start := d.position
	verbatim := d.order == binary.LittleEndian && start == d.aligned(8) && len(d.restarts) == 0 && len(d.types) == 0
	d.checkOnly = verbatim
	value := d.Any()
	d.checkOnly = false
	if d.err != nil {
		return nil
	}
	if verbatim {
		return bytes.Clone(d.data[start:d.position])
	}
	raw, err := NewRawAny(value)
	if err != nil {
		d.fail("%s", err)
	}
	return raw
}

// RawAny writes an any, and encodes it anew only if its bytes do not fit here.
func (e *Encoder) RawAny(r RawAny) {
	if e.littleEndian && len(e.data)%8 == 0 {
		e.data = append(e.data, r...)
		return
	}
	value, err := r.Decode()
	if err != nil {
		e.fail(err)
		return
	}
	e.Any(value)
}
