package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/assembly"
)

// ImportState leaves the work to Read. Until a takeover, id holds the import id.
func (r *domainResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("name"), path.Root("name"), req, resp)
	if id := stringAttribute(resp.State.Raw, "name"); r.runs() && api.IsImportID(id) {
		set(&resp.State.Raw, "id", types.StringValue(id))
	}
}

// unmanaged reports whether a state is of processes that have been imported, and
// that the domain is yet to take over.
func unmanaged(state tftypes.Value) bool { return api.IsImportID(stringAttribute(state, "id")) }

// readUnmanaged is Read until the takeover. If that has been made after all, as when
// Terraform was interrupted, it returns the waveform's name.
func (r *domainResource) readUnmanaged(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) (takenOverAs string) {
	diags, request := &resp.Diagnostics, readSeen(ctx, req.Private, &resp.Diagnostics).Import
	first := request.ID == ""
	if first {
		request = api.FindRequest{ID: stringAttribute(req.State.Raw, "id"), Claim: rand.Text()}
	}
	found, err := r.session.domain.Find(ctx, request)
	if found.TakenOverAs != "" {
		return found.TakenOverAs
	}
	if isForgotten(request.ID) {
		if api.HasCode(err, api.CodeNotFound) {
			resp.State.RemoveResource(ctx)
			return ""
		}
		if err == nil {
			r.fillRunning(ctx, request.ID, found.Waveform, found.Components, &resp.State)
		}
	} else if err == nil {
		request.Seal, err = found.Seal, r.fillFound(ctx, request.ID, found, &resp.State, diags)
	}
	// A takeover will be refused, but the resource can still be removed.
	if _, refused := errors.AsType[*api.Error](err); refused && !first {
		diags.AddWarning("What "+api.Printable(request.ID)+" named has changed", err.Error())
	} else if err != nil {
		addError(diags, r.described, "import", api.Printable(request.ID), err)
	}
	r.session.imported.Store(request.ID, r.specOf(resp.State.Raw))
	seen{Import: request}.write(ctx, resp.Private, diags)
	return ""
}

// fillFound makes a state say what an import id names.
func (r *domainResource) fillFound(ctx context.Context, id string, found api.Found, state *tfsdk.State, diags *diag.Diagnostics) error {
	if found.Kind() != r.kind {
		return fmt.Errorf("what it names can be imported only as an %s", found.Kind().TypeName())
	}
	spec, running, err := assembly.AsFound(found, r.session.sdrroot)
	if err != nil {
		return err
	}
	state.Raw = r.withSpec(state.Raw, spec)
	expanded := r.expand(spec, nil, diags).Spec
	if diags.HasError() {
		return nil
	}
	set(&state.Raw, "profile_hash", profileHash(expanded))
	set(&state.Raw, "source_hashes", stringMapValue(api.WithoutProfiles(expanded.Waveform.SourceHashes)))
	r.fillRunning(ctx, id, *expanded.Waveform, running, state)
	return nil
}

// fillRunning sets what is computed, and marks the state as unmanaged.
func (r *domainResource) fillRunning(ctx context.Context, id string, spec api.WaveformSpec, running map[string]api.Sighting, state *tfsdk.State) {
	computed := api.Computed{Placement: api.Placement{}, Revisions: map[string]string{}, Status: spec.IntendedStatus()}
	for name, s := range running {
		computed.Placement[name], computed.Revisions[name] = s.Node, s.Revision
	}
	r.setComputed(ctx, state, computed, func(string) bool { return true })
	set(&state.Raw, "id", types.StringValue(id))
	set(&state.Raw, "name", types.StringValue(spec.Name))
	set(&state.Raw, "managed", types.BoolValue(false))
}

func refuseReplacement(id string, diags *diag.Diagnostics) {
	diags.AddError("Cannot replace what has not been taken over", "The processes of "+api.Printable(id)+" would run on beside the new ones. "+
		"Take them over first: apply without -replace, and if the waveform is tainted, after terraform untaint. If this is meant to be a second copy, create it afterwards.")
}

