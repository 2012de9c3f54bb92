package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"terraform-provider-rh/internal/api"
)

var _ list.ListResourceWithConfigure = (*domainResource)(nil)

func (r *domainResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema.MarkdownDescription = "Lists each " + string(r.kind) + " of the domain, for `terraform query`."
	if r.runs() {
		resp.Schema.MarkdownDescription = "Lists the domain's waveforms, and the REDHAWK applications and processes that could be taken over, for `terraform query`."
		if r.kind == api.KindDevice {
			resp.Schema.MarkdownDescription = "Lists the domain's devices, and the live DeviceManagers whose devices could be taken over, for `terraform query`."
		}
		resp.Schema.Attributes = map[string]schema.Attribute{
			"managed": schema.BoolAttribute{Optional: true, MarkdownDescription: "`true` for only the domain's own, and `false` for only the others."},
		}
	}
}

// List gives each result the identity by which it is imported.
func (r *domainResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var diags diag.Diagnostics
	importables := r.importables(ctx, req.Config, &diags)
	stream.Results = func(yield func(list.ListResult) bool) {
		listed := int64(0)
		for _, importable := range importables {
			result := req.NewListResult(ctx)
			result.DisplayName = api.Printable(importable.Description)
			result.Diagnostics.Append(result.Identity.SetAttribute(ctx, path.Root("name"), importable.ID)...)
			if req.IncludeResource {
				state := &tfsdk.State{Schema: req.ResourceSchema, Raw: inflate(map[string]any{}, result.Resource.Raw.Type())}
				if failure := r.readImportable(ctx, importable, state); failure != "" {
					diags.AddWarning("Not listed: "+api.Printable(importable.ID), failure)
					continue
				}
				result.Resource.Raw = state.Raw
			}
			listed++
			if !yield(result) || listed == req.Limit {
				return
			}
		}
		if len(diags) > 0 {
			yield(list.ListResult{Diagnostics: diags})
		}
	}
}

func (r *domainResource) importables(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) []api.Importable {
	if r.session == nil || r.session.domain == nil {
		diags.AddError("Cannot list yet", "The provider's endpoint or token is not known.")
		return nil
	}
	managed := new(true)
	if r.runs() {
		diags.Append(config.GetAttribute(ctx, path.Root("managed"), &managed)...)
	}
	discovery, err := r.session.domain.Discover(ctx, !api.Value(managed, false))
	if err != nil {
		addError(diags, r.described, "list", r.kind.TypeName(), err)
	}
	for node, why := range api.Sorted(discovery.Unsearched) {
		diags.AddWarning("Not searched: node "+node, why)
	}
	var wanted []api.Importable
	for _, importable := range discovery.Importables {
		switch {
		case importable.Kind != r.kind || api.Value(managed, importable.Managed) != importable.Managed:
		case importable.Refusal != "":
			diags.AddWarning("Not listed: "+api.Printable(importable.ID), importable.Refusal)
		default:
			wanted = append(wanted, importable)
		}
	}
	return wanted
}

// readImportable says why it cannot, which must not end the list: a process may just have gone.
func (r *domainResource) readImportable(ctx context.Context, importable api.Importable, state *tfsdk.State) (failure string) {
	var diags diag.Diagnostics
	if importable.Forgotten {
		return "No configuration can be generated for it."
	}
	if !importable.Managed {
		found, err := r.session.domain.Find(ctx, api.FindRequest{ID: importable.ID})
		if err == nil {
			err = r.fillFound(ctx, importable.ID, found, state, &diags)
		}
		if err != nil {
			return err.Error()
		}
	} else if current, err := r.session.domain.Read(ctx, r.domainKind(), importable.ID); err != nil {
		return err.Error()
	} else {
		r.fill(ctx, state, current)
	}
	if diags.HasError() {
		return diags.Errors()[0].Detail()
	}
	return ""
}
