// Package sigmf records the streams of a BulkIO port in the Signal Metadata Format.
package sigmf

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
)

const (
	specVersion = "1.2.5"
	// maxHertz is SigMF's bound on a frequency and on a sample rate.
	maxHertz = 1e12
)

type metadata struct {
	Global      global       `json:"global"`
	Captures    []capture    `json:"captures"`
	Annotations []annotation `json:"annotations"`
}

type global struct {
	format
	Version     string      `json:"core:version"`
	Description string      `json:"core:description"`
	Recorder    string      `json:"core:recorder"`
	Extensions  []extension `json:"core:extensions"`
	StreamID    string      `json:"redhawk:stream_id"`
	PortType    bulkio.Type `json:"redhawk:port_type"`
}

// format is what cannot change within a recording.
type format struct {
	Datatype   string  `json:"core:datatype"`
	SampleRate float64 `json:"core:sample_rate,omitempty"`
	Subsize    int64   `json:"redhawk:subsize,omitempty"`
}

type extension struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Optional bool   `json:"optional"`
}

// capture begins a run of samples that has no gap, and one SRI.
type capture struct {
	SampleStart int64 `json:"core:sample_start"`
	// GlobalIndex also counts the samples that were dropped.
	GlobalIndex int64    `json:"core:global_index"`
	Datetime    string   `json:"core:datetime,omitempty"`
	Frequency   *float64 `json:"core:frequency,omitempty"`
	// SRI is left out if it is that of the capture before.
	SRI json.RawMessage `json:"redhawk:sri,omitempty"`
}

// annotation marks a place between two samples.
type annotation struct {
	SampleStart int64  `json:"core:sample_start"`
	SampleCount int64  `json:"core:sample_count"`
	Label       string `json:"core:label"`
	Comment     string `json:"core:comment,omitempty"`
}

// datatypes lack the letter for real or complex. SigMF has no integers of 64 bits, and no single bits.
var datatypes = map[bulkio.Type]string{
	"dataChar": "i8", "dataOctet": "u8", "dataShort": "i16_le", "dataUshort": "u16_le", "dataLong": "i32_le", "dataUlong": "u32_le",
	"dataFloat": "f32_le", "dataDouble": "f64_le", "dataLongLong": "f64_le", "dataUlongLong": "f64_le", bulkio.Bit: "u8",
}

func formatOf(t bulkio.Type, sri *bulkio.SRI) format {
	f := format{Datatype: "r" + datatypes[t], Subsize: max(0, int64(sri.Subsize))}
	if sri.Complex() {
		f.Datatype = "c" + datatypes[t]
	}
	if rate := sri.SampleRate(); rate >= 1 && rate <= maxHertz {
		f.SampleRate = rate
	}
	return f
}

// convert turns a port's numbers into its datatype, in place, and reports whether any may have been rounded.
func convert(t bulkio.Type, data []byte) (rounded bool) {
	if t != "dataLongLong" && t != "dataUlongLong" {
		return false
	}
	for number := range slices.Chunk(data, t.ElementSize()) {
		value := t.Number(number)
		rounded = rounded || math.Abs(value) >= 1<<53
		binary.LittleEndian.PutUint64(number, math.Float64bits(value))
	}
	return rounded
}

func frequencyOf(sri *bulkio.SRI) *float64 {
	hertz := sri.CenterFrequency()
	if hertz == nil || math.Abs(*hertz) > maxHertz {
		return nil
	}
	return hertz
}

// describe spells an SRI with the names that BulkIO has for its members.
func describe(sri *bulkio.SRI) json.RawMessage {
	keywords := map[string]json.RawMessage{}
	for _, keyword := range sri.Keywords {
		keywords[keyword.ID] = sri.Keyword(keyword.ID)
	}
	members := map[string]any{"xunits": sri.XUnits, "yunits": sri.YUnits, "blocking": sri.Blocking, "keywords": keywords}
	for name, value := range map[string]float64{"xstart": sri.XStart, "xdelta": sri.XDelta, "ystart": sri.YStart, "ydelta": sri.YDelta} {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			members[name] = value
		}
	}
	described, _ := json.Marshal(members) // Every number in it is finite.
	return described
}

// samplesPerSecond is how fast a stream's time stamps advance, or 0 if its SRI does not tell.
func samplesPerSecond(sri *bulkio.SRI) float64 {
	if sri.Subsize > 0 && sri.YUnits == bulkio.UnitsTime && sri.YDelta > 0 {
		return float64(sri.Subsize) / sri.YDelta
	}
	return sri.SampleRate()
}
