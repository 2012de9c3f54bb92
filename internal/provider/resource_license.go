package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-rh/internal/api"
)

func licenseResource() domainResource {
	return define(domainResource{
		kind: api.KindLicense, computed: nothingComputed,
		description: "A pool of licences, which components draw on through `licenses`. See [Filers and licences](../guides/filers.md#licences).\n\n" +
			"A pool that is destroyed while in use takes no new users, and goes with the last one.",
		attributes: map[string]schema.Attribute{
			"name":            nameAttribute("Unique among the domain's licence pools."),
			"total":           schema.Int64Attribute{Required: true, MarkdownDescription: "The number of licences in the pool. Lowering it stops no job."},
			"release_command": stringList("A command that runs on a job's node once the job is suspended, to give its licences back to a licence server."),
			"acquire_command": stringList("A command that runs on the job's node before a suspended job resumes, to take its licences back from a licence server."),
		},
	})
}
