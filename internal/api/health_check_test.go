package api

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// withHealth is a waveform whose component a listens on its port in, and dials from out.
func withHealth(health string) string {
	return waveform(`, "health": {`+health+`}`, `, "connections": {"c": {"from": "a.out", "to": "b.in"}, "d": {"from": "b.out", "to": "a.in"}}`)
}

func TestABadHealthCheckIsRefused(t *testing.T) {
	for spec, want := range map[string]string{
		withHealth(``):                                     "health: set one of command, tcp, http, flow and notify = true",
		withHealth(`"notify": false`):                      "health: set one of",
		withHealth(`"tcp": "in", "notify": true`):          "health: set only one of command, tcp, http, flow and notify; this has notify and tcp",
		withHealth(`"tcp": "65536"`):                       `health.tcp: "65536" is neither a port's number`,
		withHealth(`"tcp": "localhost:80"`):                `health.tcp: "localhost:80" is neither`,
		withHealth(`"tcp": "out"`):                         "health.tcp: a.out dials its peer",
		withHealth(`"tcp": "inn"`):                         "health.tcp: a.inn is the end of no TCP connection",
		withHealth(`"http": "localhost:80/up"`):            "health.http: this is not an http or https URL",
		withHealth(`"http": "http://$(RH_PORT_X)/"`):       "health.http: a has no variable RH_PORT_X",
		withHealth(`"command": []`):                        "health.command: the command needs",
		withHealth(`"command": ["x", "$(RH_PROP_X)"]`):     "health.command: a has no variable RH_PROP_X",
		withHealth(`"flow": "output"`):                     `health.flow: "output" is not among the ports of a that are in a connection or external, which are ["in" "out"]`,
		withHealth(`"call": true`):                         "health.call: only a REDHAWK component",
		withHealth(`"notify": true, "timeout": "1s"`):      "health.timeout: timeout can have no effect",
		withHealth(`"tcp": "in", "interval": "1ms"`):       "health.interval: the shortest interval is 100ms",
		withHealth(`"tcp": "in", "start_timeout": "soon"`): `health.start_timeout: "soon" is not a duration`,
		withHealth(`"tcp": "in", "failures": 0`):           "health.failures: 0 is out of range",

		withHealth(`"command": ["x"` + strings.Repeat(`, "`+strings.Repeat("x", 60_000)+`"`, 3) + `]`): "health.command: there are 180037 bytes in the check",
		waveform(`, "max_restarts": -1`, ""):                    "max_restarts: -1 is out of range",
		waveform(`, "max_restarts": 1, "restart": "never"`, ""): "max_restarts: max_restarts can have no effect",
	} {
		got := problems(t, spec)
		assert.True(t, strings.HasPrefix(got, "components.a."+want), "want %s\ngot %s", want, got)
	}
}

func TestGoodHealthChecksAreAccepted(t *testing.T) {
	for _, health := range []string{
		`"tcp": "in"`, `"tcp": "8080"`, `"flow": "out"`, `"flow": "in"`, `"notify": true`, `"command": ["./check", "$(RH_PORT_OUT)"], "notify": false`,
		`"http": "http://$(RH_PORT_IN)/up"`, `"http": "https://[::1]:$(RH_NODE)"`,
	} {
		assert.Empty(t, problems(t, withHealth(health)))
	}
}
