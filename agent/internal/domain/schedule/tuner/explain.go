package tuner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// radiosNamed is how many radios an explanation names before it counts the others.
const radiosNamed = 8

// Refusal says why a requester gets no tuner.
type Refusal struct {
	Requester int
	Request   *Request
	// Needs complete "it needs", and Offers say of each radio why it will not do.
	Needs, Offers []string
}

// verdict is why one radio does not meet a request.
type verdict struct {
	radio *Radio
	text  string
	// need names what the radio cannot do, if that is the reason.
	need string
	// able is set if its tuners could meet the request, and available if nothing but the requester's other requests is in the way.
	able, available bool
	// outOfReach is set if no node that is left to the requester reaches it. Another request may be why none is left.
	outOfReach bool
}

// Explain words why some requesters cannot have their tuners. objection says why a node
// cannot take them, as in "which is cordoned", or returns "".
func (m *Matcher) Explain(requesters []int, objection func(node string) string) Refusal {
	var blamed Refusal
	var outOfReach *Refusal
	for _, i := range requesters {
		for _, r := range m.requesters[i].requests {
			verdicts := m.verdicts(r, objection)
			blamed = Refusal{Requester: i, Request: r.given, Needs: r.describe(verdicts), Offers: r.offers(verdicts)}
			switch {
			case slices.ContainsFunc(verdicts, func(v verdict) bool { return v.available }):
			case slices.ContainsFunc(verdicts, func(v verdict) bool { return v.outOfReach }):
				outOfReach = cmp.Or(outOfReach, new(blamed))
			default:
				return blamed
			}
		}
	}
	if outOfReach != nil {
		return *outOfReach
	}
	count := 0
	for _, i := range requesters {
		count += len(m.requesters[i].requests)
	}
	if count > 1 {
		blamed.Needs = []string{fmt.Sprintf("%d tuners or devices at once", count)}
	}
	return blamed
}

// verdicts has one for each radio that the request could be meant for.
func (m *Matcher) verdicts(r *request, objection func(node string) string) (verdicts []verdict) {
	var radios []*Radio
	slotsOf := map[*Radio][]int{}
	for i, s := range m.slots {
		if slotsOf[s.radio] == nil && (r.radio == "" || s.radio.Named(r.radio)) {
			radios = append(radios, s.radio)
		}
		slotsOf[s.radio] = append(slotsOf[s.radio], i)
	}
	for _, radio := range radios {
		// Services and other devices without tuners are not worth a mention among radios.
		if !radio.Device || len(radio.Tuners) > 0 || r.radio != "" || r.uses || radio.Closed != "" {
			verdicts = append(verdicts, m.verdict(r, radio, slotsOf[radio], objection))
		}
	}
	return verdicts
}

func (m *Matcher) verdict(r *request, radio *Radio, slots []int, objection func(node string) string) verdict {
	v := verdict{radio: radio, text: m.objection(r, radio)}
	if v.text != "" {
		return v
	}
	slots = slices.DeleteFunc(slots, func(i int) bool { return !m.slots[i].meets(&r.need) })
	if len(slots) == 0 {
		v.need, v.text = describeShortfall(radio, &r.need)
		return v
	}
	v.able, v.text = true, m.describeUse(r, slots)
	if v.text != "" {
		return v
	}
	if why := objection(radio.Node); why != "" && (r.collocated || !radio.Reachable) {
		v.text = "is on " + radio.Node + ", " + why
		return v
	}
	v.available, v.text = true, "cannot serve it together with the other requests"
	switch {
	case !r.collocated && !slices.ContainsFunc(slots, r.possible.has):
		v.available, v.outOfReach, v.text = false, true, "is on "+radio.Node+", and the nodes that could take it have no corba_address"
	case r.controls && len(r.of.requests) > 1:
		noun := "tuners"
		if len(radio.Tuners) == 1 {
			noun = "tuner"
		}
		v.text = fmt.Sprintf("on %s has %d %s", radio.Node, len(radio.Tuners), noun)
	}
	return v
}

// describeUse says who is in the way on the slots of one radio, or returns "" if nobody is.
func (m *Matcher) describeUse(r *request, slots []int) string {
	var holders []string
	verb := "is held by "
	for _, i := range slots {
		s, c := &m.slots[i], m.taken[i]
		holder := s.holder
		if c != nil && (c[0].of != r.of || r.listens) {
			holder = &Hold{Holder: c[0].of.Name, AllocationID: c[0].allocationID, TunerGrant: api.TunerGrant{TunerSettings: c[0].TunerSettings}}
			if !slices.ContainsFunc(c[0].of.Had, s.radio.Covers) {
				verb = "would be held by "
			}
		}
		switch {
		case r.listens && holder == nil:
		case r.listens && !r.hears(holder.AllocationID, holder.TunerSettings):
			holders = append(holders, holder.Holder+holder.describeSettings())
		case r.controls && holder != nil:
			holders = append(holders, holder.Holder)
		default:
			return ""
		}
	}
	slices.Sort(holders)
	holders = slices.Compact(holders)
	switch {
	case len(holders) == 0:
		return "has no controller to listen to"
	case len(holders) > radiosNamed:
		return fmt.Sprintf("%s%s and %d more", verb, strings.Join(holders[:radiosNamed], ", "), len(holders)-radiosNamed)
	}
	return verb + strings.Join(holders, ", ")
}