// guardEnvironments is for the plan that destroys a waveform whose components have the environments of
// imported processes. A replacement keeps them, if the domain can be told its name.
func (r *domainResource) guardEnvironments(imported []string, req resource.ModifyPlanRequest, diags *diag.Diagnostics) {
	if len(imported) == 0 || r.session.isApplying() {
		return
	}
	name, components := stringAttribute(req.State.Raw, "name"), strings.Join(imported, ", ")
	switch {
	case req.Plan.Raw.IsNull():
		diags.AddWarning("The imported environment of "+name+" goes with it", "Only the node has the environment that "+components+" had at the import. "+
			"If the waveform is only to get another address or name, add a moved block and change name, and it keeps that.")
	case api.Value(withoutFiles(r.specOf(req.Plan.Raw)).AllowEnvLoss, false):
	case stringAttribute(req.Plan.Raw, "name") == "":
		diags.AddAttributeError(path.Root("name"), "The new name of "+name+" must be known at plan", "Otherwise the environment that "+components+" had at the import is lost. "+
			"Apply first what the name depends on, or set allow_env_loss = true.")
	default:
		// The domain says this when it plans the create, but Terraform shows no warning from that half of a replacement.
		diags.AddAttributeWarning(path.Root("name"), "Waveform "+name+" keeps its imported environment", "A new name restarts the waveform. "+
			"What was imported ("+components+") is started on the same node, with the environment that it had, unless the configuration removes it.")
	}
}

// checkNotImported catches a tainted import, which Terraform plans as if it were new.
func (r *domainResource) checkNotImported(written api.Spec, diags *diag.Diagnostics) {
	spec := withoutFiles(written)
	for id, value := range r.session.imported.Range {
		imported := withoutFiles(value.(api.Spec))
		same := imported.Name == spec.Name || imported.SADFile != nil && reflect.DeepEqual(imported.SADFile, spec.SADFile)
		for _, theirs := range imported.Components {
			for _, own := range spec.Components {
				same = same || own.Command != nil && slices.Equal(own.Command, theirs.Command)
			}
		}
		if same {
			refuseReplacement(id.(string), diags)
		}
	}
}

// takeover returns an unmanaged state as the domain needs it, with its files.
func (r *domainResource) takeover(state tftypes.Value, request api.FindRequest, diags *diag.Diagnostics) (*api.Takeover, assembly.Result) {
	imported := r.specOf(state)
	expanded := r.expand(imported, nil, diags)
	return &api.Takeover{FindRequest: request, Spec: expanded.Spec}, expanded
}

// planTakeover turns the request for an unmanaged state into a takeover.
func (r *domainResource) planTakeover(request *api.PreviewRequest, imported api.FindRequest, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	r.session.imported.Delete(imported.ID)
	if isForgotten(imported.ID) {
		request.Reclaim = imported.Claim
		if request.Name != stringAttribute(req.State.Raw, "name") {
			diags.AddAttributeError(path.Root("name"), "A waveform that the domain has lost keeps its name", "Its components run under it. Take them up first, and rename it afterwards.")
		}
		return
	}
	request.Takeover, _ = r.takeover(req.State.Raw, imported, diags)
	if written := withoutFiles(r.specOf(req.Plan.Raw)); len(written.Skip) > 0 && !r.session.isApplying() {
		diags.AddAttributeWarning(path.Root("skip"), "A restart would not restore what "+request.Name+" skips", api.Printable(fmt.Sprintf(
			"The takeover leaves the connections with %q as they are, but a component that is restarted later will lack them. "+
				"To have them restored, move each from skip to bindings.", written.Skip)))
	}
}

// takeOver is the Update of an unmanaged state.
func (r *domainResource) takeOver(ctx context.Context, change api.Change, imported api.FindRequest, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var files assembly.Result
	if isForgotten(imported.ID) {
		change.Reclaim = imported.Claim
	} else {
		change.Takeover, files = r.takeover(req.State.Raw, imported, diags)
	}
	r.upload(ctx, change.Name, slices.Collect(maps.Values(files.Sources)), diags)
	// If it fails once the processes are the domain's, the next Read finds that out.
	name := imported.ID
	if operation := r.apply(ctx, "take over", change, diags); !diags.HasError() {
		r.record(ctx, req.Plan, operation, &resp.State, resp.Private, diags)
		name = change.Name
	}
	diags.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), name)...)
}

// withoutFiles returns a waveform as it was written, or a device as such a waveform, with any DCD in place of a SAD.
func withoutFiles(written api.Spec) api.WaveformSpec {
	if written.Device == nil {
		return *written.Waveform
	}
	spec := written.Device.Waveform()
	spec.SADFile = written.Device.DCDFile
	return spec
}
