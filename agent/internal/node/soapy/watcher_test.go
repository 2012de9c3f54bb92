package soapy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/node/soapy"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testcomponent"
)

const (
	dongle   = "driver=dongle,serial=1"
	wideband = "driver=wideband,serial=7"
)

// bench has a Watcher on the real SoapySDRUtil.
type bench struct {
	*testing.T
	*testcomponent.Radios
	config  soapy.Config
	watcher *soapy.Watcher
	memory  soapy.Memory
	holders map[string]string
}

func newBench(t *testing.T, radios ...string) *bench {
	account, err := process.LookupAccount("")
	require.NoError(t, err)
	b := &bench{T: t, Radios: testcomponent.NewRadios(t, radios...), holders: map[string]string{}, memory: soapy.Memory{}}
	b.config = soapy.Config{Account: account, Holders: func() map[string]string { return b.holders }, Changed: func(m soapy.Memory) { b.memory = m }}
	b.restart()
	b.watcher.List(nil, b.Env)
	return b
}

// restart goes on from what would have been stored.
func (b *bench) restart() {
	stored, err := json.Marshal(b.memory)
	require.NoError(b, err)
	var memory soapy.Memory
	require.NoError(b, json.Unmarshal(stored, &memory))
	b.watcher = soapy.NewWatcher(b.config, memory)
}

func (b *bench) probe(args string) soapy.Radio { return b.check(api.RadioSpec{Args: args}) }

func (b *bench) declare(args string) soapy.Radio {
	return b.check(api.RadioSpec{Args: args, Tuners: map[string]api.Tuner{"rx": {}}})
}

func (b *bench) check(spec api.RadioSpec) soapy.Radio {
	b.watcher.Check(b.Context(), []api.RadioSpec{spec}, b.Env)
	return b.memory.Radios[spec.Args]
}

// hold opens a radio as its holder would.
func (b *bench) hold(args, name string) {
	file, err := os.Open(b.Path(name))
	require.NoError(b, err)
	b.Cleanup(func() { _ = file.Close() })
	require.NoError(b, syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
	b.holders[args] = "fm/rx"
}

func TestAProbeReadsWhatTheToolPrints(t *testing.T) {
	b := newBench(t, "dongle-1", "dongle-hf", "wideband-7")
	// The wideband radio's rates are cut, so any rate between the ends may exist.
	const wide = `"min_frequency":1e6,"max_frequency":6e9,"min_sample_rate":1e6,"max_sample_rate":12e6,"max_bandwidth":8.2e6}`
	for args, want := range map[string]string{
		dongle: `{"rx0":{"type":"RX_DIGITIZER","channel":0,"min_frequency":24e6,"max_frequency":1766e6,"min_sample_rate":225001,"max_sample_rate":3.2e6,` +
			`"sample_rate_gaps":[{"from":300e3,"to":900001}]}}`,
		"serial=hf": `{"rx0":{"type":"RX_DIGITIZER","channel":0,"min_frequency":9e3,"max_frequency":260e6,"min_sample_rate":192e3,"max_sample_rate":2083330,` +
			`"sample_rates":[192e3,768e3,2083330],"frequency_gaps":[{"from":31e6,"to":60e6}]}}`,
		wideband: `{"rx0":{"type":"RX_DIGITIZER","channel":0,` + wide + `,"rx1":{"type":"RX_DIGITIZER","channel":1,` + wide + `,"tx0":{"type":"TX","channel":0,` + wide + `}`,
	} {
		radio := b.probe(args)
		got, err := json.Marshal(radio.Tuners)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got), radio.ProbeError)
	}
}

func TestAProbeThatCannotBeMadeSaysWhy(t *testing.T) {
	b := newBench(t, "dongle-1", "dongle-2", "dongle-3")
	assert.Contains(t, b.probe("driver=dongle").ProbeError, `match 3 radios, so choose one of "driver=dongle,serial=1", "driver=dongle,serial=2"`)
	assert.Contains(t, b.probe("driver=dongle,serial=9").ProbeError, `SoapySDR finds no radio for the args "driver=dongle,serial=9"`)
	assert.Contains(t, b.probe("driver=nosuch").ProbeError, `SoapySDR has no driver "nosuch" on the node, where it has `)
	assert.Contains(t, b.probe("driver=null,type=null").ProbeError, "shows no channel")
	b.hold(dongle, "dongle-1")
	clear(b.holders) // It is a program that the node does not know.
	assert.Contains(t, b.probe(dongle).ProbeError, "the radio cannot be opened")

	b.Plug("dongle-9")
	assert.Empty(t, b.probe("driver=dongle,serial=9").ProbeError)
}

