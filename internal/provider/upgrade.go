package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// stateVersion is that of the resources in Terraform's state. A change that old states
// do not fit raises it, and brings an upgrader.
const stateVersion = 1

// UpgradeState reads version 0, in which nested attributes had the types that describe them.
// So such an attribute may gain attributes, but none may change its type.
func (r *domainResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{0: {PriorSchema: &schema.Schema{Attributes: r.attributes}, StateUpgrader: r.upgradeTypedState}}
}

// upgradeTypedState spells each nested attribute as it is most often written: in braces,
// and without the attributes that are not set.
func (r *domainResource) upgradeTypedState(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
	attributes := maps.Clone(as[map[string]tftypes.Value](req.State.Raw))
	for name, attribute := range r.attributes {
		if _, nested := attribute.(schema.NestedAttribute); nested {
			attributes[name] = inflate(r.decodeAttribute(new(decoder), req.State.Raw, name), tftypes.DynamicPseudoType)
		}
	}
	resp.State.Raw = tftypes.NewValue(resp.State.Schema.Type().TerraformType(ctx), attributes)
}
