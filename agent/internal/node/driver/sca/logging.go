package sca

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/property"
)

// logging returns a component's LOGGING_CONFIG_URI and DEBUG_LEVEL, each empty if
// nothing sets it. As in REDHAWK, properties on the command line win over the SAD's
// <loggingconfig>, which wins over other properties.
func (r component) logging(sdrroot string) (uri, debugLevel string) {
	uri = cmp.Or(r.Launch.LoggingURI, property.Text(r.property(property.LoggingURIID)))
	level := cmp.Or(r.Launch.LoggingLevel, property.Text(r.property(property.LogLevelID)))
	argument := r.argument(property.LoggingURIID)
	if argument != "" {
		// This replaces the whole of <loggingconfig>, with its level.
		uri, level = argument, ""
	}
	level = cmp.Or(r.argument(property.LogLevelID), r.argument(property.DebugLevelID), level)

	path, onDomain := strings.CutPrefix(uri, "sca:")
	if onDomain {
		uri = "file://" + filepath.Join(sdrroot, "dom", path)
	}
	if level == "" {
		return uri, ""
	}
	return uri, strconv.Itoa(property.DebugLevel(level))
}
