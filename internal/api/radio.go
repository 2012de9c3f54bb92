package api

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// DefaultTunerType is FRONTEND's name for a receiver that delivers samples.
const DefaultTunerType = "RX_DIGITIZER"

// Limits on radios and on what is asked of them.
const (
	MaxTuners        = 256   // of one radio, and of one component
	MaxTunerRequests = 5_000 // of one waveform
	MaxSampleRates   = 1_000
	MaxGaps          = 1_000
	MaxHertz         = 1e15
	maxArgsBytes     = 1 << 10
)

// RadioSpec describes a radio that programs open themselves. One process holds it at a time.
type RadioSpec struct {
	Name string `json:"name"`
	Node string `json:"node"`
	// Args identify the radio to SoapySDR or UHD, as in "driver=rtlsdr,serial=0001".
	Args string `json:"args"`
	// Tuners is nil if the node is to probe them.
	Tuners map[string]Tuner `json:"tuners,omitzero"`
}

// RadioDecidingPaths are the attributes that decide what a radio can do.
var RadioDecidingPaths = Paths{{"node"}, {"args"}, {"tuners"}}

// Tuner is what one channel of a radio or of a FRONTEND device can do. Values are in hertz.
// A limit that is not set is not known, and refuses nothing.
type Tuner struct {
	Type          *string  `json:"type,omitempty"`
	Channel       *int64   `json:"channel,omitempty"`
	MinFrequency  *float64 `json:"min_frequency,omitempty"`
	MaxFrequency  *float64 `json:"max_frequency,omitempty"`
	MinSampleRate *float64 `json:"min_sample_rate,omitempty"`
	MaxSampleRate *float64 `json:"max_sample_rate,omitempty"`
	// SampleRates lists the rates of a tuner that has only certain ones.
	SampleRates []float64 `json:"sample_rates,omitzero"`
	// The gaps are what it cannot do between its limits.
	FrequencyGaps  []Band   `json:"frequency_gaps,omitzero"`
	SampleRateGaps []Band   `json:"sample_rate_gaps,omitzero"`
	MaxBandwidth   *float64 `json:"max_bandwidth,omitempty"`
	// Only a FRONTEND device has these.
	GroupID  *string `json:"group_id,omitempty"`
	RFFlowID *string `json:"rf_flow_id,omitempty"`
}

// TypeName returns the tuner's type, or the default.
func (t Tuner) TypeName() string { return Value(t.Type, DefaultTunerType) }

// Over returns a declared tuner with what it leaves open taken from a reported one. If it has any limit on
// frequencies, or on rates, it takes none of that kind, so that the two never contradict each other.
func (t Tuner) Over(reported Tuner) Tuner {
	if t.MinFrequency == nil && t.MaxFrequency == nil {
		t.MinFrequency, t.MaxFrequency, t.FrequencyGaps = reported.MinFrequency, reported.MaxFrequency, slices.Concat(t.FrequencyGaps, reported.FrequencyGaps)
	}
	if t.MinSampleRate == nil && t.MaxSampleRate == nil && t.SampleRates == nil {
		t.MinSampleRate, t.MaxSampleRate, t.SampleRateGaps = reported.MinSampleRate, reported.MaxSampleRate, slices.Concat(t.SampleRateGaps, reported.SampleRateGaps)
	}
	t.MaxBandwidth = cmp.Or(t.MaxBandwidth, reported.MaxBandwidth)
	// The device goes by its own word for these, whatever was declared.
	t.Type, t.GroupID, t.RFFlowID = reported.Type, reported.GroupID, reported.RFFlowID
	return t
}

// Channels returns the channel of each tuner. One that sets none gets the lowest
// number that no other tuner of its type has, in the order of their names.
func Channels(tuners map[string]Tuner) map[string]int64 {
	type channel struct {
		tunerType string
		number    int64
	}
	channels, taken := map[string]int64{}, map[channel]bool{}
	for name, t := range tuners {
		if t.Channel != nil {
			channels[name], taken[channel{t.TypeName(), *t.Channel}] = *t.Channel, true
		}
	}
	for name, t := range Sorted(tuners) {
		if t.Channel != nil {
			continue
		}
		free := channel{t.TypeName(), 0}
		for taken[free] {
			free.number++
		}
		channels[name], taken[free] = free.number, true
	}
	return channels
}

