package main

import (
	"cmp"
	"fmt"

	"terraform-provider-rh/internal/api"
)

func filerRows(status api.Status) [][]string {
	rows := [][]string{{"FILER", "STATE", "LATENCY", "LIMIT", "RUNNING", "QUEUED", "SUSPENDED", "NOTE"}}
	for _, f := range status.Filers {
		latency, limit := "-", "none"
		if f.LatencyMS != nil {
			latency = fmt.Sprintf("%.1f ms", *f.LatencyMS)
		}
		if f.Limit != nil {
			limit = fmt.Sprint(*f.Limit)
		}
		rows = append(rows, []string{
			f.Resource, cmp.Or(string(f.State), "-"), latency, limit, fmt.Sprint(f.Running), fmt.Sprint(f.Queued), fmt.Sprint(f.Suspended), cmp.Or(f.Problem, retiredNote(f.Retired)),
		})
	}
	return rows
}

func licenseRows(status api.Status) [][]string {
	rows := [][]string{{"LICENSE", "USED", "NOTE"}}
	for _, l := range status.Licenses {
		rows = append(rows, []string{l.Name, fmt.Sprintf("%d of %d", l.Used, l.Total), retiredNote(l.Retired)})
	}
	return rows
}

func retiredNote(retired bool) string {
	if retired {
		return "retired"
	}
	return ""
}
