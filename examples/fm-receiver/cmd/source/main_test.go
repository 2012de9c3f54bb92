package main

import "testing"

func TestParseTone(t *testing.T) {
	for value, want := range map[string]float64{"": 1000, "440.5": 440.5, "20": 20, "15000": 15000} {
		if got, err := parseTone(value); err != nil || got != want {
			t.Errorf("%q: got %g, %v; want %g", value, got, err, want)
		}
	}
	for _, value := range []string{"1kHz", "0", "-440", "15001", "NaN", "Inf"} {
		if _, err := parseTone(value); err == nil {
			t.Errorf("accepted %q", value)
		}
	}
}
