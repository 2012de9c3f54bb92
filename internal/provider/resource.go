package provider

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// domainResource is the life cycle that all resources share. Each kind brings
// its attributes, named as in its api spec, and the values that it computes.
type domainResource struct {
	kind        api.Kind
	description string
	attributes  map[string]schema.Attribute
	// computed returns each computed attribute, unknown where c lacks it.
	computed func(name string, c api.Computed) map[string]attr.Value
	// defaults has what is planned for an attribute that the configuration leaves out.
	defaults map[string]attr.Value

	// described is the type of the attributes, nested ones included.
	described tftypes.Object
	// served is the schema that Terraform is given, and servedType its type.
	served     schema.Schema
	servedType tftypes.Type
	session    *session
}

// define adds to a kind's own attributes what all resources have.
func define(r domainResource) domainResource {
	r.attributes["id"] = schema.StringAttribute{
		Computed:            true,
		MarkdownDescription: "Issued by the domain. A later " + string(r.kind) + " of the same name gets another.",
	}
	r.attributes["timeouts"] = timeoutsAttribute()
	r.described = describedType(r.attributes)
	r.served = schema.Schema{Version: stateVersion, MarkdownDescription: r.description, Attributes: withDynamicObjects(r.attributes)}
	r.servedType = r.served.Type().TerraformType(context.Background())
	return r
}

var (
	_ resource.ResourceWithConfigure      = (*domainResource)(nil)
	_ resource.ResourceWithIdentity       = (*domainResource)(nil)
	_ resource.ResourceWithImportState    = (*domainResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*domainResource)(nil)
	_ resource.ResourceWithUpgradeState   = (*domainResource)(nil)
	_ resource.ResourceWithValidateConfig = (*domainResource)(nil)
)

func (r *domainResource) subject(name string) string { return string(r.kind) + " " + name }

func (r *domainResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.kind.TypeName()
}

func (r *domainResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.served
}

// IdentitySchema has only the name. For imported processes that is the import id, until they are taken over.
func (r *domainResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	description := "The name of the " + string(r.kind) + "."
	switch r.kind {
	case api.KindWaveform:
		description = "One of: " + api.ImportForms + "."
	case api.KindDevice:
		description = "One of: " + api.DeviceImportForms + "."
	}
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: description},
	}}
}

func (r *domainResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.session, _ = req.ProviderData.(*session)
}

func (r *domainResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	if problems := r.checkPresence(req.Config.Raw); len(problems) > 0 {
		addProblems(&resp.Diagnostics, r.described, string(r.kind), problems)
		return
	}
	var spec, timeouts decoder
	r.validSpec(&spec, req.Config.Raw, &resp.Diagnostics)
	r.decodeTimeouts(&timeouts, req.Config.Raw)
	addProblems(&resp.Diagnostics, r.described, string(r.kind), slices.Concat(timeouts.problems, refuseCRLFHeredocs(spec.crlf), checkSecretValue(req.Config.Raw)))
}

// checkPresence finds what Terraform leaves to providers: a required attribute that is
// set to null, and a read-only one that is set at all.
func (r *domainResource) checkPresence(config tftypes.Value) (problems []api.Problem) {
	for name, value := range api.Sorted(as[map[string]tftypes.Value](config)) {
		switch attribute := r.attributes[name]; {
		case attribute.IsRequired() && value.IsNull():
			problems = append(problems, api.Problem{Path: api.Path{name}, Message: "It is required, and so must not be null."})
		case isReadOnly(attribute) && !value.IsNull():
			problems = append(problems, api.Problem{Path: api.Path{name}, Message: "It is read-only, as the provider computes it. Remove it from the configuration."})
		}
	}
	return problems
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
	// Displaced is as in api.Proposal. Imported keeps it nil from an import until the first update.
	Displaced api.Placement `json:"displaced,omitzero"`
	Imported  bool          `json:"imported,omitempty"`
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
