package spectrum

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
)

func send(a *Analyzer, sri bulkio.SRI, numbers []float64) {
	data, _ := binary.Append(nil, binary.LittleEndian, numbers)
	a.Add(bulkio.Frame{Type: "dataDouble", SRI: &sri})
	a.Add(bulkio.Frame{Type: "dataDouble", Packet: &bulkio.Packet{Data: data, StreamID: sri.StreamID}})
}

// tone has an amplitude of 10, and cycles in each sample.
func tone(count int, cycles float64, isComplex bool) (numbers []float64) {
	for i := range count {
		sin, cos := math.Sincos(2 * math.Pi * cycles * float64(i))
		numbers = append(numbers, 10*cos)
		if isComplex {
			numbers = append(numbers, 10*sin)
		}
	}
	return numbers
}

func peak(l Line) (at float64, level float32) {
	level = slices.Max(l.Values)
	return l.Start + l.Step*float64(slices.Index(l.Values, level)), level
}

func TestEachStreamPeaksAtItsToneAndLevel(t *testing.T) {
	tuned := []sca.Value{{ID: "CHAN_RF", Any: giop.Any{Type: &giop.TypeCode{Kind: giop.Double}, Value: 1e8}}}
	a := NewAnalyzer()
	send(a, bulkio.SRI{StreamID: "complex", XDelta: 1e-6, Mode: 1, Keywords: tuned}, tone(10_000, -0.125, true))
	send(a, bulkio.SRI{StreamID: "no rate"}, tone(3000, 0.25, false))
	send(a, bulkio.SRI{StreamID: "real", XDelta: 1e-3}, tone(3000, 0.125, false))
	send(a, bulkio.SRI{StreamID: "short", XDelta: 1e-3}, tone(100, 0.25, false))
	lines := a.Report().Lines
	require.Len(t, lines, 4)
	for i, want := range []float64{1e8 - 125e3, 0.25, 125, 250} {
		at, level := peak(lines[i])
		assert.InDelta(t, want, at, 1e-6, lines[i].Stream)
		assert.InDelta(t, 20, level, 0.1, lines[i].Stream)
	}
	assert.Equal(t, 10_000-averaged*bins, lines[0].Skipped)
	assert.Empty(t, a.Report().Lines, "nothing new has come")
}

func TestAFrameOfFrequenciesIsShownAsItIs(t *testing.T) {
	frames := make([]float64, 2*4096)
	frames[100], frames[4096+2001] = 9, 7
	a := NewAnalyzer()
	send(a, bulkio.SRI{XStart: 1000, XDelta: 10, XUnits: bulkio.UnitsFrequency, Subsize: 4096}, frames)
	line := a.Report().Lines[0]
	at, level := peak(line)
	assert.InDelta(t, 1000+10*2001, at, line.Step/2)
	assert.EqualValues(t, 7, level)
	assert.Len(t, line.Values, bins)
}

func TestNumbersThatAreNoneStillGiveJSON(t *testing.T) {
	bad := slices.Repeat([]float64{math.NaN(), math.Inf(1), 1e300, 0}, 16)
	a := NewAnalyzer()
	send(a, bulkio.SRI{StreamID: "time", XDelta: math.NaN()}, bad)
	send(a, bulkio.SRI{StreamID: "frame", XStart: math.Inf(1), XUnits: bulkio.UnitsFrequency, Subsize: 64}, bad)
	report := a.Report()
	_, err := json.Marshal(report)
	require.NoError(t, err)
	assert.Len(t, report.Lines, 2)
}

func TestItEndsWhenTheViewerStopsAsking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		questions, ask := io.Pipe()
		defer ask.Close()
		a := NewAnalyzer()
		go func() {
			_ = a.Answer(struct {
				io.Reader
				io.Writer
			}{questions, io.Discard})
		}()
		for range 5 {
			time.Sleep(Patience / 2)
			_, _ = ask.Write([]byte{0})
		}
		assert.False(t, a.Ended())
		time.Sleep(2 * Patience)
		assert.True(t, a.Ended())
	})
}
