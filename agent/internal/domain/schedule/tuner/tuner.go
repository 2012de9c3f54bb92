package tuner

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// tuner is an api.Tuner with every limit filled in.
type tuner struct {
	abilities
	// rates are sorted, and nil if it takes any rate within its limits.
	rates                   []float64
	frequencyGaps, rateGaps []api.Band
	name                    string
	channel                 int64
}

type abilities struct {
	minFrequency, maxFrequency, minRate, maxRate, maxBandwidth float64
	tunerType, group, flow                                     string
	ofDevice                                                   bool
}

// tunersOf returns a radio's tuners, the narrowest first.
func tunersOf(radio *Radio) []tuner {
	tuners, channels, unlimited := make([]tuner, 0, len(radio.Tuners)), api.Channels(radio.Tuners), math.Inf(1)
	for name, given := range radio.Tuners {
		t := tuner{name: name, channel: channels[name], frequencyGaps: given.FrequencyGaps, rateGaps: given.SampleRateGaps, abilities: abilities{
			minFrequency: api.Value(given.MinFrequency, 0), maxFrequency: api.Value(given.MaxFrequency, unlimited),
			minRate: api.Value(given.MinSampleRate, 0), maxRate: api.Value(given.MaxSampleRate, unlimited),
			tunerType: given.TypeName(), group: api.Value(given.GroupID, ""), flow: api.Value(given.RFFlowID, ""), ofDevice: radio.Device,
		}}
		if len(given.SampleRates) > 0 {
			t.rates = slices.Sorted(slices.Values(given.SampleRates))
			t.maxRate = min(t.maxRate, t.rates[len(t.rates)-1])
		}
		// Complex samples cannot carry a band that is wider than their rate.
		t.maxBandwidth = api.Value(given.MaxBandwidth, t.maxRate)
		tuners = append(tuners, t)
	}
	slices.SortFunc(tuners, func(a, b tuner) int {
		return cmp.Or(cmp.Compare(a.span(), b.span()), cmp.Compare(a.maxRate, b.maxRate), cmp.Compare(a.channel, b.channel), cmp.Compare(a.name, b.name))
	})
	return tuners
}

func (t *tuner) span() float64 { return t.maxFrequency - t.minFrequency }

func doTheSame(t, other tuner) bool {
	return t.abilities == other.abilities && slices.Equal(t.rates, other.rates) &&
		slices.Equal(t.frequencyGaps, other.frequencyGaps) && slices.Equal(t.rateGaps, other.rateGaps)
}

// need is an api.TunerRequest with its defaults filled in.
type need struct {
	api.TunerSettings
	tunerType, group, flow, radio string
	// The tolerances are the factors by which a value may be exceeded. They differ between the kinds of radio
	// if the request sets none, since a plain program may not expect another rate than it asked for.
	radioRateFactor, deviceRateFactor, bandwidthFactor float64
	// Of the three kinds of request, one that neither controls nor listens asks only for a device.
	controls, listens       bool
	allocationID, listensTo string
	uses, collocated        bool
}

func needOf(r *Request) need {
	t := api.Value(r.Tuner, api.TunerRequest{})
	factor := func(percent *float64, fallback float64) float64 { return 1 + api.Value(percent, fallback)/100 }
	listens := api.Value(t.Listen, false) || r.ListensTo != ""
	return need{
		TunerSettings: api.TunerSettings{CenterFrequency: api.Value(t.CenterFrequency, 0), SampleRate: api.Value(t.SampleRate, 0), Bandwidth: api.Value(t.Bandwidth, 0)},
		tunerType:     api.Value(t.Type, api.DefaultTunerType), group: api.Value(t.GroupID, ""), flow: api.Value(t.RFFlowID, ""), radio: api.Value(t.Radio, ""),
		radioRateFactor: factor(t.SampleRateTolerance, 0), deviceRateFactor: factor(t.SampleRateTolerance, api.DefaultTolerance),
		bandwidthFactor: factor(t.BandwidthTolerance, api.DefaultTolerance),
		controls:        r.Tuner != nil && !listens, listens: listens,
		allocationID: r.AllocationID, listensTo: r.ListensTo, uses: r.Uses, collocated: r.Collocated,
	}
}

// needsDevice reports whether it asks for something that an rh_radio does not have.
func (n *need) needsDevice() bool { return n.uses || n.listens || n.group != "" || n.flow != "" }

