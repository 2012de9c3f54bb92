package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
)

func printProfile(out io.Writer, tables [][][]string, remarks []profile.Remark) error {
	rows := [][]string{{"REMARKS"}}
	for _, remark := range remarks {
		rows = append(rows, []string{remark.String()})
	}
	return printTables(out, append(tables, rows)...)
}

func dcdTables(n *profile.Node) [][][]string {
	properties := [][]string{{"ALLOCATION PROPERTY", "NAME", "ACTION", "VALUE"}}
	for _, id := range slices.Sorted(maps.Keys(n.Properties)) {
		p := n.Properties[id]
		properties = append(properties, []string{id, p.Name, p.Action, p.Value})
	}
	settings := [][]string{{"SETTING", "VALUE"}}
	spec := jsonMembers(n.Spec)
	delete(spec, "name")
	for _, name := range slices.Sorted(maps.Keys(spec)) {
		settings = append(settings, []string{name, string(spec[name])})
	}
	return [][][]string{{{"NODE", "PATH", "DEVICE"}, {n.Name, n.Path, n.Device}}, settings, properties}
}

func deviceTables(w *profile.Waveform) [][][]string {
	devices, allocations := [][]string{{"DEVICE", "KIND", "LABEL", "PART OF"}}, [][]string{{"DEVICE", "ALLOCATION PROPERTY", "ACTION"}}
	for _, c := range w.Components {
		kind := "device"
		if c.Device.Service {
			kind = "service"
		}
		devices = append(devices, []string{c.ID, kind, cmp.Or(c.NameBinding, "-"), cmp.Or(c.Device.Parent, "-")})
		for id, action := range api.Sorted(c.Device.Actions) {
			allocations = append(allocations, []string{c.ID, id, action})
		}
	}
	return [][][]string{devices, allocations}
}

func sadTables(w *profile.Waveform) [][][]string {
	stopTimeout := ifSet(w.StopTimeout)
	if api.Value(w.StopTimeout, -1) == 0 {
		stopTimeout = "unlimited"
	}
	collocations := [][]string{{"COLLOCATION", "CORES", "MEMBERS"}}
	for _, c := range w.Collocations {
		collocations = append(collocations, []string{cmp.Or(c.Name, c.ID, "-"), ifSet(c.Cores), strings.Join(c.Members, ", ")})
	}
	return [][][]string{{{"WAVEFORM", "PATH", "CONTROLLER", "STOP TIMEOUT"}, {w.Name, w.Path, w.Controller, stopTimeout}}, collocations}
}

func componentTables(w *profile.Waveform) [][][]string {
	components := [][]string{{"COMPONENT", "SPD", "START ORDER", "REQUIRES", "AFFINITY", "LOGGING"}}
	builds := [][]string{{"COMPONENT", "IMPLEMENTATION", "INSTALLED", "ENTRY POINT", "LIBRARIES", "NEEDS"}}
	properties := [][]string{{"COMPONENT", "PROPERTY", "TYPE", "MODE", "VALUE"}}
	all := w.Components
	if w.Host != nil {
		all = append(slices.Clip(all), *w.Host)
	}
	for _, c := range all {
		components = append(components, []string{
			c.ID, c.SPD, ifSet(c.StartOrder), inOneLine(jsonMembers(c.DeviceRequires)), ifSet(c.Affinity),
			cmp.Or(strings.TrimSpace(c.LoggingLevel+" "+c.LoggingURI), "-"),
		})
		for _, b := range c.Builds {
			installed, needs := "yes", jsonMembers(b.Implementation)
			if b.Missing != "" {
				installed = "no"
			}
			delete(needs, "id")
			delete(needs, "key")
			builds = append(builds, []string{c.ID, b.Key, installed, b.EntryPoint, cmp.Or(strings.Join(b.Libraries, ", "), "-"), inOneLine(needs)})
		}
		for _, p := range c.Properties {
			properties = append(properties, []string{c.ID, cmp.Or(p.Name, p.ID), propertyTypeName(p), p.Mode, cmp.Or(string(p.Value), "-")})
		}
	}
	return [][][]string{components, builds, properties}
}

func propertyTypeName(p api.Property) string {
	name := cmp.Or(p.Type, "struct")
	if p.Complex {
		name = "complex " + name
	}
	if p.Shape == api.ShapeSequence || p.Shape == api.ShapeStructSequence {
		name += " sequence"
	}
	return name
}

func wiringTables(w *profile.Waveform) [][][]string {
	connections := [][]string{{"CONNECTION", "USES", "PROVIDES"}}
	for _, c := range w.Connections {
		connections = append(connections, []string{c.ID, c.Uses.String(), c.Provides.String()})
	}
	ports := [][]string{{"EXTERNAL PORT", "DIRECTION", "IS"}}
	for _, p := range w.ExternalPorts {
		direction := "provides"
		if p.Uses {
			direction = "uses"
		}
		ports = append(ports, []string{p.Name, direction, profile.End{Component: p.Component, Port: p.Port}.String()})
	}
	properties := [][]string{{"EXTERNAL PROPERTY", "COMPONENT", "PROPERTY"}}
	for _, p := range w.ExternalProperties {
		properties = append(properties, []string{p.Name, p.Component, p.ID})
	}
	return [][][]string{connections, ports, properties}
}

// jsonMembers gives what is set in a struct or map the names that it has in JSON.
func jsonMembers(value any) (members map[string]json.RawMessage) {
	encoded, _ := json.Marshal(value)
	_ = json.Unmarshal(encoded, &members)
	return members
}

func inOneLine(members map[string]json.RawMessage) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		pairs = append(pairs, name+"="+string(members[name]))
	}
	return cmp.Or(strings.Join(pairs, " "), "-")
}

func ifSet[T any](value *T) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprint(*value)
}
