package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASADsConnectionGoesByItsIDUnlessAnotherHasTheSame(t *testing.T) {
	spec := WaveformSpec{Assembly: &Assembly{Links: []Link{{Key: "iq from a/out"}, {Key: "c from b/out"}, {Key: "c from d/out"}}}}
	assert.Equal(t, map[string]string{"iq from a/out": "iq", "c from b/out": "c from b/out", "c from d/out": "c from d/out"}, spec.LinkNames())
}
