package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

func (r *domainResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	change, uploaded := r.plannedChange(ctx, req.Config, req.Plan, diags)
	change.Timeout = r.timeout(req.Plan.Raw, "create")
	operation := r.apply(ctx, "create", change, diags, uploaded...)
	if operation.Ref.ID == "" || operation.Done && operation.Failure != nil {
		return
	}
	// An interrupted create goes on in the domain, so it is recorded too, as tainted.
	r.record(ctx, req.Plan, operation, &resp.State, resp.Private, diags)
	diags.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), change.Name)...)
}

func (r *domainResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	change, uploaded := r.plannedChange(ctx, req.Config, req.Plan, diags)
	change.Timeout = r.timeout(req.Plan.Raw, "update")
	last := readSeen(ctx, req.Private, diags)
	change.Displaced = last.Displaced
	if unmanaged(req.State.Raw) {
		r.takeOver(ctx, change, last.Import, req, resp)
		return
	}
	change.Prior = last.Ref
	if r.runs() {
		change.Repair = api.RepairsIn(stringMapAttribute(req.State.Raw, "revisions"))
		change.Unchanged = r.changesOnlyStatus(req.Plan.Raw, req.State.Raw)
	}
	if operation := r.apply(ctx, "update", change, diags, uploaded...); !diags.HasError() {
		r.record(ctx, req.Plan, operation, &resp.State, resp.Private, diags)
		diags.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), change.Name)...)
	}
}

func (r *domainResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if unmanaged(req.State.Raw) {
		resp.Diagnostics.AddWarning("The processes run on", "They were imported but never taken over, so Terraform has only forgotten them.")
		return
	}
	r.apply(ctx, "destroy", api.Change{
		Proposal: api.Proposal{
			Kind: r.domainKind(), Name: stringAttribute(req.State.Raw, "name"), Prior: api.Ref{ID: stringAttribute(req.State.Raw, "id")},
			Displaced: readSeen(ctx, req.Private, &resp.Diagnostics).Displaced,
		},
		Timeout: r.timeout(req.State.Raw, "delete"),
	}, &resp.Diagnostics)
}

// plannedChange returns what the plan shows, and its files, which it has put into the domain.
func (r *domainResource) plannedChange(ctx context.Context, config tfsdk.Config, plan tfsdk.Plan, diags *diag.Diagnostics) (change api.Change, uploaded []bundle.Source) {
	change = api.Change{Proposal: api.Proposal{Kind: r.domainKind(), Name: stringAttribute(plan.Raw, "name")}}
	change.Spec, _ = r.validSpec(new(decoder), r.asked(config.Raw, plan.Raw), diags)
	if diags.HasError() {
		return change, nil
	}
	expanded := r.expand(change.Spec, nil, diags)
	change.Spec = expanded.Spec
	if !diags.HasError() && change.Origin != nil && !change.Origin.HasHash(stringAttribute(plan.Raw, "profile_hash")) {
		r.refuseChangedFiles(change.Name, "Its profiles", diags)
	}
	if diags.HasError() {
		return change, nil
	}
	switch r.domainKind() {
	case api.KindSecret:
		change.SecretValue = stringAttribute(config.Raw, "value_wo")
	case api.KindReservation:
		if node := stringAttribute(plan.Raw, "node"); node != "" {
			change.Placement = api.Placement{change.Name: node}
		}
	case api.KindWaveform:
		change.Placement, change.Revisions = stringMapAttribute(plan.Raw, "placement"), stringMapAttribute(plan.Raw, "revisions")
		change.Holdings = plannedHoldings(plan.Raw)
	}
	if r.ships() {
		change.SetBundles(plannedSources(plan, expanded.Sources))
		uploaded = r.uploadSources(ctx, config, change.Proposal, expanded.Sources, diags)
	}
	return change, uploaded
}

func (r *domainResource) apply(ctx context.Context, verb string, change api.Change, diags *diag.Diagnostics, uploaded ...bundle.Source) api.Operation {
	if diags.HasError() {
		return api.Operation{}
	}
	if r.session.domain == nil {
		diags.AddError("The provider is not configured", "Its endpoint or token is still unknown.")
		return api.Operation{}
	}
	operation, err := r.session.domain.ApplyWithProgress(ctx, change, logProgress(ctx, r.subject(change.Name)), uploaded...)
	if err == nil && operation.Failure != nil {
		err = &api.Error{Problem: *operation.Failure}
	}
	r.inOwnTerms(change.Name, err, operation.Warnings)
	if err != nil {
		addError(diags, r.described, verb, r.subject(change.Name), err)
	}
	addWarnings(diags, r.described, operation.Warnings)
	return operation
}

// record makes the plan the state, with what only the apply could know.
func (r *domainResource) record(ctx context.Context, plan tfsdk.Plan, operation api.Operation, state *tfsdk.State, private privateState, diags *diag.Diagnostics) {
	state.Raw = plan.Raw
	set(&state.Raw, "id", types.StringValue(operation.Ref.ID))
	name := stringAttribute(plan.Raw, "name")
	seen{Ref: operation.Ref, Name: name, Displaced: readSeen(ctx, private, diags).Displaced}.write(ctx, private, diags)
	if !operation.Done {
		operation.Status = api.StatusDegraded // The domain says the same until a create is through.
	}
	if r.runs() && operation.Status != "" && stringAttribute(plan.Raw, "status") == "" {
		set(&state.Raw, "status", types.StringValue(string(operation.Status)))
	}
	if state.Raw.IsFullyKnown() {
		return
	}
	current, err := r.session.domain.Read(ctx, r.domainKind(), name)
	if err != nil {
		addError(diags, r.described, "read", r.subject(name), err)
	}
	planned := as[map[string]tftypes.Value](state.Raw)
	r.setComputed(ctx, state, current.Computed, func(attribute string) bool { return !planned[attribute].IsKnown() })
}
