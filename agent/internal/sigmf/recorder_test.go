package sigmf

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
)

// port feeds a Recorder.
type port struct {
	*Recorder
	t        *testing.T
	portType bulkio.Type
}

func newPort(t *testing.T, portType bulkio.Type, o Options) port {
	if o.Name == "" {
		o.Name = filepath.Join(t.TempDir(), "r")
	}
	o.Say = t.Logf
	return port{NewRecorder(o), t, portType}
}

func (p port) send(f bulkio.Frame) {
	f.Type = p.portType
	require.NoError(p.t, p.add(f))
}

func (p port) sri(s bulkio.SRI) { p.send(bulkio.Frame{SRI: &s}) }

func (p port) packet(id string, seconds float64, data string) {
	stamp := bulkio.Time{Status: 1, WholeSeconds: math.Floor(seconds), FractionalSeconds: seconds - math.Floor(seconds)}
	p.send(bulkio.Frame{Packet: &bulkio.Packet{StreamID: id, Time: stamp, Data: []byte(data), Bits: 8*uint32(len(data)) - 1}})
}

func (p port) end(id string) { p.send(bulkio.Frame{Packet: &bulkio.Packet{StreamID: id, EOS: true}}) }

func (p port) close() []Summary {
	made, err := p.Close()
	require.NoError(p.t, err)
	return made
}

// load reads a recording and checks SigMF's rules. It also uses SigMF's own schema if RH_SIGMF_SCHEMA names a copy of that.
func load(t *testing.T, name string) (m metadata, data string) {
	samples, err := os.ReadFile(name + DataExtension)
	require.NoError(t, err)
	encoded, err := os.ReadFile(name + MetaExtension)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &m))
	requireValid(t, encoded)
	if path := os.Getenv("RH_SIGMF_SCHEMA"); path != "" {
		faults, err := exec.Command("jsonschema", "--instance", name+MetaExtension, path).CombinedOutput()
		require.NoError(t, err, "%s", faults)
	}
	return m, string(samples)
}

func keyword(id string, hertz float64) sca.Value {
	return sca.Value{ID: id, Any: giop.Any{Type: &giop.TypeCode{Kind: giop.Double}, Value: hertz}}
}

func bytesOf(numbers any) string {
	data, _ := binary.Append(nil, binary.LittleEndian, numbers)
	return string(data)
}

func TestEveryTypeIsRecordedRealAndComplex(t *testing.T) {
	const same = "0123456789abcdef"
	for portType, c := range map[bulkio.Type]struct{ datatype, sent, recorded string }{
		"dataChar": {"i8", same, same}, "dataOctet": {"u8", same, same}, "dataShort": {"i16_le", same, same}, "dataUshort": {"u16_le", same, same},
		"dataLong": {"i32_le", same, same}, "dataUlong": {"u32_le", same, same}, "dataFloat": {"f32_le", same, same}, "dataDouble": {"f64_le", same, same},
		"dataLongLong":  {"f64_le", bytesOf([]int64{-3, 1 << 40}), bytesOf([]float64{-3, 1 << 40})},
		"dataUlongLong": {"f64_le", bytesOf([]uint64{3, 1 << 63}), bytesOf([]float64{3, 1 << 63})},
	} {
		for mode, letter := range []string{"r", "c"} {
			p := newPort(t, portType, Options{})
			p.sri(bulkio.SRI{Mode: uint16(mode), XDelta: 1 / 2.4e6})
			p.packet("", 0, c.sent)
			m, data := load(t, p.close()[0].Name)
			assert.Equal(t, format{Datatype: letter + c.datatype, SampleRate: 2.4e6}, m.Global.format)
			assert.Equal(t, c.recorded, data, portType)
		}
	}
	p := newPort(t, bulkio.Bit, Options{})
	p.packet("", 0, "\xa3")
	_, data := load(t, p.close()[0].Name)
	assert.Equal(t, "\x01\x00\x01\x00\x00\x00\x01", data)
}

