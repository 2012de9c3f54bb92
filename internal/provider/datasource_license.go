package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"terraform-provider-rh/internal/api"
)

func newLicenseDataSource() datasource.DataSource {
	return &domainDataSource{
		typeName: "rh_license", description: "The use of a licence pool at this moment. Reading it runs no command.",
		attributes: map[string]schema.Attribute{
			"name":    schema.StringAttribute{Required: true, MarkdownDescription: "The name of the pool."},
			"total":   readNumber("The most licences that the domain's jobs may hold."),
			"used":    readNumber("The licences that jobs hold."),
			"free":    readNumber("What `free_command` last printed, or null if there is no recent count. It runs only while a job waits."),
			"pending": readNumber("How many of `used` may not have been checked out when `free` was counted, or null without a count."),
			"problem": readString("Why `free_command` gives no count, or null."),
		},
		read: readFromStatus(api.KindLicense, "licence pool", func(s api.Status) []api.LicenseStatus { return s.Licenses }, func(l api.LicenseStatus) string { return l.Name }),
	}
}