func (h *Hold) describeSettings() (text string) {
	if h.CenterFrequency != 0 {
		text += " at " + api.FormatHertz(h.CenterFrequency)
	}
	if h.SampleRate != 0 {
		text += " with " + api.FormatSampleRate(h.SampleRate)
	}
	return text
}

// describeShortfall says what a radio cannot do, going by the tuner that comes closest.
func describeShortfall(radio *Radio, n *need) (need, offer string) {
	tuners := tunersOf(radio)
	if len(tuners) == 0 {
		return "", "has no tuners"
	}
	slices.Reverse(tuners) // Of those that come equally close, the widest is the one to speak of.
	t := slices.MaxFunc(tuners, func(a, b tuner) int { return cmp.Compare(a.shortfall(n), b.shortfall(n)) })
	switch t.shortfall(n) {
	case wrongType:
		if t.tunerType == n.tunerType {
			return "", "takes no listeners"
		}
		return "type " + n.tunerType, "has type " + t.tunerType
	case wrongGroup:
		return "group " + n.group, fmt.Sprintf("has group %q", t.group)
	case wrongFlow:
		return "RF flow " + n.flow, fmt.Sprintf("has RF flow %q", t.flow)
	case wrongFrequency:
		if gap, inGap := api.GapAround(t.frequencyGaps, n.CenterFrequency); inGap {
			return "", "has a gap from " + api.FormatHertz(gap.From) + " to " + api.FormatHertz(gap.To)
		}
		return "", describeLimit(n.CenterFrequency, t.minFrequency, t.maxFrequency, api.FormatHertz)
	case wrongRate:
		need = api.FormatSampleRate(n.SampleRate)
		if n.SampleRate >= t.minRate && t.nextRate(n.SampleRate) <= t.maxRate {
			return need, "has no such rate, and its next is " + api.FormatSampleRate(t.nextRate(n.SampleRate))
		}
		return need, describeLimit(n.SampleRate, t.minRate, t.maxRate, api.FormatSampleRate)
	}
	return "a bandwidth of " + api.FormatHertz(n.Bandwidth), "has a bandwidth of up to " + api.FormatHertz(t.maxBandwidth)
}

func describeLimit(value, least, most float64, format func(float64) string) string {
	if value < least {
		return "starts at " + format(least)
	}
	return "reaches " + format(most)
}

// describe names the frequency of a request, and whatever else some radio cannot do.
func (r *request) describe(verdicts []verdict) (needs []string) {
	frequency := api.FormatHertz(r.CenterFrequency)
	switch {
	case r.listensTo != "":
		needs = []string{"to listen to allocation " + r.listensTo}
	case r.listens && r.CenterFrequency != 0:
		needs = []string{"to listen" + (&Hold{TunerGrant: api.TunerGrant{TunerSettings: r.TunerSettings}}).describeSettings()}
	case r.listens:
		needs = []string{"to listen to a tuner"}
	case !r.controls:
		needs = []string{"a device"}
	case r.CenterFrequency != 0:
		needs = []string{frequency}
	default:
		needs = []string{"a tuner"}
	}
	for _, v := range verdicts {
		if v.need != "" && !slices.Contains(needs, v.need) {
			needs = append(needs, v.need)
		}
	}
	if r.uses || len(r.of.requests) > 1 {
		needs[len(needs)-1] += " for " + r.given.ID
	}
	return needs
}

// offers words the verdicts. Of many, it names those radios first that could do the job.
func (r *request) offers(verdicts []verdict) (offers []string) {
	switch {
	case len(verdicts) > radiosNamed:
		unable := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return v.able })
		verdicts = append(slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return !v.able }), unable...)
	case len(verdicts) > 0:
	case r.radio != "":
		return []string{"there is no rh_radio or rh_device named " + r.radio}
	case r.needsDevice():
		return []string{"there is no rh_device for it"}
	default:
		return []string{"there is no rh_radio"}
	}
	for _, v := range verdicts[:min(len(verdicts), radiosNamed)] {
		offers = append(offers, v.radio.Name+" "+v.text)
	}
	if others := len(verdicts) - radiosNamed; others > 0 {
		offers = append(offers, fmt.Sprintf("%d more cannot serve it either", others))
	}
	return offers
}
