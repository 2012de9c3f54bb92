package main

import (
	"cmp"
	"fmt"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/internal/api"
)

func filerRows(status api.Status) [][]string {
	rows := [][]string{{"FILER", "STATE", "LATENCY", "LIMIT", "RUNNING", "QUEUED", "SUSPENDED", "JOBS", "NOTE"}}
	for _, f := range status.Filers {
		latency, limit := "-", "none"
		if f.LatencyMS != nil {
			latency = fmt.Sprintf("%.2f ms", *f.LatencyMS)
		}
		if f.Limit != nil {
			limit = fmt.Sprint(*f.Limit)
		}
		rows = append(rows, []string{
			f.Resource, cmp.Or(string(f.State), "-"), latency, limit, fmt.Sprint(f.Running), fmt.Sprint(f.Queued), fmt.Sprint(f.Suspended),
			cmp.Or(placement.Abridge(f.Jobs), "-"), cmp.Or(f.Problem, retiredNote(f.Retired)),
		})
	}
	return rows
}

func licenseRows(status api.Status) [][]string {
	rows := [][]string{{"LICENSE", "USED", "HELD BY", "QUEUED", "NOTE"}}
	for _, l := range status.Licenses {
		note := cmp.Or(l.Problem, retiredNote(l.Retired))
		if l.Free != nil && l.Pending != nil {
			note = strings.TrimSuffix(fmt.Sprintf("%d free on its server, %d pending; %s", *l.Free, *l.Pending, note), "; ")
		}
		rows = append(rows, []string{l.Name, fmt.Sprintf("%d of %d", l.Used, l.Total), holderList(l.Holders), cmp.Or(placement.Abridge(l.Queued), "-"), note})
	}
	return rows
}

// holderList names the first few holders with their amounts. The output of --json has all.
func holderList[Amount any](holders map[string]Amount) string {
	var entries []string
	for name, amount := range api.Sorted(holders) {
		entries = append(entries, fmt.Sprintf("%s (%v)", name, amount))
	}
	return cmp.Or(placement.Abridge(entries), "-")
}

func retiredNote(retired bool) string {
	if retired {
		return "retired"
	}
	return ""
}
