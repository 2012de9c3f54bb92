package api

import (
	"cmp"
	"slices"
	"strconv"
)

// Band is an interval of frequencies or of sample rates, in hertz. A single value has equal ends.
type Band struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// Span returns the ends of all that some bands cover, and the gaps between them. All are nil
// if the bands tell nothing, as when a driver gives none or only zeros.
func Span(bands []Band) (least, most *float64, gaps []Band) {
	if !slices.ContainsFunc(bands, func(b Band) bool { return b.To > 0 }) {
		return nil, nil, nil
	}
	bands = slices.SortedFunc(slices.Values(bands), func(a, b Band) int { return cmp.Compare(a.From, b.From) })
	reach := bands[0].To
	for _, b := range bands[1:] {
		if b.From > reach {
			gaps = append(gaps, Band{reach, b.From})
		}
		reach = max(reach, b.To)
	}
	return &bands[0].From, &reach, gaps[:min(len(gaps), MaxGaps)]
}

// GapAround returns the gap that a value is in, if any. A gap does not include its ends.
func GapAround(gaps []Band, hz float64) (gap Band, found bool) {
	for _, gap := range gaps {
		if gap.From < hz && hz < gap.To {
			return gap, true
		}
	}
	return Band{}, false
}

func (c *checker) gaps(at Path, gaps []Band) {
	if !c.atMost(at, len(gaps), MaxGaps, "gaps") {
		return
	}
	for i, gap := range gaps {
		here := at.To(strconv.Itoa(i))
		c.hertz(here.To("from"), &gap.From)
		c.hertz(here.To("to"), &gap.To)
		if gap.From >= gap.To && !c.unknown.Touch(here) {
			c.fail(here, "a gap must end above its beginning, and this is from %s to %s", FormatHertz(gap.From), FormatHertz(gap.To))
		}
	}
}

func (c *checker) hertz(at Path, hz *float64) {
	if hz != nil && (*hz < 0 || *hz > MaxHertz) {
		c.fail(at, "%v is not a number of hertz from 0 to %g, such as 101.1e6", *hz, MaxHertz)
	}
}

// hertzRange checks the attributes min_NAME and max_NAME.
func (c *checker) hertzRange(at Path, name string, least, most *float64) {
	c.hertz(at.To("min_"+name), least)
	c.hertz(at.To("max_"+name), most)
	if least != nil && most != nil && *least > *most {
		c.fail(at.To("max_"+name), "%s is below min_%s, which is %s", FormatHertz(*most), name, FormatHertz(*least))
	}
}

// FormatHertz writes a frequency as in "1.766 GHz".
func FormatHertz(hz float64) string { return withSIPrefix(hz) + "Hz" }

// FormatSampleRate writes a rate as in "2.4 MS/s".
func FormatSampleRate(rate float64) string { return withSIPrefix(rate) + "S/s" }

func withSIPrefix(value float64) string {
	prefixes := []string{"", "k", "M", "G"}
	for value >= 1000 && len(prefixes) > 1 {
		value, prefixes = value/1000, prefixes[1:]
	}
	return strconv.FormatFloat(value, 'g', 12, 64) + " " + prefixes[0]
}
