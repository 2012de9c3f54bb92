package main

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"terraform-provider-rh/internal/api"
)

// radioRows has a row for each holder of a radio or a device's tuner, and one for a radio that has none.
func radioRows(status api.Status) [][]string {
	rows := [][]string{{"RADIO", "NODE", "TUNERS", "RANGE", "HOLDER", "TUNING", "NOTE"}}
	for _, r := range status.Radios {
		row := func(holder, tuning string) []string {
			return []string{r.Name, r.Node, countTuners(r.Tuners), frequencyRange(r.Tuners), holder, tuning, r.Problem}
		}
		if len(r.Holders) == 0 {
			rows = append(rows, row("-", "-"))
		}
		for _, h := range r.Holders {
			rows = append(rows, row(h.Holder, describeTuning(h.TunerGrant)))
		}
	}
	return rows
}

// tunerRows lists what the components of one waveform hold.
func tunerRows(w api.WaveformSummary) [][]string {
	rows := [][]string{{"COMPONENT", "REQUEST", "RADIO", "NODE", "TUNING"}}
	for _, c := range w.Components {
		for _, grant := range c.Tuners {
			rows = append(rows, []string{c.Name, grant.Request, grant.Radio, grant.Node, describeTuning(grant)})
		}
	}
	return rows
}

// countTuners writes how many there are of each type, as in "2 RX_DIGITIZER, 1 TX".
func countTuners(tuners map[string]api.Tuner) string {
	byType := map[string]int{}
	for _, t := range tuners {
		byType[t.TypeName()]++
	}
	var counts []string
	for name, count := range api.Sorted(byType) {
		counts = append(counts, fmt.Sprint(count, " ", name))
	}
	return cmp.Or(strings.Join(counts, ", "), "-")
}

// frequencyRange spans all the tuners, and is "-" if one has no known end.
func frequencyRange(tuners map[string]api.Tuner) string {
	least, most := math.Inf(1), math.Inf(-1)
	for _, t := range tuners {
		least, most = min(least, api.Value(t.MinFrequency, 0)), max(most, api.Value(t.MaxFrequency, math.Inf(1)))
	}
	if math.IsInf(most, 0) {
		return "-"
	}
	return api.FormatHertz(least) + " to " + api.FormatHertz(most)
}

// describeTuning leaves out what nobody has asked for. Of a device it does not name the tuner, as the device picks that itself.
func describeTuning(grant api.TunerGrant) string {
	var words []string
	switch {
	case grant.Tuner == "":
		return "uses no tuner"
	case grant.Listens:
		words = append(words, "listens")
	case !grant.Device:
		words = append(words, grant.Tuner)
	}
	if grant.CenterFrequency != 0 {
		words = append(words, api.FormatHertz(grant.CenterFrequency))
	}
	if grant.SampleRate != 0 {
		words = append(words, api.FormatSampleRate(grant.SampleRate))
	}
	if grant.Bandwidth != 0 {
		words = append(words, api.FormatHertz(grant.Bandwidth)+" wide")
	}
	return cmp.Or(strings.Join(words, ", "), "-")
}