func TestAProbeWithoutTheToolSaysSo(t *testing.T) {
	b := newBench(t, "dongle-1")
	t.Setenv("PATH", t.TempDir())
	assert.Contains(t, b.probe(dongle).ProbeError, "SoapySDRUtil is on neither the node's PATH nor the agent's")
	assert.Equal(t, soapy.Radio{}, b.declare(wideband))
}

func TestAProbeIsRememberedUntilAnotherRadioTakesThePlace(t *testing.T) {
	b := newBench(t, "dongle-1")
	tuners := b.probe("driver=dongle").Tuners
	b.restart()
	b.Unplug("dongle-1")
	radio := b.probe("driver=dongle")
	assert.True(t, radio.Absent)
	assert.Equal(t, tuners, radio.Tuners)
	b.Plug("dongle-1")
	assert.False(t, b.probe("driver=dongle").Absent)
	assert.Equal(t, 1, strings.Count(strings.Join(b.Journal(), "\n"), "open "))

	b.Unplug("dongle-1")
	b.Plug("dongle-hf")
	assert.Empty(t, b.watcher.CheckAfterExit(t.Context(), []string{"driver=dongle"}))
	assert.InDelta(t, 260e6, *b.memory.Radios["driver=dongle"].Tuners["rx0"].MaxFrequency, 0)
}

func TestARadioInUseIsNeverOpened(t *testing.T) {
	b := newBench(t, "dongle-1", "wideband-7", "wideband-8")
	specs := []api.RadioSpec{{Name: "wide", Args: wideband}, {Name: "spare", Args: "driver=wideband,serial=8"}}
	b.watcher.List(specs, b.Env)
	b.watcher.CheckIdle(t.Context())
	_, _, err := b.watcher.Attached(t.Context(), b.Env)
	require.NoError(t, err)
	b.hold(wideband, "wideband-7")
	before := len(b.Journal())

	assert.False(t, b.probe(wideband).Absent, "though its driver would not list it")
	assert.Len(t, b.probe(wideband+",bias=1").Tuners, 3, "other args for the same radio")
	for _, alias := range []string{"driver=wideband", "serial=7"} {
		assert.Contains(t, b.probe(alias).ProbeError, "fm/rx is using the radio")
	}
	radios, skipped, err := b.watcher.Attached(t.Context(), b.Env)
	require.NoError(t, err)
	assert.Equal(t, []string{"wideband"}, skipped)
	assert.Equal(t, []api.AttachedRadio{
		{Args: dongle, Label: "Test dongle :: 1"}, {Args: wideband, Label: "Test wideband :: 7", Name: "wide"}, {Args: specs[1].Args, Label: "Test wideband :: 8", Name: "spare"},
	}, radios)
	b.restart()
	b.watcher.List(specs, b.Env)
	b.watcher.CheckIdle(t.Context())
	assert.Equal(t, []string{"list dongle-1"}, b.Journal()[before:])
}

func TestASearchWaitsWhileAHolderOpensItsRadio(t *testing.T) {
	b := newBench(t, "dongle-1", "dongle-2")
	b.config.OpeningTime = 300 * time.Millisecond
	b.restart()
	b.watcher.List(nil, b.Env)
	b.declare(dongle)
	claimed := time.Now()
	require.Empty(t, b.watcher.Claim(t.Context(), []string{dongle}))
	b.declare("driver=dongle,serial=2")
	assert.GreaterOrEqual(t, time.Since(claimed), b.config.OpeningTime)
}

func TestOnlyARadioThatSoapySDRCouldFindIsAbsent(t *testing.T) {
	b := newBench(t)
	assert.True(t, b.declare(dongle).Absent)
	assert.Equal(t, dongle, b.watcher.Claim(t.Context(), []string{dongle}))
	assert.False(t, b.declare("type=b200,serial=30").Absent)
	assert.False(t, b.declare("driver=nosuch").Absent)

	// A tool that crashes is no evidence.
	b.Env["PATH"] = filepath.Dir(b.Path("SoapySDRUtil"))
	require.NoError(t, os.WriteFile(b.Path("SoapySDRUtil"), []byte("#!/bin/sh\necho no libusb >&2; exit 127"), 0o755))
	assert.False(t, b.declare(dongle).Absent)
	assert.Contains(t, b.probe(dongle).ProbeError, "SoapySDRUtil --find="+dongle+" failed: exit status 127: no libusb")
}