// expectsPlainRadio reports whether it is to get an rh_radio, if the domain has any. A program
// that expects to open a radio could do nothing with the tuner of a device.
func (n *need) expectsPlainRadio() bool { return n.radio == "" && !n.needsDevice() }

// shortfall is the first respect in which a tuner does not meet a need. Of two, the greater came closer.
type shortfall int

const (
	noShortfall shortfall = iota
	wrongType
	wrongGroup
	wrongFlow
	wrongFrequency
	wrongRate
	wrongBandwidth
)

func (t *tuner) shortfall(n *need) shortfall {
	switch {
	case n.listens && (t.tunerType == "TX" || t.tunerType == "CHANNELIZER"): // FRONTEND gives these no listeners.
		return wrongType
	case n.listensTo != "":
		return noShortfall
	case t.tunerType != n.tunerType:
		return wrongType
	case n.group != "" && t.group != n.group:
		return wrongGroup
	case n.flow != "" && t.flow != n.flow:
		return wrongFlow
	case n.listens: // The rest is up to its controller.
		return noShortfall
	case n.CenterFrequency != 0 && !t.tunesTo(n.CenterFrequency):
		return wrongFrequency
	case n.SampleRate != 0 && t.rateFor(n) == 0:
		return wrongRate
	case n.Bandwidth > t.maxBandwidth:
		return wrongBandwidth
	}
	return noShortfall
}

func (t *tuner) tunesTo(frequency float64) bool {
	_, inGap := api.GapAround(t.frequencyGaps, frequency)
	return t.minFrequency <= frequency && frequency <= t.maxFrequency && !inGap
}

// roundoff keeps a value that has been through arithmetic, such as a probed rate, equal to the one that a user wrote.
const roundoff = 1 + 1e-9

// sixDigits is the greatest relative error of a rate that a probe has listed, as 2.08333 MS/s for 25 MS/s ÷ 12.
const sixDigits = 5e-6

// rateFor returns the lowest rate of the tuner that is within a need's tolerance, or 0.
func (t *tuner) rateFor(n *need) float64 {
	factor := n.radioRateFactor
	if t.ofDevice {
		factor = n.deviceRateFactor
	}
	if slices.ContainsFunc(t.rates, func(listed float64) bool { return math.Abs(listed-n.SampleRate) <= listed*sixDigits }) {
		return n.SampleRate
	}
	if rate := t.nextRate(n.SampleRate); rate <= min(t.maxRate, n.SampleRate*factor)*roundoff {
		return rate
	}
	return 0
}

// nextRate returns the lowest rate from a given one upwards that the tuner's minimum, and its list or its gaps, allow. It may be above its maximum.
func (t *tuner) nextRate(rate float64) float64 {
	rate = max(rate, t.minRate)
	if t.rates != nil {
		i, _ := slices.BinarySearch(t.rates, rate/roundoff)
		if i == len(t.rates) {
			return math.Inf(1)
		}
		return t.rates[i]
	}
	if gap, inGap := api.GapAround(t.rateGaps, rate); inGap {
		return t.nextRate(gap.To)
	}
	return rate
}

// hears reports whether a listener can join a controller with that allocation id and those settings.
// As in FRONTEND, the controller's band must contain the listener's, and meet its tolerances.
func (n *need) hears(allocationID string, tuned api.TunerSettings) bool {
	if n.listensTo != "" {
		return n.listensTo == allocationID || n.listensTo == idInProfile(allocationID)
	}
	within := func(asked, is, factor float64) bool {
		return asked == 0 || is == 0 || asked <= is && is <= asked*factor*roundoff
	}
	margin := max(cmp.Or(tuned.Bandwidth, tuned.SampleRate)-cmp.Or(n.Bandwidth, n.SampleRate), 0) / 2
	return (n.CenterFrequency == 0 || math.Abs(n.CenterFrequency-tuned.CenterFrequency) <= margin) &&
		within(n.SampleRate, tuned.SampleRate, n.deviceRateFactor) && within(n.Bandwidth, tuned.Bandwidth, n.bandwidthFactor)
}

// idInProfile returns an allocation id without the name of its waveform, as "rx" of "rx@fm".
func idInProfile(allocationID string) string {
	id, _, _ := strings.Cut(allocationID, "@")
	return id
}
