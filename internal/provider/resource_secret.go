package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

func secretResource() domainResource {
	return define(domainResource{
		kind: api.KindSecret, defaults: map[string]attr.Value{"value_wo_version": types.Int64Value(1)},
		computed: func(_ string, c api.Computed) map[string]attr.Value {
			return map[string]attr.Value{"ref": knownIfSet(string(c.SecretRef))}
		},
		description: "A password or key, which components get through `secrets` or `secret_files`. Its value is in no state or plan. See [Secrets](../guides/secrets.md).\n\n" +
			"A secret that is destroyed while in use takes no new users, and goes with the last one.",
		attributes: map[string]schema.Attribute{
			"name": nameAttribute("Unique among the domain's secrets."),
			"value_wo": schema.StringAttribute{
				Required: true, WriteOnly: true, Sensitive: true,
				MarkdownDescription: fmt.Sprintf("The value, of up to %d KiB. It may be ephemeral. It is stored only at a create, and when `value_wo_version` changes.", api.MaxSecretBytes>>10),
			},
			"value_wo_version": schema.Int64Attribute{
				Optional: true, Computed: true,
				MarkdownDescription: "Change it to store a new value. That restarts the components that use the secret, as the plan shows. Defaults to `1`.",
			},
			"ref": schema.StringAttribute{Computed: true, MarkdownDescription: "Names this version of the secret, for `secrets` and `secret_files`. It is known at plan."},
		},
	})
}

// checkSecretValue checks the value_wo of a configuration, if it has one that is known.
func checkSecretValue(config tftypes.Value) []api.Problem {
	value := as[map[string]tftypes.Value](config)["value_wo"]
	if value.IsNull() || !value.IsKnown() {
		return nil
	}
	return api.CheckSecretValue(as[string](value))
}