// ParseArgs splits a radio's args into their keys and values, as SoapySDR and UHD do.
func ParseArgs(args string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(args, ",") {
		key, value, _ := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); key != "" {
			pairs[key] = strings.TrimSpace(value)
		}
	}
	return pairs
}

// SameHardware reports whether two args may open the same radio of a node. That is so if they
// have the same serial and do not name different drivers, or if one only adds to the other.
func SameHardware(args, otherArgs string) bool {
	one, other, shared := ParseArgs(args), ParseArgs(otherArgs), 0
	if serial := one["serial"]; serial != "" && serial == other["serial"] {
		return one["driver"] == other["driver"] || one["driver"] == "" || other["driver"] == ""
	}
	for key, value := range one {
		if otherValue, has := other[key]; has && otherValue == value {
			shared++
		}
	}
	return shared == min(len(one), len(other))
}

func (s RadioSpec) check(c *checker) {
	c.name(Path{"name"}, s.Name)
	c.name(Path{"node"}, s.Node)
	if len(ParseArgs(s.Args)) == 0 || len(s.Args) > maxArgsBytes || s.Args != Printable(s.Args) || strings.Contains(s.Args, "\n") {
		c.fail(Path{"args"}, `%.80q does not identify a radio: use one line of up to %d bytes, such as "driver=rtlsdr,serial=0001"`, s.Args, maxArgsBytes)
	}
	if s.Tuners != nil && len(s.Tuners) == 0 {
		c.fail(Path{"tuners"}, "a radio needs at least one tuner; leave the attribute out to have them probed")
	}
	if !c.atMost(Path{"tuners"}, len(s.Tuners), MaxTuners, "tuners") {
		return
	}
	channels, owners := Channels(s.Tuners), map[string]string{}
	for name, t := range Sorted(s.Tuners) {
		at := Path{"tuners", name}
		c.identifier(Path{"tuners"}, "tuner", name)
		t.check(c, at)
		channel := t.TypeName() + " channel " + strconv.FormatInt(channels[name], 10)
		if other := owners[channel]; other != "" && !c.unknown.Touch(Path{"tuners"}) {
			c.fail(at.To("channel"), "%s and %s are both %s", other, name, channel)
		}
		owners[channel] = name
	}
}

func (t Tuner) check(c *checker, at Path) {
	c.optionalWord(at.To("type"), t.Type)
	c.count(at.To("channel"), t.Channel, 0, 65535)
	c.hertzRange(at, "frequency", t.MinFrequency, t.MaxFrequency)
	c.hertzRange(at, "sample_rate", t.MinSampleRate, t.MaxSampleRate)
	c.gaps(at.To("frequency_gaps"), t.FrequencyGaps)
	c.gaps(at.To("sample_rate_gaps"), t.SampleRateGaps)
	if t.SampleRates != nil && t.SampleRateGaps != nil {
		c.fail(at.To("sample_rate_gaps"), "sample_rates has all its rates already, so set only one of the two")
	}
	c.optionalWord(at.To("group_id"), t.GroupID)
	c.optionalWord(at.To("rf_flow_id"), t.RFFlowID)
	c.hertz(at.To("max_bandwidth"), t.MaxBandwidth)
	if t.SampleRates != nil && len(t.SampleRates) == 0 {
		c.fail(at.To("sample_rates"), "an empty list allows no rate; leave the attribute out to allow any")
	}
	if c.atMost(at.To("sample_rates"), len(t.SampleRates), MaxSampleRates, "rates") {
		for i := range t.SampleRates {
			c.hertz(at.To("sample_rates", strconv.Itoa(i)), &t.SampleRates[i])
		}
	}
}

func (c *checker) optionalWord(at Path, s *string) {
	if s != nil {
		c.word(at, *s)
	}
}
