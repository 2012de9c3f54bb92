package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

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

// stateVersion is that of the resources in Terraform's state. A change that old states
// do not fit raises it, and brings an upgrader.
const stateVersion = 0

// domainResource is the life cycle that all resources share. Each kind brings
// its attributes, named as in its api spec, and the values that it computes.
type domainResource struct {
	kind        api.Kind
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

func (r *domainResource) subject(name string) string { return string(r.kind) + " " + name }

func (r *domainResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.kind.TypeName()
	// That of imported processes is the import id, until they are taken over.
	resp.ResourceBehavior.MutableIdentity = r.kind == api.KindWaveform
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
	resp.Schema = schema.Schema{Version: stateVersion, MarkdownDescription: r.description, Attributes: r.attributes}
}

func (r *domainResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	description := "The name of the " + string(r.kind) + "."
	if r.kind == api.KindWaveform {
		description = "One of: " + api.ImportForms + "."
	}
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: description},
	}}
}

func (r *domainResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.session, _ = req.ProviderData.(*session)
}

func (r *domainResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	r.validSpec(req.Config.Raw, &resp.Diagnostics)
	for verb, text := range api.Sorted(stringMapAttribute(req.Config.Raw, "timeouts")) {
		if d, err := time.ParseDuration(text); err == nil && (d <= 0 || d > api.MaxDuration) {
			resp.Diagnostics.AddAttributeError(path.Root("timeouts"), "Invalid timeouts."+verb, "A timeout must be above zero and at most 24h.")
		}
	}
}

// seenKey is where private state keeps a seen.
const seenKey = "seen"

// seen is the revision that Terraform last saw. The name is for the second call
// of a replacement, which has no other state.
type seen struct {
	api.Ref
	Name string `json:"name"`
	// Import is set until its processes are taken over.
	Import api.FindRequest `json:"import,omitzero"`
}

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func readSeen(ctx context.Context, private privateState, diags *diag.Diagnostics) seen {
	var s seen
	encoded, found := private.GetKey(ctx, seenKey)
	diags.Append(found...)
	if encoded != nil {
		if err := json.Unmarshal(encoded, &s); err != nil {
			diags.AddError("The private state is damaged", err.Error())
		}
	}
	return s
}

func (s seen) write(ctx context.Context, private privateState, diags *diag.Diagnostics) {
	encoded, _ := json.Marshal(s) // strings and a number always encode
	diags.Append(private.SetKey(ctx, seenKey, encoded)...)
}
