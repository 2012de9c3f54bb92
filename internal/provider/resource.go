package provider

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"

	"terraform-provider-rh/internal/api"
)

// domainResource is the life cycle that all resources share. Each kind brings
// its attributes, named as in its api spec, and the values that it computes.
type domainResource struct {
	kind        api.Kind
	typeName    string
	description string
	attributes  map[string]schema.Attribute
	// computed returns each computed attribute, unknown where c lacks it.
	computed func(name string, c api.Computed) map[string]attr.Value

	session *session
}

var (
	_ resource.ResourceWithConfigure      = (*domainResource)(nil)
	_ resource.ResourceWithIdentity       = (*domainResource)(nil)
	_ resource.ResourceWithImportState    = (*domainResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*domainResource)(nil)
	_ resource.ResourceWithValidateConfig = (*domainResource)(nil)
)

func (r *domainResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
}

func (r *domainResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	r.attributes["id"] = schema.StringAttribute{
		Computed:            true,
		MarkdownDescription: "Issued by the domain. A later " + string(r.kind) + " of the same name gets another.",
		PlanModifiers:       []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
	}
	byDefault := fmt.Sprintf(" Defaults to `\"%.0fm\"`.", defaultTimeout.Minutes())
	r.attributes["timeouts"] = timeouts.Attributes(ctx, timeouts.Opts{
		Create: true, CreateDescription: "How long a create may take, with all waiting, before it is given up and taken back." + byDefault,
		Update: true, UpdateDescription: "The same for an update." + byDefault,
		Delete: true, DeleteDescription: "How long Terraform waits for a destroy. The domain carries on after that." + byDefault,
	})
	resp.Schema = schema.Schema{MarkdownDescription: r.description, Attributes: r.attributes}
}

func (r *domainResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The name of the " + string(r.kind) + "."},
	}}
}

func (r *domainResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.session, _ = req.ProviderData.(*session)
}

func (r *domainResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("name"), path.Root("name"), req, resp)
}

func (r *domainResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	r.validSpec(req.Config.Raw, &resp.Diagnostics)
}

// refKey is where private state keeps the revision that Terraform last saw.
const refKey = "ref"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func readRef(ctx context.Context, private privateState, diags *diag.Diagnostics) api.Ref {
	var ref api.Ref
	encoded, found := private.GetKey(ctx, refKey)
	diags.Append(found...)
	if encoded != nil {
		if err := json.Unmarshal(encoded, &ref); err != nil {
			diags.AddError("The private state is damaged", err.Error())
		}
	}
	return ref
}

func writeRef(ctx context.Context, private privateState, ref api.Ref, diags *diag.Diagnostics) {
	encoded, _ := json.Marshal(ref) // a string and a number always encode
	diags.Append(private.SetKey(ctx, refKey, encoded)...)
}
