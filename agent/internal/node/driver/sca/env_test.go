package sca

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

func redhawkRecord(launch model.Launch) component {
	return component{supervise.Record{Assignment: model.Assignment{Waveform: "rx", Component: "c", Launch: &launch}, Status: api.InstanceStatus{WorkDir: "/work/rx/c"}}}
}

func TestARedhawkComponentsArguments(t *testing.T) {
	simple := func(id, value string, onCommandLine bool) api.Property {
		return api.Property{ID: id, Shape: api.ShapeSimple, Type: "long", Value: json.RawMessage(value), OnCommandLine: onCommandLine, Tunable: true}
	}
	r := redhawkRecord(model.Launch{NIC: "eth1", Program: api.Program{
		ID: "DCE:1", NameBinding: "Gen_1", Profile: "/components/Gen/Gen.spd.xml", LoggingURI: "sca:///logcfg/a.cfg", LoggingLevel: "debug",
		Properties: []api.Property{simple("rate", "1", true), simple("gain", "2", false)},
	}})
	r.Control = &model.Control{Values: map[string]json.RawMessage{"rate": json.RawMessage("5")}}
	assert.Equal(t, [][2]string{
		{"rate", "5"}, {"COMPONENT_IDENTIFIER", "DCE:1:rx_1"}, {"NAME_BINDING", "Gen_1"}, {"PROFILE_NAME", "/components/Gen/Gen.spd.xml"},
		{"DOM_PATH", "rh/rx_1"}, {"NAMING_CONTEXT_IOR", "IOR:00"}, {"RH::DEPLOYMENT_ROOT", "/work/rx/c"}, {"NIC", "eth1"},
		{"LOGGING_CONFIG_URI", "file:///sdr/dom/logcfg/a.cfg"}, {"DEBUG_LEVEL", "4"},
	}, r.parameters("IOR:00", func(path string) string { return "file:///sdr/dom" + filepath.Clean(path) }))
}

func TestTheNodesEnvWinsOverTheAgents(t *testing.T) {
	t.Setenv("OSSIEHOME", "/agent/core")
	t.Setenv("SDRROOT", "/agent/sdr")
	t.Setenv("PYTHONPATH", ":/agent/python")
	env := map[string]string{"OSSIEHOME": "/core"}
	addRedhawkEnv(env, redhawkRecord(model.Launch{Code: api.Code{Paths: map[string][]string{"PYTHONPATH": {"deps/p"}}}}))
	assert.Subset(t, env, map[string]string{
		"OSSIEHOME": "/core", "SDRROOT": "/agent/sdr",
		"PYTHONPATH": "/work/rx/c/deps/p:/agent/python:/core/lib64/python:/core/lib/python",
	})
}

func TestTheAgentsPathGoesWithItsPythonPath(t *testing.T) {
	t.Setenv("PATH", "/opt/python2/bin::.:/usr/bin")
	env := map[string]string{"OSSIEHOME": "/core", "PATH": process.DefaultPath}
	addRedhawkEnv(env, redhawkRecord(model.Launch{}))
	assert.Equal(t, "/opt/python2/bin:/usr/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin:/bin:/core/bin", env["PATH"])

	env["PATH"] = "/own/bin"
	addRedhawkEnv(env, redhawkRecord(model.Launch{}))
	assert.Equal(t, "/own/bin", env["PATH"], "A PATH from env is left as it is.")
}
