package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-rh/internal/api"
)

func licenseResource() domainResource {
	return define(domainResource{
		kind: api.KindLicense, computed: nothingComputed,
		description: "A pool of licences, which components draw on through `licenses`. See [Filers and licences](../guides/filers.md#licences).\n\n" +
			"A pool that is destroyed while in use takes no new users, and goes with the last one.",
		attributes: map[string]schema.Attribute{
			"name":  nameAttribute("Unique among the domain's licence pools."),
			"total": schema.Int64Attribute{Required: true, MarkdownDescription: "The most licences that the domain's jobs may hold. Lowering it stops no job."},
			"free_command": stringList("A command that prints how many seats a licence server has free, for a server that others draw on too. " +
				"It runs on one node, and only while a job waits. No job starts or resumes without a count that leaves it a seat."),
			"period": optionalString(fmt.Sprintf("How long a count of `free_command` is good for, and the least time between its runs, from `\"%s\"`. Defaults to `\"%s\"`.",
				api.MinLicensePeriod, api.DefaultLicensePeriod)),
			"checkout_time": optionalString(fmt.Sprintf("How long a job may take, once it runs, to check its seats out. Until then they are taken off the count of `free_command`. "+
				"Defaults to `\"%s\"`.", api.DefaultCheckoutTime)),
			"release_command": stringList("A command that runs on a job's node once the job is suspended, to give its licences back to a licence server."),
			"acquire_command": stringList("A command that runs on the job's node before a suspended job resumes, to take its licences back from a licence server."),
		},
	})
}
