package provider

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

func componentPath(name string) path.Path { return path.Root("components").AtMapKey(name) }

// scanSources reads the files of each component whose source is known.
func scanSources(spec api.WaveformSpec, advice string, diags *diag.Diagnostics) map[string]bundle.Source {
	byComponent, byPath := map[string]bundle.Source{}, map[string]bundle.Source{}
	for name, component := range api.Sorted(spec.Components) {
		if component.Source == nil {
			continue
		}
		source, scanned := byPath[*component.Source]
		if !scanned {
			var err error
			if source, err = bundle.Scan(*component.Source); err != nil {
				diags.AddAttributeError(componentPath(name), "Cannot read the source of "+name, api.Printable(err.Error())+advice)
				continue
			}
		}
		byComponent[name], byPath[*component.Source] = source, source
	}
	return byComponent
}

// planSources puts the hashes of the files into the request and the plan.
func (r *domainResource) planSources(ctx context.Context, request api.PreviewRequest, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	hashes := request.Waveform.SourceHashes // those of a SAD
	for name, source := range scanSources(*request.Waveform, "\n\n"+api.DestroyAdvice, diags) {
		if hashes == nil {
			hashes = map[string]string{}
		}
		hashes[name] = source.Hash()
	}
	request.Waveform.SourceHashes = hashes

	var planned any = hashes
	if request.Unknown.Touch(api.Path{"components", "*", "source"}) || unsureOfBuilds(request) {
		planned = types.MapUnknown(types.StringType)
	}
	diags.Append(resp.Plan.SetAttribute(ctx, path.Root("source_hashes"), planned)...)

	// The same files under another path, as in another checkout, are no change.
	// Terraform lets a provider plan the old value where it means the same.
	if req.State.Raw.IsNull() {
		return
	}
	before, _, _ := r.decodeSpec(req.State.Raw)
	for name, hash := range stringMapAttribute(req.State.Raw, "source_hashes") {
		if old := before.Waveform.Components[name].Source; hashes[name] == hash && old != nil && *old != *request.Waveform.Components[name].Source {
			diags.Append(resp.Plan.SetAttribute(ctx, componentPath(name).AtName("source"), old)...)
		}
	}
}

// unsureOfBuilds reports whether it is open which implementations can be used.
func unsureOfBuilds(request api.PreviewRequest) bool {
	return request.Unknown.Touch(api.Path{"sad_file"}) || request.Waveform.Assembly != nil && slices.ContainsFunc(api.SetupPaths("*"), request.Unknown.Touch)
}

func (r *domainResource) refuseChangedFiles(name, files string, diags *diag.Diagnostics) {
	diags.AddError("Plan again for "+r.subject(name), files+" differ from those in the plan, so nothing was applied. Run plan again.")
}

// uploadSources sends the files, if they are still those that were planned.
func (r *domainResource) uploadSources(ctx context.Context, config tfsdk.Config, planned api.WaveformSpec, ofSAD map[string]bundle.Source, diags *diag.Diagnostics) {
	// The plan's path may be that of another checkout, and the configuration's
	// may be under ignore_changes. Either will do if the files are right.
	var unread diag.Diagnostics
	configured, _, _ := r.decodeSpec(config.Raw)
	sources := scanSources(*configured.Waveform, "", &unread)
	maps.Copy(sources, ofSAD)
	atPlannedPaths := sync.OnceValue(func() map[string]bundle.Source { return scanSources(planned, "", &unread) })
	uploaded := map[string]bool{}
	for name, hash := range api.Sorted(planned.SourceHashes) {
		source := sources[name]
		if source.Hash() != hash {
			source = atPlannedPaths()[name]
		}
		if source.Hash() != hash {
			diags.Append(unread...)
			r.refuseChangedFiles(planned.Name, "The files of "+name, diags)
		}
		if diags.HasError() || uploaded[hash] || r.session.domain == nil {
			continue
		}
		uploaded[hash] = true
		if err := r.session.domain.Upload(ctx, source); err != nil {
			addError(diags, config.Raw.Type(), "upload the files of", r.subject(planned.Name), err)
		}
	}
}
