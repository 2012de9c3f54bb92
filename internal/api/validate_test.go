package api

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func problems(t *testing.T, spec string, unknown ...string) string {
	t.Helper()
	var s Spec
	require.NoError(t, json.Unmarshal([]byte(spec), &s))
	var paths Paths
	for _, path := range unknown {
		paths = append(paths, strings.Split(path, "."))
	}
	var lines []string
	for _, p := range s.Validate(paths) {
		lines = append(lines, p.Path.String()+": "+p.Message)
	}
	return strings.Join(lines, "\n")
}

// waveform has a component a with more fields, a plain one b, and the rest.
func waveform(a, rest string) string {
	return `{"waveform": {"name": "w", "components": {"a": {"command": ["x"]` + a + `}, "b": {"command": ["x"]}}` + rest + `}}`
}

func TestEachProblemIsNamedAtItsAttribute(t *testing.T) {
	const connected = `, "connections": {"c": {"from": "a.out", "to": "b.in"}`
	for spec, want := range map[string]string{
		`{"node": {"name": ".."}}`:                                     `name: ".." is not a valid name`,
		`{"node": {"name": "n", "thresholds": {"mem_free": -2}}}`:      "thresholds.mem_free: -2 is neither from 0 to",
		`{"node": {"name": "n", "labels": {"a": "\u001b[2J"}}}`:        `labels.a: "\x1b[2J" must be`,
		`{"reservation": {"name": "r", "cpu_cores": 0}}`:               "cpu_cores: a reservation must hold",
		`{"waveform": {"name": "w", "components": {}}}`:                "components: a waveform needs at least one",
		`{"waveform": {"name": "w", "components": {"1": {}}}}`:         `components: "1" is not a valid component name`,
		waveform(`, "command": []`, ""):                                "components.a.command: the command needs",
		waveform(`, "command": ["x", "\u0000"]`, ""):                   "components.a.command.1: the value holds a NUL",
		waveform(`, "cpu_cores": 0.0001`, ""):                          "components.a.cpu_cores: 0.0001 is not a number of cores",
		waveform(`, "env": {"A=B": ""}`, ""):                           `components.a.env: "A=B" is not a variable name`,
		waveform(`, "env": {"RH_PORT_IN": ""}`, ""):                    "components.a.env: RH_PORT_IN is set by the agent",
		waveform(`, "stop_signal": "TERM"`, ""):                        `components.a.stop_signal: "TERM" is not one of ["SIGINT" "SIGTERM"`,
		waveform(`, "stop_timeout": "10"`, ""):                         `components.a.stop_timeout: "10" is not a duration`,
		waveform(`, "collocation": "g"`, ""):                           `components.a.collocation: collocations has no entry "g"`,
		waveform("", `, "collocations": {"g": {}}`):                    `collocations.g: no component has collocation = "g"`,
		waveform(`, "affinity": {"class": "cpu", "value": "3-1"}`, ""): `components.a.affinity.value: "3-1" is not a list`,
		waveform(`, "affinity": {"value": "1"}`, ""):                   `components.a.affinity.class: "" is not one of`,
		waveform(`, "rtprio": 100`, ""):                                "components.a.rtprio: 100 is not a real-time priority",
		waveform(`, "requires_mounts": ["data"]`, ""):                  `components.a.requires_mounts.0: "data" is not the absolute path`,
		waveform("", `, "cpu_reservations": {"z": 1}`):                 `cpu_reservations: "z" is neither`,
		waveform("", `, "cpu_reservations": {"": 1}`):                  `cpu_reservations: the key "" stands for the only collocation`,
		waveform(`, "collocation": "g"`, `, "collocations": {"g": {"cpu_cores": 3}}, "cpu_reservations": {"a": 1}`): "cpu_reservations: a is in collocation g, which has a floor",
		waveform("", `, "nodes": []`):                                    "nodes: an empty list allows no node",
		waveform("", `, "properties": {"z": {}}`):                        `properties: the waveform has no component "z"`,
		waveform("", `, "properties": {"a": {"x-y": 1, "X_Y": 2}}`):      `properties.a: properties "X_Y" and "x-y" of a would both be RH_PROP_X_Y`,
		waveform("", `, "connections": {"c": {"from": "a", "to": "b"}}`): `connections.c.from: "a" is not of the form`,

		waveform(`, "command": ["$(RH_PORT_IN)"]`, connected+"}"):                                         "components.a.command.0: a has no variable RH_PORT_IN; it has RH_COMPONENT, RH_INSTANCE, RH_NODE, RH_PORT_OUT,",
		waveform("", connected+`, "d": {"from": "a.OUT", "to": "b.aux"}}`):                                "connections.d: connections c and d would both give a the variable RH_PORT_OUT",
		waveform(`, "collocation": "g"`, `, "collocations": {"g": {"cpu_cores": 1, "reservation": "r"}}`): "collocations.g: set cpu_cores or reservation, not both",
		waveform(`, "env": {"A": "`+strings.Repeat("x", MaxArgumentBytes+1)+`"}`, ""):                     "components.a.env.A: the value is 65537 bytes long",
	} {
		got := problems(t, spec)
		assert.True(t, strings.HasPrefix(got, want), "want %s\ngot %s", want, got)
	}
}

