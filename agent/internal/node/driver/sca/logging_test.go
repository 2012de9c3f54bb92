package sca

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

func stringProperty(id, value string, onCommandLine bool) api.Property {
	return api.Property{ID: id, Shape: api.ShapeSimple, Type: "string", Value: json.RawMessage(strconv.Quote(value)), OnCommandLine: onCommandLine}
}

func TestLoggingArguments(t *testing.T) {
	level := func(number string) [][2]string { return [][2]string{{"DEBUG_LEVEL", number}} }
	for _, c := range []struct {
		level    string
		property api.Property
		want     [][2]string
	}{
		{level: "all", want: level("5")},
		{level: "Warn", want: level("2")},
		{level: "4", want: level("4")},
		{level: "off", want: level("-1")},
		{"", stringProperty("LOG_LEVEL", "TRACE", true), level("5")},
		{"", stringProperty("LOG_LEVEL", "ERROR", false), level("1")},
		{"FATAL", stringProperty("LOG_LEVEL", "DEBUG", true), level("4")},
		{"FATAL", stringProperty("LOG_LEVEL", "DEBUG", false), level("0")},
		{"FATAL", stringProperty("DEBUG_LEVEL", "info", true), level("3")},
		{"FATAL", stringProperty("LOGGING_CONFIG_URI", "sca:///a.cfg", true), [][2]string{{"LOGGING_CONFIG_URI", "located ///a.cfg"}}},
	} {
		r := redhawkRecord(model.Launch{Program: api.Program{LoggingLevel: c.level, Properties: []api.Property{c.property}}})
		got := slices.DeleteFunc(r.parameters("IOR:00", func(path string) string { return "located " + path }), func(pair [2]string) bool {
			return pair[0] != "DEBUG_LEVEL" && pair[0] != "LOGGING_CONFIG_URI"
		})
		assert.Equal(t, c.want, got, "%q and %s", c.level, c.property.Value)
	}
}
