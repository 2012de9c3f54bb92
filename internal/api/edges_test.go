package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEdgesAreOfBothKindsAndHoldNoReference(t *testing.T) {
	spec := WaveformSpec{
		Connections: map[string]Connection{"audio": {From: "demod.audio", To: "record.in", Listen: new("from")}},
		Assembly: &Assembly{Links: []Link{
			{Uses: End{Reference: "IOR:0001", Port: "iq"}, Provides: End{Component: "tuner", Port: "in"}},
			{Uses: End{Component: "tuner", Port: "out"}, Provides: End{Waveform: "other", Port: "feed"}},
		}},
	}
	assert.Equal(t, []Edge{
		{"audio", "tcp", EdgeEnd{Component: "demod", Port: "audio", Listens: true}, EdgeEnd{Component: "record", Port: "in"}},
		{"", "corba", EdgeEnd{Port: "iq"}, EdgeEnd{Component: "tuner", Port: "in"}},
		{"", "corba", EdgeEnd{Component: "tuner", Port: "out"}, EdgeEnd{Waveform: "other", Port: "feed"}},
	}, spec.Edges())
}