func TestNothingIsHeldAgainstAnUnknownValue(t *testing.T) {
	for unknown, spec := range map[string]string{
		"cpu_cores":                `{"reservation": {"name": "r"}}`,
		"components":               `{"waveform": {"name": "w", "properties": {"a": {}}, "collocations": {"g": {}}, "connections": {"c": {"from": "a.o", "to": "b.i"}}}}`,
		"components.a.command.0":   `{"waveform": {"name": "w", "components": {"a": {"command": [null]}}}}`,
		"components.a.collocation": waveform("", `, "collocations": {"g": {}}`),
		"collocations":             waveform(`, "collocation": "g"`, ""),
		"connections.c.from":       waveform(`, "command": ["$(RH_PORT_OUT)"]`, `, "connections": {"c": {"to": "b.in"}}`),
		"properties.a":             waveform(`, "command": ["$(RH_PROP_GAIN)"]`, ""),
	} {
		assert.NotEmpty(t, problems(t, spec), unknown)
		assert.Empty(t, problems(t, spec, unknown), unknown)
	}
}

func TestAProposalHoldsOneSpecOfItsOwnKindAndName(t *testing.T) {
	node := Spec{Node: &NodeSpec{Name: "n"}}
	assert.Empty(t, Proposal{Kind: KindNode, Name: "n", Spec: node}.Validate(nil))
	assert.Empty(t, Proposal{Kind: KindNode, Name: "n", Prior: Ref{ID: "x"}}.Validate(nil))
	for _, p := range []Proposal{
		{Kind: KindNode, Name: "other", Spec: node},
		{Kind: KindWaveform, Name: "n", Spec: node},
		{Kind: KindNode, Name: "n", Spec: Spec{Node: node.Node, Waveform: &WaveformSpec{}}},
		{Kind: KindNode, Name: "n"},
	} {
		assert.NotEmpty(t, p.Validate(nil))
	}
}

func TestExpand(t *testing.T) {
	env := map[string]string{"RH_A": "$(RH_B)", "RH_B": "b", "HOME": "/h"}
	for argument, want := range map[string]string{
		"$(RH_B):$(RH_B)": "b:b", "$(RH_A)": "$(RH_B)", "$$(RH_B)": "$(RH_B)", "$(HOME) $RH_B $(date) $$": "$(HOME) $RH_B $(date) $$",
	} {
		got, missing := Expand(argument, env)
		assert.Equal(t, want, got)
		assert.Empty(t, missing)
	}
}
