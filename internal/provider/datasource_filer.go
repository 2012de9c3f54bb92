package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"terraform-provider-rh/internal/api"
)

func newFilerDataSource() datasource.DataSource {
	return &domainDataSource{
		typeName: "rh_filer", description: "The state of a filer and the counts of its jobs, at this moment.",
		attributes: map[string]schema.Attribute{
			"name":       schema.StringAttribute{Required: true, MarkdownDescription: "The name of the filer."},
			"resource":   readString("`Filer:NAME`, the resource that its jobs draw on."),
			"state":      readString("`S1-OpenLoop`, `S2-Steady`, `S3-FeedbackLoop` or `S4-Preemption`, or null while there is no fresh measurement."),
			"latency_ms": readNumber("The filtered latency, or null while there is no fresh measurement."),
			"limit":      readNumber("How many jobs may run, or null while it is disabled and holds nothing back."),
			"running":    readNumber("The jobs that have a slot."),
			"queued":     readNumber("The jobs that wait for a slot."),
			"suspended":  readNumber("The jobs that it has suspended."),
			"problem":    readString("Where its mount is stalled, or why there is no fresh measurement. Otherwise null."),
		},
		read: readFromStatus(api.KindFiler, "filer", func(s api.Status) []api.FilerStatus { return s.Filers }, func(f api.FilerStatus) string { return f.Name }),
	}
}
