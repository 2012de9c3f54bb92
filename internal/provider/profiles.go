package provider

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/assembly"
	"terraform-provider-rh/internal/bundle"
)

// profileAttributes names, by kind, the attribute that leads to REDHAWK's files, and then those that reading them depends on.
var profileAttributes = map[api.Kind][]string{
	api.KindWaveform: {"sad_file"}, api.KindNode: {"dcd_file"}, api.KindDevice: {"spd_file", "dcd_file", "label", "identifier", "parent", "skip"},
}

func profileHashAttribute(attribute string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: "A hash of what was read through `" + attribute + "`, so that an edit shows in the plan."}
}

func profileHash(spec api.Spec) types.String {
	if spec.Origin == nil {
		return types.StringNull()
	}
	return types.StringValue(spec.Origin.ProfileHash)
}

// expand reads the files that a spec names into it, and checks the outcome.
func (r *domainResource) expand(spec api.Spec, unknown api.Paths, diags *diag.Diagnostics) assembly.Result {
	result := assembly.Expand(spec, unknown, r.session.sdrroot)
	if len(result.Problems) == 0 && result.Spec.Origin != nil {
		result.Problems = result.Spec.Validate(result.Unknown)
		for i := range result.Problems {
			if r.kind == api.KindDevice {
				result.Problems[i].Path = api.DevicePath(result.Problems[i].Path)
			}
		}
	}
	addProblems(diags, r.described, string(r.kind), result.Problems)
	return result
}

// planProfiles puts what REDHAWK's files say into the request, and their hash
// into the plan. It returns the bundles of a SAD's components.
func (r *domainResource) planProfiles(
	request *api.PreviewRequest, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, diags *diag.Diagnostics,
) (files map[string]bundle.Source) {
	attributes := profileAttributes[r.kind]
	if attributes == nil {
		return nil
	}
	attribute := attributes[0]
	if request.Device != nil {
		attribute = request.Device.FileAttribute()
	}
	unknown := slices.ContainsFunc(attributes, func(name string) bool { return request.Unknown.Touch(api.Path{name}) })
	hash := types.StringNull()
	switch {
	case !unknown && as[map[string]tftypes.Value](req.Plan.Raw)[attribute].IsNull():
	case unknown || r.session == nil || !r.session.sdrrootKnown:
		if device := request.Device; device != nil {
			request.Spec, request.Unknown, attribute = api.Spec{Waveform: new(device.Waveform())}, device.WaveformPaths(request.Unknown, api.LoneDevice), "sad_file"
		}
		hash, request.Unknown = types.StringUnknown(), append(request.Unknown, api.Path{attribute})
		if request.Waveform != nil {
			request.Waveform.SADFile = nil
		}
	default:
		result := r.expand(request.Spec, request.Unknown, diags)
		request.Spec, request.Unknown, hash, files = result.Spec, result.Unknown, profileHash(result.Spec), result.Sources
		prior := stringAttribute(req.State.Raw, "profile_hash")
		if result.Spec.Origin != nil && result.Spec.Origin.HasHash(prior) {
			hash = types.StringValue(prior)
		}
		hasRemarks := len(result.Remarks) > 0 && !r.session.isApplying() && !diags.HasError()
		// A plan that changes nothing need not say them again.
		if hasRemarks && (hash.ValueString() != prior || r.changesArguments(req)) {
			diags.AddAttributeWarning(path.Root(attribute), "Remarks on the profiles of "+r.subject(request.Name), api.Printable(strings.Join(result.Remarks, "\n\n")))
		}
	}
	set(&resp.Plan.Raw, "profile_hash", hash)
	return files
}

// changesArguments reports whether the configuration says anything that the state does not.
func (r *domainResource) changesArguments(req resource.ModifyPlanRequest) bool {
	if req.State.Raw.IsNull() {
		return true
	}
	for name, value := range as[map[string]tftypes.Value](req.Config.Raw) {
		leftToProvider := value.IsNull() && r.attributes[name].IsComputed()
		if !leftToProvider && !reflect.DeepEqual(r.meaning(req.Config.Raw, name), r.meaning(req.State.Raw, name)) {
			return true
		}
	}
	return false
}

// asWritten returns a resource's spec as the user wrote it, with the values that
// its configured properties have now.
func asWritten(current api.Resource) api.Spec {
	var written api.Spec
	if current.Origin == nil || json.Unmarshal(current.Origin.Written, &written) != nil {
		return current.Spec
	}
	if written.Device != nil {
		return deviceAsWritten(*written.Device, current)
	}
	if written.Waveform != nil {
		written.Waveform.Name = current.Waveform.Name // a takeover may have given it another
	}
	for _, drift := range current.Drift {
		values := written.Waveform.ExternalProperties
		if drift.Path[0] == "properties" {
			values = written.Waveform.Properties[drift.Path[1]]
		}
		values[drift.Path[len(drift.Path)-1]] = drift.Value
	}
	return written
}
