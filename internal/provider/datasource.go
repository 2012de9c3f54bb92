package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// domainDataSource is what all data sources share. They hold the values that
// move too fast for a resource, whose plans would never be empty.
type domainDataSource struct {
	typeName    string
	description string
	attributes  map[string]schema.Attribute
	// dynamic has the type that each dynamic attribute is held to.
	dynamic map[string]tftypes.Type
	read    reader

	session *session
}

// reader returns the computed attributes of a data source, in the form that inflate takes.
type reader func(context.Context, *session, tfsdk.Config, *diag.Diagnostics) (map[string]any, error)

// readFromStatus reads the entry with the configured name from one list of the domain's status.
func readFromStatus[T any](kind api.Kind, noun string, list func(api.Status) []T, nameOf func(T) string) reader {
	return func(ctx context.Context, s *session, config tfsdk.Config, _ *diag.Diagnostics) (map[string]any, error) {
		name := stringAttribute(config.Raw, "name")
		status, err := s.domain.StatusAbout(ctx, kind, "")
		if err != nil {
			return nil, err
		}
		for _, entry := range list(status) {
			if nameOf(entry) == name {
				return plain(entry), nil
			}
		}
		return nil, api.Errorf(api.CodeNotFound, "The domain has no %s named %q.", noun, name)
	}
}

var (
	_ datasource.DataSourceWithConfigure      = (*domainDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*domainDataSource)(nil)
)

func (d *domainDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.typeName
}

func (d *domainDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: d.description, Attributes: d.attributes}
}

func (d *domainDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.session, _ = req.ProviderData.(*session)
}

func (d *domainDataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var checked decoder
	for name, typ := range api.Sorted(d.dynamic) {
		checked.decode(as[map[string]tftypes.Value](req.Config.Raw)[name], typ, api.Path{name})
	}
	addProblems(&resp.Diagnostics, tftypes.Object{AttributeTypes: d.dynamic}, d.typeName, checked.problems)
}

func (d *domainDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	if d.session.domain == nil {
		resp.Diagnostics.AddError("Cannot read "+d.typeName+" yet",
			"The provider's endpoint or token is not known until apply. Add depends_on for what it comes from, so that this is read then.")
		return
	}
	typ := req.Config.Raw.Type()
	values, err := d.read(ctx, d.session, req.Config, &resp.Diagnostics)
	if err != nil {
		addError(&resp.Diagnostics, typ, "read", d.typeName, err)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	attributes := maps.Clone(as[map[string]tftypes.Value](req.Config.Raw))
	for name, value := range as[map[string]tftypes.Value](inflate(values, typ)) {
		if d.attributes[name].IsComputed() {
			attributes[name] = value
		}
	}
	resp.State.Raw = tftypes.NewValue(typ, attributes)
}

func readString(description string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

func readNumber(description string) schema.Attribute {
	return schema.NumberAttribute{Computed: true, MarkdownDescription: description}
}

func readBool(description string) schema.Attribute {
	return schema.BoolAttribute{Computed: true, MarkdownDescription: description}
}

func readStringMap(description string) schema.Attribute {
	return schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: description}
}
