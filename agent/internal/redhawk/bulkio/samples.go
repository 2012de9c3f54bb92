package bulkio

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/sca"
)

// The values of an SRI's units that have a meaning here.
const (
	UnitsNone      = 0
	UnitsTime      = 1
	UnitsFrequency = 3
)

// HasSamples reports whether the packets of a type hold numbers or bits, and not text.
func (t Type) HasSamples() bool { return t.ElementSize() > 0 && t != XML && t != File }

// Numbers returns a packet's data with ElementSize bytes for each number. Bits become bytes of 0 or 1.
func (t Type) Numbers(p *Packet) []byte {
	if t != Bit {
		return p.Data
	}
	bits := make([]byte, min(uint64(p.Bits), 8*uint64(len(p.Data))))
	for i := range bits {
		bits[i] = p.Data[i/8] >> (7 - i%8) & 1
	}
	return bits
}

// Number returns the first of what Numbers has returned.
func (t Type) Number(data []byte) float64 {
	order := binary.LittleEndian
	switch t {
	case "dataChar":
		return float64(int8(data[0]))
	case "dataShort":
		return float64(int16(order.Uint16(data)))
	case "dataUshort":
		return float64(order.Uint16(data))
	case "dataLong":
		return float64(int32(order.Uint32(data)))
	case "dataUlong":
		return float64(order.Uint32(data))
	case "dataLongLong":
		return float64(int64(order.Uint64(data)))
	case "dataUlongLong":
		return float64(order.Uint64(data))
	case "dataFloat":
		return float64(math.Float32frombits(order.Uint32(data)))
	case "dataDouble":
		return math.Float64frombits(order.Uint64(data))
	default:
		return float64(data[0])
	}
}

// DefaultSRI is what BulkIO assumes of a stream that has sent none.
func DefaultSRI(streamID string) *SRI {
	return &SRI{Version: 1, XDelta: 1, XUnits: UnitsTime, StreamID: streamID}
}

// Complex reports whether each sample has two numbers.
func (s *SRI) Complex() bool { return s.Mode != 0 }

// SampleSize is the number of bytes in one sample of what Numbers returns.
func (s *SRI) SampleSize(t Type) int {
	if s.Complex() {
		return 2 * t.ElementSize()
	}
	return t.ElementSize()
}

// SampleRate is in samples a second, or 0 if the samples are not spaced in time.
func (s *SRI) SampleRate() float64 {
	rate := 1 / s.XDelta
	if s.XUnits != UnitsTime && s.XUnits != UnitsNone || !(rate > 0) || math.IsInf(rate, 0) {
		return 0
	}
	// The sender has divided once already, and without rounding a rate of 2400000 could come back as 2399999.9999999995.
	rate, _ = strconv.ParseFloat(strconv.FormatFloat(rate, 'g', 14, 64), 64)
	return rate
}

// Keyword returns the value of one as JSON, or nil.
func (s *SRI) Keyword(id string) json.RawMessage {
	for _, keyword := range s.Keywords {
		if keyword.ID == id {
			value, _ := sca.AnyJSON(keyword.Any) // What JSON cannot spell counts as absent.
			return value
		}
	}
	return nil
}

// CenterFrequency is that of the channel, or else that of the collector, in hertz. It is nil if no keyword gives one.
func (s *SRI) CenterFrequency() *float64 {
	for _, id := range []string{"CHAN_RF", "COL_RF"} {
		var hertz *float64
		err := json.Unmarshal(s.Keyword(id), &hertz)
		if err == nil && hertz != nil {
			return hertz
		}
	}
	return nil
}

// UTC returns the zero time for a time stamp that is not valid, or is not between the years 1970 and 9999.
func (t Time) UTC() time.Time {
	const valid, year10000 = 1, 253402300800
	seconds := t.WholeSeconds + t.FractionalSeconds
	if t.Status != valid || !(seconds >= 0 && seconds < year10000) {
		return time.Time{}
	}
	whole, fraction := math.Modf(t.WholeSeconds)
	return time.Unix(int64(whole), int64(math.Round((fraction+t.FractionalSeconds)*1e9))).UTC()
}

// FromCPU reports whether the time was read from a computer's clock, and so varies with when the sender got to run.
func (t Time) FromCPU() bool { return t.Mode == 1 }
