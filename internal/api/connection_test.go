package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABadConnectionOrExternalPortIsRefused(t *testing.T) {
	connection := func(fields string) string { return `, "connections": {"c": {` + fields + `}}` }
	external := func(fields string) string { return `, "external_ports": {"e": {` + fields + `}}` }
	const own = `"from": "a.out", "to": "b.in", `
	for rest, want := range map[string]string{
		connection(own + `"protocol": "sctp"`):                               "connections.c.protocol: ",
		connection(own + `"port": 0`):                                        "connections.c.port: 0 is out of range",
		external(`"to": "b.in", "port": 65536`):                              "external_ports.e.port: 65536 is out of range",
		connection(own+`"port": 9`) + external(`"to": "b.other", "port": 9`): "b would listen on TCP port 9 for both c and e",
		connection(`"from": "v/iq", "to": "b.in", "port": 9`):                "its number is set in that waveform",
		connection(`"from": "v/iq", "to": "b.in", "listen": "to"`):           "always listens",
		connection(`"from": "v/iq", "to": "u/iq"`):                           "neither end",
		connection(`"from": "w/iq", "to": "b.in"`):                           "within this waveform",
		connection(`"from": "/iq", "to": "b.in"`):                            `is not of the form "waveform/port"`,
		external(``): "set either from",
		external(`"from": "a.out", "to": "b.in"`): "set either from",
		external(`"from": "v/iq"`):                `is not of the form "component.port"`,
		external(`"to": "z.in"`):                  `has no component "z"`,
		`, "connections": {"e": {"from": "a.out", "to": "b.in"}}` + external(`"to": "b.in"`): "named e",
	} {
		assert.Contains(t, problems(t, waveform("", rest)), want)
	}
	assert.Contains(t, problems(t, waveform(`, "health": {"tcp": "in"}`, external(`"to": "a.in", "protocol": "udp"`))), "is the end of no TCP connection")
	assert.Empty(t, problems(t, waveform(`, "health": {"tcp": "in"}`, external(`"to": "a.in"`))))
	assert.Empty(t, problems(t, waveform("", connection(own+`"port": 9`)+external(`"to": "b.other", "port": 9, "protocol": "udp"`))))
}

func TestAWaveformWithADotInItsNameIsNoComponent(t *testing.T) {
	spec := WaveformSpec{Components: map[string]Component{"a": {}}, Connections: map[string]Connection{"c": {From: "a.b/iq", To: "a.in"}}}
	assert.Equal(t, map[string][]PortVariable{"a": {{Variable: "RH_PORT_IN", Stream: "c"}}}, spec.PortVariables())
}
