package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/assembly"
)

// ImportState leaves the work to Read. Until a takeover, id holds the import id.
func (r *domainResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("name"), path.Root("name"), req, resp)
	if id := stringAttribute(resp.State.Raw, "name"); r.kind == api.KindWaveform && api.IsImportID(id) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), id)...)
	}
}

// unmanaged reports whether a state is of processes that have been imported, and
// that the domain is yet to take over.
func unmanaged(state tftypes.Value) bool { return api.IsImportID(stringAttribute(state, "id")) }

// readFound fills a state with what an import id names, and returns the seal of that.
func (r *domainResource) readFound(ctx context.Context, request api.FindRequest, state *tfsdk.State, diags *diag.Diagnostics) string {
	var spec api.WaveformSpec
	var running map[string]api.Sighting
	found, err := r.session.domain.Find(ctx, request)
	if err == nil {
		spec, running, err = assembly.AsFound(found, r.session.sdrroot)
	}
	if refusal, refused := errors.AsType[*api.Error](err); refused && request.Seal != "" {
		err = fmt.Errorf("%s.\n\nNothing was touched. %s", refusal.Message, api.ImportAgainAdvice)
	}
	if err != nil {
		addError(diags, state.Raw.Type(), "import", api.Printable(request.ID), err)
		return request.Seal
	}
	state.Raw = r.withSpec(state.Raw, api.Spec{Waveform: &spec})
	expanded := r.expand(api.Spec{Waveform: &spec}, nil, state.Raw.Type(), diags).Spec
	computed := api.Computed{Placement: api.Placement{}, Revisions: map[string]string{}, Status: spec.IntendedStatus()}
	for name, s := range running {
		computed.Placement[name], computed.Revisions[name] = s.Node, s.Revision
	}
	r.setComputed(ctx, state, computed, func(string) bool { return true }, diags)
	for attribute, value := range map[string]any{"id": request.ID, "managed": false, "profile_hash": profileHash(expanded), "source_hashes": expanded.Waveform.SourceHashes} {
		diags.Append(state.SetAttribute(ctx, path.Root(attribute), value)...)
	}
	return found.Seal
}

// takeover returns an unmanaged state as the domain needs it, with its files.
func (r *domainResource) takeover(state tftypes.Value, seal string, diags *diag.Diagnostics) (*api.Takeover, assembly.Result) {
	imported, _, _ := r.decodeSpec(state)
	expanded := r.expand(imported, nil, state.Type(), diags)
	return &api.Takeover{FindRequest: api.FindRequest{ID: stringAttribute(state, "id"), Seal: seal}, Spec: expanded.Spec}, expanded
}

// planTakeover turns the request for an unmanaged state into a takeover.
func (r *domainResource) planTakeover(request *api.PreviewRequest, seal string, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	request.Takeover, _ = r.takeover(req.State.Raw, seal, diags)
	if written, _, _ := r.decodeSpec(req.Plan.Raw); len(written.Waveform.Skip) > 0 && !api.Value(r.session.applying, false) {
		diags.AddAttributeWarning(path.Root("skip"), "A restart would not restore what "+request.Name+" skips", api.Printable(fmt.Sprintf(
			"The takeover leaves the connections with %q as they are, but a component that is restarted later will lack them. "+
				"To have them restored, move each from skip to bindings.", written.Waveform.Skip)))
	}
}

// takeOver is the Update of an unmanaged state.
func (r *domainResource) takeOver(ctx context.Context, change api.Change, seal string, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags, typ := &resp.Diagnostics, req.Plan.Raw.Type()
	var imported assembly.Result
	change.Takeover, imported = r.takeover(req.State.Raw, seal, diags)
	for _, source := range imported.Sources {
		if !diags.HasError() && r.session.domain != nil {
			if err := r.session.domain.Upload(ctx, source); err != nil {
				addError(diags, typ, "upload the files of", r.subject(change.Name), err)
			}
		}
	}
	switch operation := r.apply(ctx, "take over", change, typ, diags); {
	case !diags.HasError():
		r.record(ctx, req.Plan, operation.Ref, &resp.State, resp.Private, diags)
	case operation.TookOver:
		// The processes are the domain's, though the update that followed has failed.
		for attribute, value := range map[string]any{"id": operation.Ref.ID, "name": change.Name, "managed": true} {
			diags.Append(resp.State.SetAttribute(ctx, path.Root(attribute), value)...)
		}
		seen{Ref: operation.Ref, Name: change.Name}.write(ctx, resp.Private, diags)
	default:
		diags.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), change.Takeover.ID)...)
		return
	}
	diags.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), change.Name)...)
}
