package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Terraform converts a value to its attribute's type before the provider sees it, and
// silently drops the keys that an object type does not have. A misspelt `restart` would
// be lost that way. So an attribute that holds objects is described with nested attributes,
// from which come the checks and the reference docs, but is given to Terraform as dynamic.

// withDynamicObjects returns the attributes as Terraform is given them.
func withDynamicObjects(described map[string]schema.Attribute) map[string]schema.Attribute {
	served := maps.Clone(described)
	for name, attribute := range described {
		if _, nested := attribute.(schema.NestedAttribute); nested {
			served[name] = schema.DynamicAttribute{Optional: true, MarkdownDescription: attribute.GetMarkdownDescription()}
		}
	}
	return served
}

// describedType returns the type that the decoder holds an object of these attributes to.
func describedType(attributes map[string]schema.Attribute) tftypes.Object {
	object := tftypes.Object{AttributeTypes: map[string]tftypes.Type{}, OptionalAttributes: map[string]struct{}{}}
	for name, attribute := range attributes {
		if !attribute.IsRequired() {
			object.OptionalAttributes[name] = struct{}{}
		}
		// rh_placement can be given a whole rh_waveform, and passes over what that has computed.
		if isReadOnly(attribute) {
			object.AttributeTypes[name] = tftypes.DynamicPseudoType
			continue
		}
		switch attribute := attribute.(type) {
		case schema.SingleNestedAttribute:
			object.AttributeTypes[name] = describedType(attribute.Attributes)
		case schema.MapNestedAttribute:
			object.AttributeTypes[name] = tftypes.Map{ElementType: describedType(attribute.NestedObject.Attributes)}
		case schema.ListNestedAttribute:
			object.AttributeTypes[name] = tftypes.List{ElementType: describedType(attribute.NestedObject.Attributes)}
		default:
			object.AttributeTypes[name] = attribute.GetType().TerraformType(context.Background())
		}
	}
	return object
}

func isDynamic(typ tftypes.Type) bool { return typ.Is(tftypes.DynamicPseudoType) }
