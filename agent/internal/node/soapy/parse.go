package soapy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
)

// identifyingKeys are those by which drivers tell their radios apart, with the most lasting first.
// Other keys describe a radio, and some of them change while it is in use.
var identifyingKeys = []string{"serial", "addr", "uri", "hostname", "remote", "device_id", "device", "index"}

// parseFind reads the output of --find, which has a paragraph of "key = value" lines for each radio.
func parseFind(output string) (found []api.AttachedRadio) {
	for _, paragraph := range strings.Split(output, "Found device ")[1:] {
		values := map[string]string{}
		for line := range strings.Lines(paragraph) {
			key, value, _ := strings.Cut(line, " = ")
			values[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
		radio := api.AttachedRadio{Args: "driver=" + values["driver"], Label: values["label"]}
		// Args have no way to escape a comma.
		i := slices.IndexFunc(identifyingKeys, func(key string) bool { return values[key] != "" && !strings.Contains(values[key], ",") })
		if i >= 0 {
			radio.Args += "," + identifyingKeys[i] + "=" + values[identifyingKeys[i]]
		}
		found = append(found, radio)
	}
	return found
}

var factoriesLine = regexp.MustCompile(`(?m)^Available factories\.\.\. *(.*)$`)

// parseDrivers reads the output of --info.
func parseDrivers(output string) []string {
	match := factoriesLine.FindStringSubmatch(output)
	if match == nil || strings.HasPrefix(match[1], "No factories") {
		return nil
	}
	return strings.Split(match[1], ", ")
}

var (
	channelHeading = regexp.MustCompile(`^-- (RX|TX) Channel (\d{1,4})\s*$`)
	listEntry      = regexp.MustCompile(`\[[^\]]*\]|[^\s,]+`)
)

// parseProbe reads the output of --probe. The tuners are named rx0, rx1, tx0 and so on.
func parseProbe(output string) (map[string]api.Tuner, error) {
	tuners, name := map[string]api.Tuner{}, ""
	for line := range strings.Lines(output) {
		heading := channelHeading.FindStringSubmatch(line)
		if heading != nil {
			channel, _ := strconv.ParseInt(heading[2], 10, 64) // It has at most four digits.
			name = strings.ToLower(heading[1]) + heading[2]
			tuners[name] = api.Tuner{Type: new(map[string]string{"RX": api.DefaultTunerType, "TX": "TX"}[heading[1]]), Channel: &channel}
		}
		if name == "" {
			continue
		}
		tuner := tuners[name]
		label, list, _ := strings.Cut(line, ":")
		switch bands := parseList(list); label {
		case "  Full freq range":
			tuner.MinFrequency, tuner.MaxFrequency, tuner.FrequencyGaps = api.Span(bands)
		case "  Filter bandwidths":
			_, tuner.MaxBandwidth, _ = api.Span(bands)
		case "  Sample rates":
			tuner.MinSampleRate, tuner.MaxSampleRate, tuner.SampleRateGaps = api.Span(bands)
			if rates := discrete(bands); rates != nil {
				tuner.SampleRates, tuner.SampleRateGaps = rates, nil
			}
		}
		tuners[name] = tuner
	}
	switch {
	case len(tuners) == 0:
		return nil, errors.New(program + " shows no channel of it")
	case len(tuners) > api.MaxTuners:
		return nil, fmt.Errorf("it has %d channels, and the limit is %d", len(tuners), api.MaxTuners)
	}
	return tuners, nil
}

// shownOfALongList is how many entries SoapySDRUtil prints of a list that has this many or more. It leaves out
// the middle, and marks that with "..." only from 16 entries on.
const shownOfALongList = 10

// parseList reads a list such as "0.25, [0.9, 3.2] MHz", and leaves out all that is not a number or a range.
// A list that may have been cut becomes one range, since anything may be in its middle.
func parseList(list string) (bands []api.Band) {
	for _, entry := range listEntry.FindAllString(list, -1) {
		ends := strings.Split(strings.Trim(entry, "[]"), ",")
		from, fromErr := parseMega(ends[0])
		to, toErr := parseMega(ends[min(1, len(ends)-1)])
		if cmp.Or(fromErr, toErr) == nil && from <= to {
			bands = append(bands, api.Band{From: from, To: to})
		}
	}
	if least, most, _ := api.Span(bands); len(bands) >= shownOfALongList && most != nil {
		return []api.Band{{From: *least, To: *most}}
	}
	return bands
}

// parseMega turns megahertz into hertz. A receiver with a mixer may give a range that begins below zero.
func parseMega(text string) (float64, error) {
	mega, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	// Rounding to a millihertz takes out the error of the multiplication, by which 8.2 MHz would fall short of 8.2e6.
	return min(max(math.Round(mega*1e9)/1e3, 0), api.MaxHertz), err
}

// discrete returns the values of a list that has no range in it, and otherwise nil.
func discrete(bands []api.Band) (list []float64) {
	for _, b := range bands {
		if b.From != b.To || b.To == 0 {
			return nil
		}
		list = append(list, b.To)
	}
	return list
}
