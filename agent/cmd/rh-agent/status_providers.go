package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/internal/api"
)

// providerRows leaves out the nodes that have nothing but unused NUMA cells.
func providerRows(status api.Status) [][]string {
	rows := [][]string{{"NODE", "PROVIDER", "CLASS", "USED", "AVAILABLE", "HOLDERS", "NOTE"}}
	for _, n := range status.Nodes {
		if !slices.ContainsFunc(n.Providers, func(p api.ProviderStatus) bool {
			return !api.IsCell(p.Name) || p.Inventories[api.ClassMemoryMB].Used > 0
		}) {
			continue
		}
		for _, p := range n.Providers {
			name := strings.Repeat("  ", p.Depth) + p.Name
			if len(p.Inventories) == 0 {
				rows = append(rows, []string{n.Name, name, "-", "-", "-", "-", contentNote(p)})
			}
			for class, i := range api.Sorted(p.Inventories) {
				var holders []string
				for holder, units := range api.Sorted(i.Holders) {
					holders = append(holders, fmt.Sprintf("%s [%s]", holder, units))
				}
				notes := []string{contentNote(p), i.Excluded}
				if i.AbsentDevices != nil {
					notes = append(notes, "absent: "+placement.Abridge(i.AbsentDevices))
				}
				rows = append(rows, []string{
					n.Name, name, class, fmt.Sprintf("%d of %d", i.Used, i.Capacity), fmt.Sprint(i.Available), cmp.Or(strings.Join(holders, ", "), "-"),
					joinNotes(notes...),
				})
			}
		}
	}
	return rows
}

func contentNote(p api.ProviderStatus) string {
	switch {
	case p.Pending:
		return "not programmed yet"
	case p.Content == nil:
		return ""
	case p.Content.Unknown:
		return "content unknown"
	case p.Content.Accelerator == "":
		return "empty"
	}
	return "programmed with " + p.Content.Accelerator
}

// joinNotes leaves out those that are empty.
func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}
