package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// ModifyPlan asks the domain what the change would do, and plans exactly that.
func (r *domainResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	resp.Plan.Raw = r.withDefaults(req)
	req.Plan = resp.Plan
	oldName, name := stringAttribute(req.State.Raw, "name"), stringAttribute(req.Plan.Raw, "name")
	last := readSeen(ctx, req.Private, diags)
	takingOver := unmanaged(req.State.Raw)
	switch {
	case takingOver && req.Plan.Raw.IsNull():
		return
	case takingOver:
		set(&resp.Plan.Raw, "id", types.StringUnknown())
		diags.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), cmp.Or(name, stringAttribute(req.State.Raw, "id")))...)
	case last.Import.ID != "":
		refuseReplacement(last.Import.ID, diags)
		return
	case oldName != "" && name != oldName:
		// A destroy, or the first of the two calls for a replacement under a new name.
		if !req.Plan.Raw.IsNull() {
			resp.RequiresReplace.Append(path.Root("name"))
		}
		if r.session != nil && r.session.domain != nil {
			destroy := r.preview(ctx, api.PreviewRequest{Proposal: api.Proposal{Name: oldName, Prior: last.Ref}}, resp)
			r.guardEnvironments(destroy.Imported, req, diags)
		}
		return
	}

	request := api.PreviewRequest{Proposal: api.Proposal{Name: name, Displaced: last.Displaced}}
	// The domain has no use for the timeouts, but keepPrior must learn at apply if they were unknown.
	var d decoder
	r.decodeTimeouts(&d, req.Plan.Raw)
	request.Spec, request.Unknown = r.validSpec(&d, r.asked(req.Config.Raw, req.Plan.Raw), diags)
	if diags.HasError() {
		return
	}
	var unread diag.Diagnostics
	files := r.planProfiles(&request, req, resp, &unread)
	if r.ships() && !unread.HasError() {
		manifests := planSources(&request, files, &resp.Plan, &unread)
		// Listings let an apply name the files that differ from its plan, so a plan without a change needs none.
		if len(manifests) > 0 && (r.session.isApplying() || !resp.Plan.Raw.Equal(req.State.Raw)) {
			request.Listings = bundle.Listings(manifests)
		}
	}
	if oldName != "" && !r.session.isApplying() {
		unread = withDestroyAdvice(unread)
	}
	diags.Append(unread...)
	if diags.HasError() {
		return
	}

	var preview api.Preview
	if unchecked := name == "" || r.session == nil || r.session.domain == nil; unchecked && takingOver {
		diags.AddError("Cannot plan the takeover", "What it would restart must be known at plan, and the waveform's name, or the provider's endpoint or token, is not.")
	} else if unchecked {
		diags.AddWarning("Placement was not checked", fmt.Sprintf(
			"The %s's name, or the provider's endpoint or token, is not known until apply, so the domain could not be asked.", r.kind))
	} else {
		// Only the second call for a replacement has private state and no state.
		replacing := oldName == "" && last.Name == name
		if !replacing && r.claimName(name, resp) {
			return
		}
		switch {
		case takingOver:
			r.planTakeover(&request, last.Import, req, resp)
		case oldName != "":
			request.Prior = last.Ref
		case request.Waveform != nil:
			request.Replaces = last.Name
			r.checkNotImported(r.specOf(req.Plan.Raw), diags)
		}
		if diags.HasError() {
			return
		}
		_, inState := r.session.read.Load(resourceName{r.kind, name})
		request.Managed = inState || replacing
		preview = r.preview(ctx, request, resp)
	}
	resp.Plan.Raw = r.keepPrior(resp.Plan.Raw, req.State.Raw, preview.UnknownAtPlan)
	configured := as[map[string]tftypes.Value](req.Config.Raw)
	for attribute, value := range r.computed(name, preview.Computed) {
		if configured[attribute].IsNull() {
			set(&resp.Plan.Raw, attribute, value)
		}
	}
	if r.runs() {
		r.planStatus(&resp.Plan, req.State.Raw)
	}
}

// withDefaults returns the plan that Terraform proposes, with what can be said without the domain:
// the defaults, no write-only values, and an unknown id for what is new.
func (r *domainResource) withDefaults(req resource.ModifyPlanRequest) tftypes.Value {
	plan := req.Plan.Raw
	if plan.IsNull() {
		return plan
	}
	for name, configured := range as[map[string]tftypes.Value](req.Config.Raw) {
		if r.attributes[name].IsWriteOnly() {
			set(&plan, name, types.StringNull())
		} else if configured.IsNull() && r.defaults[name] != nil {
			set(&plan, name, r.defaults[name])
		}
	}
	if req.State.Raw.IsNull() {
		set(&plan, "id", types.StringUnknown())
	}
	return plan
}

// asked returns the configuration with its defaults. The plan has
// those, but also what the last plan computed.
func (r *domainResource) asked(config, plan tftypes.Value) tftypes.Value {
	attributes, configured := map[string]tftypes.Value{}, as[map[string]tftypes.Value](config)
	computed := r.computed("", api.Computed{})
	for name, value := range as[map[string]tftypes.Value](plan) {
		attributes[name] = value
		if computed[name] != nil {
			attributes[name] = configured[name]
		}
	}
	return tftypes.NewValue(plan.Type(), attributes)
}

// claimName refuses the second resource of a configuration to use one name.
func (r *domainResource) claimName(name string, resp *resource.ModifyPlanResponse) (refused bool) {
	_, taken := r.session.planned.LoadOrStore(resourceName{r.kind, name}, true)
	if taken {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "The name is used twice",
			fmt.Sprintf("Another %s in this configuration is also named %s.", r.kind.TypeName(), name))
	}
	return taken
}

func (r *domainResource) preview(ctx context.Context, request api.PreviewRequest, resp *resource.ModifyPlanResponse) api.Preview {
	request.Kind, request.Run, request.Applying = r.domainKind(), r.session.run, r.session.applying
	request.Invocation = invocation()
	preview, err := r.session.domain.Preview(ctx, request)
	if api.HasCode(err, api.CodeTooLarge) && len(request.Listings) > 0 {
		// They only improve a message, and must not take a waveform past the limit of a request.
		request.Listings = nil
		preview, err = r.session.domain.Preview(ctx, request)
	}
	r.inOwnTerms(request.Name, err, preview.Warnings)
	if r.kind == api.KindDevice {
		for i, path := range preview.UnknownAtPlan {
			preview.UnknownAtPlan[i] = api.DevicePath(path)
		}
		preview.UnknownAtPlan = slices.DeleteFunc(preview.UnknownAtPlan, func(path api.Path) bool { return path == nil })
	}
	if err != nil {
		addError(&resp.Diagnostics, r.described, "plan", r.subject(request.Name), err)
	}
	addWarnings(&resp.Diagnostics, r.described, preview.Warnings)
	return preview
}
