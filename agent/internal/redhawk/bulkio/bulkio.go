// Package bulkio receives what a REDHAWK output port sends, carries it over a stream, and
// pushes it to an input port. A slow reader loses packets, and the sender never waits for it.
package bulkio

import (
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
)

// Type is the interface of a port, such as "dataFloat".
type Type string

// The types whose packets do not hold a sequence of numbers.
const (
	Bit  Type = "dataBit"
	File Type = "dataFile"
	XML  Type = "dataXML"
)

var elementSizes = map[Type]int{
	"dataChar": 1, "dataOctet": 1, "dataShort": 2, "dataUshort": 2, "dataLong": 4, "dataUlong": 4, "dataFloat": 4,
	"dataLongLong": 8, "dataUlongLong": 8, "dataDouble": 8, Bit: 1, File: 1, XML: 1,
}

// TypeOf returns the type with a repository id, and whether its ports push packets. Those of SDDS and VITA 49 do not.
func TypeOf(repositoryID string) (Type, bool) {
	t := Type(strings.TrimSuffix(strings.TrimPrefix(repositoryID, "IDL:BULKIO/"), ":1.0"))
	return t, t.ElementSize() > 0
}

// ElementSize is the number of bytes in one number. A complex sample has two.
func (t Type) ElementSize() int { return elementSizes[t] }

// Interfaces returns the repository ids of an input port. They leave out the one by
// which a sender would negotiate shared memory, so it uses CORBA.
func (t Type) Interfaces() []string {
	return []string{"IDL:BULKIO/" + string(t) + ":1.0", "IDL:BULKIO/ProvidesPortStatisticsProvider:1.0", "IDL:BULKIO/updateSRI:1.0"}
}

// SRI describes the packets of a stream that follow it.
type SRI struct {
	Version        int32
	XStart, XDelta float64
	XUnits         uint16
	Subsize        int32
	YStart, YDelta float64
	YUnits         uint16
	// Mode is 1 for complex samples.
	Mode     uint16
	StreamID string
	Blocking bool
	Keywords []sca.Value
}

func readSRI(d *giop.Decoder) *SRI {
	return &SRI{
		Version: d.Long(), XStart: d.Double(), XDelta: d.Double(), XUnits: d.Ushort(), Subsize: d.Long(),
		YStart: d.Double(), YDelta: d.Double(), YUnits: d.Ushort(), Mode: d.Ushort(),
		StreamID: d.Text(), Blocking: d.Bool(), Keywords: sca.ReadValues(d),
	}
}

func (s *SRI) write(e *giop.Encoder) {
	e.Long(s.Version)
	e.Double(s.XStart)
	e.Double(s.XDelta)
	e.Ushort(s.XUnits)
	e.Long(s.Subsize)
	e.Double(s.YStart)
	e.Double(s.YDelta)
	e.Ushort(s.YUnits)
	e.Ushort(s.Mode)
	e.Text(s.StreamID)
	e.Bool(s.Blocking)
	sca.WriteValues(e, s.Keywords)
}

// Time is that of a packet's first sample. It is valid if Status is 1.
type Time struct {
	Mode, Status                            uint16
	Offset, WholeSeconds, FractionalSeconds float64
}

// Packet is one push of data.
type Packet struct {
	// Data has little-endian numbers, or the text of XML and File. Bits is how many of its bits count for Bit.
	Data     []byte
	Bits     uint32
	Time     Time
	EOS      bool
	StreamID string
}

func readPacket(d *giop.Decoder, t Type) *Packet {
	p := &Packet{}
	if t == XML || t == File {
		p.Data = []byte(d.Text())
	} else {
		p.Data = d.Numbers(t.ElementSize())
	}
	if t == Bit {
		p.Bits = d.Ulong()
	}
	if t != XML {
		p.Time = Time{d.Ushort(), d.Ushort(), d.Double(), d.Double(), d.Double()}
	}
	p.EOS, p.StreamID = d.Bool(), d.Text()
	return p
}

func (p *Packet) write(e *giop.Encoder, t Type) {
	if t == XML || t == File {
		e.Text(string(p.Data))
	} else {
		e.Numbers(p.Data, t.ElementSize())
	}
	if t == Bit {
		e.Ulong(p.Bits)
	}
	if t != XML {
		e.Ushort(p.Time.Mode)
		e.Ushort(p.Time.Status)
		e.Double(p.Time.Offset)
		e.Double(p.Time.WholeSeconds)
		e.Double(p.Time.FractionalSeconds)
	}
	e.Bool(p.EOS)
	e.Text(p.StreamID)
}