func TestCapturesFollowTheSRITheTimeAndTheGaps(t *testing.T) {
	p := newPort(t, "dataOctet", Options{})
	p.sri(bulkio.SRI{StreamID: "s", XDelta: 0.25, Keywords: []sca.Value{keyword("COL_RF", 1e8)}})
	p.packet("s", 10, "abcd")
	p.packet("s", 11, "efgh")
	retuned := bulkio.SRI{StreamID: "s", XDelta: 0.25, Keywords: []sca.Value{keyword("COL_RF", 1e8), keyword("CHAN_RF", 2e8)}}
	p.sri(retuned)
	p.packet("s", 12, "ijkl")
	p.packet("s", 20.5, "mnop")
	p.send(bulkio.Frame{Gap: &bulkio.Gap{StreamID: "s", Bytes: 8}})
	p.send(bulkio.Frame{Gap: &bulkio.Gap{StreamID: "other", Bytes: 1000}})
	p.packet("s", 23.5, "qrst")
	p.send(bulkio.Frame{Gap: &bulkio.Gap{Paused: 9 * time.Second}})
	p.sri(retuned)
	p.packet("s", 34.5, "uv")
	assert.False(t, p.done())
	p.end("s")
	assert.True(t, p.done())

	made := p.close()
	assert.Equal(t, []Summary{{Name: p.Name, Stream: "s", Datatype: "ru8", SampleRate: 4, Samples: 22, Gaps: 2, Dropped: 48, Estimated: true}}, made)
	m, data := load(t, p.Name)
	assert.Equal(t, "abcdefghijklmnopqrstuv", data)
	assert.Contains(t, string(m.Captures[1].SRI), `"CHAN_RF": 200000000`)
	m.Captures[0].SRI, m.Captures[1].SRI = nil, nil
	assert.Equal(t, []capture{
		{0, 0, "1970-01-01T00:00:10Z", new(1e8), nil}, {8, 8, "1970-01-01T00:00:12Z", new(2e8), nil}, {12, 12, "1970-01-01T00:00:20.5Z", new(2e8), nil},
		{16, 24, "1970-01-01T00:00:23.5Z", new(2e8), nil}, {20, 68, "1970-01-01T00:00:34.5Z", new(2e8), nil},
	}, m.Captures)
	assert.Equal(t, []annotation{
		{16, 0, "gap", "8 samples were dropped"}, {20, 0, "gap", "about 40 samples were dropped, and the port was disconnected for 9s"}, {22, 0, "end of stream", ""},
	}, m.Annotations)
}

func TestEachStreamAndFormatHasARecordingAndNoneIsOverwritten(t *testing.T) {
	p := newPort(t, "dataOctet", Options{Follow: true})
	require.NoError(t, os.WriteFile(p.Name+"-2"+MetaExtension, []byte("kept"), 0o600))
	p.packet("a", 0, "a1")
	p.packet("../b", 0, "b1")
	p.packet("a", 2, "a2")
	p.sri(bulkio.SRI{StreamID: "a", XDelta: math.NaN(), Keywords: []sca.Value{keyword("COL_RF", 1e99)}})
	p.packet("a", 1e300, "a3")
	p.end("a")
	p.end("../b")
	assert.False(t, p.done())
	p.close()
	for suffix, want := range map[string]string{"": "a1a2", "-3": "b1", "-4": "a3"} {
		_, data := load(t, p.Name+suffix)
		assert.Equal(t, want, data)
	}

	again := newPort(t, "dataOctet", Options{Name: p.Name})
	require.ErrorIs(t, again.add(bulkio.Frame{Type: "dataOctet", Packet: &bulkio.Packet{Data: []byte("x")}}), fs.ErrExist)
	again = newPort(t, "dataOctet", Options{Name: p.Name, Overwrite: true})
	again.packet("", 0, "x")
	_, data := load(t, p.Name)
	assert.Equal(t, "x", data, "it is valid before it is closed")
	again.close()
}

func TestALimitKeepsFramesWhole(t *testing.T) {
	p := newPort(t, "dataOctet", Options{Samples: 7, Stream: "psd"})
	p.sri(bulkio.SRI{StreamID: "psd", XDelta: 10, XUnits: bulkio.UnitsFrequency, Subsize: 3, YDelta: 1, YUnits: bulkio.UnitsTime})
	p.packet("other", 0, "xyz")
	p.packet("psd", 0, "abcdef")
	assert.False(t, p.done())
	p.packet("psd", 2, "ghijkl")
	assert.True(t, p.done())
	m, data := load(t, p.close()[0].Name)
	assert.Equal(t, "abcdefghi", data)
	assert.Equal(t, format{Datatype: "ru8", Subsize: 3}, m.Global.format)
	assert.Len(t, m.Captures, 1)
}

func TestBareSamplesAreOfOneStreamAndFormat(t *testing.T) {
	var out bytes.Buffer
	p := newPort(t, "dataOctet", Options{Raw: &out})
	p.packet("a", 0, "a1")
	p.packet("b", 0, "b1")
	p.packet("a", 9, "a2")
	p.sri(bulkio.SRI{StreamID: "a", XDelta: 1, Mode: 1})
	require.ErrorContains(t, p.add(bulkio.Frame{Type: "dataOctet", Packet: &bulkio.Packet{StreamID: "a", Data: []byte("a3")}}), "changed to cu8")
	assert.Equal(t, "a1a2", out.String())
}

func TestAFullDiskLeavesAValidRecording(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=256k"); err != nil {
		t.Skip("needs the right to mount: ", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(dir, 0)) })
	p := newPort(t, "dataOctet", Options{Name: dir + "/r"})
	p.sri(bulkio.SRI{XDelta: 1, Subsize: 1000})
	p.packet("", 0, string(make([]byte, 1000)))
	p.send(bulkio.Frame{Gap: &bulkio.Gap{Bytes: 1000}})
	require.ErrorIs(t, p.add(bulkio.Frame{Type: "dataOctet", Packet: &bulkio.Packet{Data: make([]byte, 1e6)}}), syscall.ENOSPC)
	made := p.close()
	m, data := load(t, p.Name)
	assert.Len(t, m.Captures, 2)
	assert.Len(t, data, int(made[0].Samples))
	assert.Greater(t, len(data), 150_000)
	assert.Zero(t, len(data)%1000)
}
