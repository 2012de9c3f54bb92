package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
)

func TestADeviceHasARowForEachControllerAndListener(t *testing.T) {
	controls := api.TunerGrant{Device: true, Tuner: "0", TunerSettings: api.TunerSettings{CenterFrequency: 101.1e6, Bandwidth: 200e3}}
	listens := controls
	listens.Listens = true
	status := api.Status{Radios: []api.RadioStatus{
		{Name: "new", Node: "a", Problem: "has not been probed yet"},
		{Name: "usrp", Node: "a", Device: true, Tuners: map[string]api.Tuner{"0": {}, "1": {}}, Holders: []api.TunerHolder{{Holder: "fm/rx", TunerGrant: controls}, {Holder: "rds/rx", TunerGrant: listens}}},
	}}
	assert.Equal(t, [][]string{
		{"new", "a", "-", "-", "-", "-", "has not been probed yet"},
		{"usrp", "a", "2 RX_DIGITIZER", "-", "fm/rx", "101.1 MHz, 200 kHz wide", ""},
		{"usrp", "a", "2 RX_DIGITIZER", "-", "rds/rx", "listens, 101.1 MHz, 200 kHz wide", ""},
	}, radioRows(status)[1:])
}
