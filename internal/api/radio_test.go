package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSameHardware(t *testing.T) {
	for args, same := range map[[2]string]bool{
		{"driver=rtlsdr,serial=1", " serial=1 , driver=rtlsdr"}:    true,
		{"driver=rtlsdr,serial=1", "driver=rtlsdr"}:                true,
		{"driver=rtlsdr,serial=1,biastee=1", "serial=1,buffers=4"}: true,
		{"driver=rtlsdr,serial=1", "driver=rtlsdr,serial=2"}:       false,
		{"driver=rtlsdr,serial=1", "driver=airspy,serial=1"}:       false,
		{"driver=uhd,addr=10.0.0.1", "driver=uhd,addr=10.0.0.2"}:   false,
	} {
		assert.Equal(t, same, SameHardware(args[0], args[1]), args)
		assert.Equal(t, same, SameHardware(args[1], args[0]), args)
	}
}

func TestATunerWithoutAChannelGetsTheLowestFreeOneOfItsType(t *testing.T) {
	channels := Channels(map[string]Tuner{"a": {}, "b": {Channel: new(int64(0))}, "c": {}, "tx": {Type: new("TX")}})
	assert.Equal(t, map[string]int64{"a": 1, "b": 0, "c": 2, "tx": 0}, channels)
}

func TestADeclaredTunerTakesWhatItLeavesOpenFromTheReport(t *testing.T) {
	gaps := []Band{{From: 2, To: 3}}
	reported := Tuner{Type: new("RX"), MinFrequency: new(1.0), MaxFrequency: new(9.0), MinSampleRate: new(5.0), MaxSampleRate: new(8.0)}
	want := Tuner{Type: new("RX"), MinFrequency: new(1.0), MaxFrequency: new(9.0), FrequencyGaps: gaps, MaxSampleRate: new(4.0)}
	assert.Equal(t, want, Tuner{FrequencyGaps: gaps, MaxSampleRate: new(4.0)}.Over(reported))
}

func TestRadiosThatAreRefused(t *testing.T) {
	one := new(int64(1))
	for message, spec := range map[string]RadioSpec{
		"does not identify a radio":               {Args: " , "},
		"needs at least one tuner":                {Args: "serial=1", Tuners: map[string]Tuner{}},
		"1 MHz is below min_frequency":            {Args: "serial=1", Tuners: map[string]Tuner{"a": {MinFrequency: new(2e6), MaxFrequency: new(1e6)}}},
		"-1 is not a number of hertz":             {Args: "serial=1", Tuners: map[string]Tuner{"a": {SampleRates: []float64{-1}}}},
		"a gap must end above its beginning":      {Args: "serial=1", Tuners: map[string]Tuner{"a": {FrequencyGaps: []Band{{From: 2, To: 1}}}}},
		"a and b are both RX_DIGITIZER channel 1": {Args: "serial=1", Tuners: map[string]Tuner{"a": {Channel: one}, "b": {Channel: one}}},
	} {
		spec.Name, spec.Node = "r", "red"
		problems := Spec{Radio: &spec}.Validate(nil)
		require.Len(t, problems, 1, message)
		assert.Contains(t, problems[0].Message, message)
	}
}

func TestACommandMayNameOnlyTheVariablesOfItsTuners(t *testing.T) {
	validate := func(argument string) []Problem {
		rx := Component{Command: []string{"rx", argument}, Needs: Needs{Tuners: map[string]TunerRequest{"main": {}}}}
		return Spec{Waveform: &WaveformSpec{Name: "w", Components: map[string]Component{"rx": rx}}}.Validate(nil)
	}
	assert.Empty(t, validate("$(RH_TUNER_MAIN_ARGS) $(RH_TUNER_MAIN_CHANNEL) $(RH_TUNER_MAIN_SAMPLE_RATE)"))
	assert.Contains(t, validate("$(RH_TUNER_AUX_ARGS)")[0].Message, "rx has no variable RH_TUNER_AUX_ARGS")
}
