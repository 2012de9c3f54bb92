package sca

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/internal/property"
)

// locator turns the path of an sca: URI into a URI that a component can open.
type locator func(path string) (uri string)

// locator serves a file that came with the waveform, and looks for any other on the node's disk.
// Other users can read a command line, so the reference on it leads to that one file alone.
func (d *Driver) locator(r component, sdrroot string) locator {
	area := "dom"
	if r.IsDevice() {
		area = "dev"
	}
	return func(path string) string {
		at, err := d.CORBA.At(r.Launch.Address)
		if err != nil || !d.CORBA.HasFile(r.Record, path) {
			return "file://" + filepath.Join(sdrroot, area, path)
		}
		name := face.TreeName(path)
		return "sca:///" + name + "?fs=" + at.Reference(face.OneFileKind, r.ID+"/"+name, face.FileSystemID).String()
	}
}

// logging returns a component's LOGGING_CONFIG_URI and DEBUG_LEVEL, each empty if
// nothing sets it. As in REDHAWK, properties on the command line win over the SAD's
// <loggingconfig>, which wins over other properties.
func (r component) logging(locate locator) (uri, debugLevel string) {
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
		uri = locate(path)
	}
	if level == "" {
		return uri, ""
	}
	return uri, strconv.Itoa(property.DebugLevel(level))
}
