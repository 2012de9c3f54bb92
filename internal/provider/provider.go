// Package provider is the Terraform side: schemas, and the translation of plans
// and applies into calls to the domain, which makes every decision.
package provider

import (
	"cmp"
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/client"
)

type rhProvider struct {
	version   string
	resources []domainResource
	// configured is given the session once Terraform has configured the provider.
	configured func(*session)
}

func allResources() []domainResource {
	return []domainResource{nodeResource(), reservationResource(), waveformResource(), deviceResource(), filerResource(), licenseResource(), radioResource(), secretResource()}
}

// NewForDocs returns a provider whose schemas show the nested attributes that
// are dynamic in the real one. It serves only to generate the reference docs.
func NewForDocs() provider.Provider {
	resources := allResources()
	for i := range resources {
		resources[i].served.Attributes = resources[i].attributes
	}
	return rhProvider{resources: resources, configured: func(*session) {}}
}

func (p rhProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "rh", p.version
}

func (rhProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Places and runs waveforms, groups of connected signal-processing processes, on Linux machines that run `rh-agent`.",
		Attributes: map[string]schema.Attribute{
			"endpoint": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "Any agent of the domain, as `https://HOST:PORT`, or several with commas between them to fail over. Defaults to `RH_ENDPOINT`, then `https://" + client.DefaultAddress + "`.",
			},
			"token": schema.StringAttribute{
				Optional: true, Sensitive: true,
				MarkdownDescription: "A token with the role operator, or planner for a plan alone. Defaults to `RH_TOKEN`.",
				Validators:          []validator.String{stringvalidator.ConflictsWith(path.MatchRoot("token_file"))},
			},
			"token_file": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A file that holds the token. Defaults to `RH_TOKEN_FILE`, then `" + client.DefaultTokenFile + "`.",
			},
			"sdrroot": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The folder on this machine under whose `dom` and `dev` a `sad_file`, an `spd_file` and a `dcd_file` are looked up. Defaults to `SDRROOT`.",
			},
			"applying": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Set this to `terraform.applying`. An apply then keeps to its plan and waits out a temporary shortage. " +
					"Without it, an apply that finds no room at the first try is refused.",
			},
		},
	}
}

func (p rhProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config struct {
		Endpoint  types.String `tfsdk:"endpoint"`
		Token     types.String `tfsdk:"token"`
		TokenFile types.String `tfsdk:"token_file"`
		SDRRoot   types.String `tfsdk:"sdrroot"`
		Applying  types.Bool   `tfsdk:"applying"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	s := newSession()
	defer p.configured(s)
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = s, s, s
	s.sdrroot, s.sdrrootKnown = cmp.Or(config.SDRRoot.ValueString(), os.Getenv("SDRROOT")), !config.SDRRoot.IsUnknown()
	if !config.Applying.IsUnknown() {
		s.applying = config.Applying.ValueBoolPointer()
	}
	if config.Endpoint.IsUnknown() || config.Token.IsUnknown() || config.TokenFile.IsUnknown() {
		return
	}
	var err error
	s.domain, err = client.FromSettings(client.Settings{
		Endpoint: config.Endpoint.ValueString(), Token: config.Token.ValueString(), TokenFile: config.TokenFile.ValueString(),
	})
	if err != nil {
		resp.Diagnostics.AddError("Cannot configure the provider", err.Error())
	}
}

func (p rhProvider) Resources(context.Context) []func() resource.Resource {
	var constructors []func() resource.Resource
	for _, r := range p.resources {
		// The framework asks for a new resource in every call, and these share one description.
		constructors = append(constructors, func() resource.Resource { return new(r) })
	}
	return constructors
}

func (p rhProvider) ListResources(ctx context.Context) []func() list.ListResource {
	var lists []func() list.ListResource
	for _, newResource := range p.Resources(ctx) {
		lists = append(lists, func() list.ListResource { return newResource().(list.ListResource) })
	}
	return lists
}

func (rhProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{newNodeDataSource, newNodesDataSource, newWaveformDataSource, newPlacementDataSource, newFilerDataSource, newLicenseDataSource}
}
