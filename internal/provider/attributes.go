package provider

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
)

func nameAttribute(description string) schema.StringAttribute {
	return requiredString(description + " It has " + api.NameRule + ". A change forces a replacement.")
}

func candidateNodes() schema.ListAttribute {
	return schema.ListAttribute{
		Optional: true, ElementType: types.StringType,
		MarkdownDescription: "The nodes that may be used; all if omitted. Write `rh_node.NAME.name`, or use `depends_on`, so that the nodes are planned first.",
	}
}

func stringMap(description string) schema.MapAttribute {
	return schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}

func optionalString(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

func requiredString(description string) schema.StringAttribute {
	return schema.StringAttribute{Required: true, MarkdownDescription: description}
}

// optionalInt leaves fractions to decodeSpec. The framework would blame them on the provider.
func optionalInt(description string) schema.NumberAttribute {
	return schema.NumberAttribute{Optional: true, MarkdownDescription: description}
}

func stringList(description string) schema.ListAttribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}

func nestedMap(description string, attributes map[string]schema.Attribute) schema.MapNestedAttribute {
	return schema.MapNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: attributes}, MarkdownDescription: description}
}

func nestedList(description string, attributes map[string]schema.Attribute) schema.ListNestedAttribute {
	return schema.ListNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: attributes}, MarkdownDescription: description}
}

func nestedObject(description string, attributes map[string]schema.Attribute) schema.SingleNestedAttribute {
	return schema.SingleNestedAttribute{Optional: true, Attributes: attributes, MarkdownDescription: description}
}

// choice describes an attribute by the same list that validates it.
func choice(description string, values []string) schema.StringAttribute {
	return optionalString(description + " One of " + codeList(values) + ". Defaults to `" + values[0] + "`.")
}

func codeList(values []string) string { return "`" + strings.Join(values, "`, `") + "`" }

func isReadOnly(attribute schema.Attribute) bool {
	return !attribute.IsRequired() && !attribute.IsOptional()
}

func knownIfSet(s string) types.String {
	if s == "" {
		return types.StringUnknown()
	}
	return types.StringValue(s)
}
