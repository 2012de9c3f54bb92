package provider

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// call converts the parts of one request and its response between the protocol's types and the framework's.
type call struct {
	ctx      context.Context
	resource *domainResource
	// err gathers the conversions that have failed.
	err error
	// decoded has the values so far, by their encoding. The configuration, the plan and the state are often the same.
	decoded map[string]tftypes.Value
}

// decode also reads a configuration or a plan, which have the same fields as a state.
func (c *call) decode(encoded *tfprotov6.DynamicValue) tfsdk.State {
	if encoded == nil || encoded.MsgPack == nil {
		return tfsdk.State{Schema: c.resource.served, Raw: c.decodeAs(c.resource.servedType, encoded)}
	}
	value, known := c.decoded[string(encoded.MsgPack)]
	if !known {
		value = c.decodeAs(c.resource.servedType, encoded)
		c.decoded[string(encoded.MsgPack)] = value
	}
	return tfsdk.State{Schema: c.resource.served, Raw: value}
}

func (c *call) decodeAs(typ tftypes.Type, encoded *tfprotov6.DynamicValue) tftypes.Value {
	if encoded == nil {
		return tftypes.NewValue(typ, nil)
	}
	value, err := encoded.Unmarshal(typ)
	c.err = errors.Join(c.err, err)
	return value
}

func (c *call) encode(value tftypes.Value) *tfprotov6.DynamicValue {
	encoded, err := tfprotov6.NewDynamicValue(value.Type(), value)
	c.err = errors.Join(c.err, err)
	return &encoded
}

// decodeIdentity returns a null identity for a resource that has none yet.
func (c *call) decodeIdentity(encoded *tfprotov6.ResourceIdentityData) *tfsdk.ResourceIdentity {
	var described resource.IdentitySchemaResponse
	c.resource.IdentitySchema(c.ctx, resource.IdentitySchemaRequest{}, &described)
	if encoded == nil {
		encoded = &tfprotov6.ResourceIdentityData{}
	}
	return &tfsdk.ResourceIdentity{Schema: described.IdentitySchema, Raw: c.decodeAs(described.IdentitySchema.Type().TerraformType(c.ctx), encoded.IdentityData)}
}

func (c *call) encodeIdentity(identity *tfsdk.ResourceIdentity) *tfprotov6.ResourceIdentityData {
	return &tfprotov6.ResourceIdentityData{IdentityData: c.encode(identity.Raw)}
}

// decodePrivate reads private state in the form that the framework stores, as states of 0.1.0 have it.
// It is generic because the framework does not export the type of what it makes.
func decodePrivate[T any, P interface {
	*T
	privateState
}](c *call, encoded []byte, private *P) {
	var entries map[string][]byte
	if len(encoded) > 0 {
		c.err = errors.Join(c.err, json.Unmarshal(encoded, &entries))
	}
	*private = new(T)
	refusal := (*private).SetKey(c.ctx, seenKey, entries[seenKey])
	if refusal.HasError() {
		c.err = errors.Join(c.err, errors.New("the private state is damaged"))
	}
}

func (c *call) encodePrivate(private privateState) []byte {
	entry, _ := private.GetKey(c.ctx, seenKey) // Only a key that begins with a dot is refused.
	if entry == nil {
		return nil
	}
	encoded, _ := json.Marshal(map[string][]byte{seenKey: entry}) // Bytes always encode.
	return encoded
}

func encodeDiagnostics(diags diag.Diagnostics) (encoded []*tfprotov6.Diagnostic) {
	for _, d := range diags {
		next := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: d.Summary(), Detail: d.Detail()}
		if d.Severity() == diag.SeverityError {
			next.Severity = tfprotov6.DiagnosticSeverityError
		}
		if located, ok := d.(diag.DiagnosticWithPath); ok {
			next.Attribute = encodePath(located.Path())
		}
		encoded = append(encoded, next)
	}
	return encoded
}

func encodePath(at path.Path) *tftypes.AttributePath {
	encoded := tftypes.NewAttributePath()
	for _, step := range at.Steps() {
		switch step := step.(type) {
		case path.PathStepAttributeName:
			encoded = encoded.WithAttributeName(string(step))
		case path.PathStepElementKeyString:
			encoded = encoded.WithElementKeyString(string(step))
		case path.PathStepElementKeyInt:
			encoded = encoded.WithElementKeyInt(int(step))
		}
	}
	return encoded
}
