package provider

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// ships reports whether the resource can have files that go to the nodes.
func (r *domainResource) ships() bool { return r.attributes["source_hashes"] != nil }

// scanSources reads the files of each component or accelerator for which it is known which they are.
func scanSources(spec api.Spec, unknown api.Paths, diags *diag.Diagnostics) map[string]bundle.Source {
	var scanner bundle.Scanner
	sources := map[string]bundle.Source{}
	for name, shipped := range api.Sorted(spec.Shipped()) {
		if unknown.Touch(shipped.At.To("source_exclude")) {
			continue
		}
		source, err := scanner.Scan(shipped.Source, shipped.Exclude)
		if err != nil {
			diags.AddAttributeError(path.Root(shipped.At[0]).AtMapKey(shipped.At[1]), "Cannot read the source of "+name, api.Printable(err.Error()))
			continue
		}
		sources[name] = source
	}
	return sources
}

// sourcePaths are the attributes that decide which files are shipped.
var sourcePaths = api.Paths{{"components", "*", "source"}, {"components", "*", "source_exclude"}, {"resource_providers", "*", "accelerators", "*", "source"}}

// planSources puts the hashes of the files into the request and the plan. It returns the manifests by those hashes.
func planSources(request *api.PreviewRequest, ofSAD map[string]bundle.Source, plan *tfsdk.Plan, diags *diag.Diagnostics) map[string]bundle.Manifest {
	sources := scanSources(request.Spec, request.Unknown, diags)
	maps.Copy(sources, ofSAD)
	if len(sources) > 0 {
		request.SetBundles(map[string]string{})
	}
	manifests := map[string]bundle.Manifest{}
	for name, source := range sources {
		request.Bundles()[name], manifests[source.ManifestHash] = source.ManifestHash, source.Manifest
	}

	planned := stringMapValue(api.WithoutProfiles(request.Bundles()))
	if slices.ContainsFunc(sourcePaths, request.Unknown.Touch) || request.Waveform != nil && unsureOfBuilds(*request) {
		planned = types.MapUnknown(types.StringType)
	}
	set(&plan.Raw, "source_hashes", planned)
	return manifests
}

// plannedSources returns the hashes in a plan, and adds that of the profiles, which no plan shows.
func plannedSources(plan tfsdk.Plan, ofSAD map[string]bundle.Source) map[string]string {
	planned := stringMapAttribute(plan.Raw, "source_hashes")
	profiles, exist := ofSAD[api.ProfilesKey]
	if !exist {
		return planned
	}
	all := map[string]string{api.ProfilesKey: profiles.ManifestHash}
	maps.Copy(all, planned)
	return all
}

// unsureOfBuilds reports whether it is open which implementations can be used.
func unsureOfBuilds(request api.PreviewRequest) bool {
	return request.Unknown.Touch(api.Path{"sad_file"}) || request.Waveform.Assembly != nil && slices.ContainsFunc(api.SetupPaths("*"), request.Unknown.Touch)
}

func (r *domainResource) refuseChangedFiles(name, files string, diags *diag.Diagnostics) {
	diags.AddError("Plan again for "+r.subject(name), files+" differ from those in the plan, so nothing was applied. Run plan again.")
}

// uploadSources sends the files, if they are still those that were planned, and returns them.
func (r *domainResource) uploadSources(ctx context.Context, config tfsdk.Config, planned api.Proposal, ofSAD map[string]bundle.Source, diags *diag.Diagnostics) (sent []bundle.Source) {
	// The plan's path may be that of another checkout, and the configuration's
	// may be under ignore_changes. Either will do if the files are right.
	var unread diag.Diagnostics
	sources := scanSources(r.specOf(config.Raw), nil, &unread)
	maps.Copy(sources, ofSAD)
	atPlannedPaths := sync.OnceValue(func() map[string]bundle.Source { return scanSources(planned.Spec, nil, &unread) })
	for name, hash := range api.Sorted(planned.Bundles()) {
		source := sources[name]
		if source.ManifestHash != hash {
			source = atPlannedPaths()[name]
		}
		if source.ManifestHash != hash {
			diags.Append(unread...)
			r.refuseChangedFiles(planned.Name, "The files of "+name, diags)
		}
		sent = append(sent, source)
	}
	r.upload(ctx, planned.Name, sent, diags)
	return sent
}

// upload does nothing after an error, or without a domain, which the apply then reports.
func (r *domainResource) upload(ctx context.Context, name string, sources []bundle.Source, diags *diag.Diagnostics) {
	if diags.HasError() || r.session.domain == nil {
		return
	}
	err := r.session.domain.UploadAll(ctx, sources)
	if err != nil {
		addError(diags, r.described, "upload the files of", r.subject(name), err)
	}
}
