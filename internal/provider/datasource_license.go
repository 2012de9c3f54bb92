package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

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
		read: func(ctx context.Context, s *session, config tfsdk.Config, _ *diag.Diagnostics) (map[string]any, error) {
			name := stringAttribute(config.Raw, "name")
			status, err := s.domain.Status(ctx)
			if err != nil {
				return nil, err
			}
			for _, pool := range status.Licenses {
				if pool.Name == name {
					return plain(pool), nil
				}
			}
			return nil, api.Errorf(api.CodeNotFound, "The domain has no licence pool named %q.", name)
		},
	}
}
