package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// Read reports what is. ModifyPlan then plans what is intended, so any
// difference shows as a change.
func (r *domainResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	name, id := stringAttribute(req.State.Raw, "name"), stringAttribute(req.State.Raw, "id")
	identity := name
	if unmanaged(req.State.Raw) {
		identity = id
	}
	diags.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), identity)...)
	if r.session.domain == nil {
		if id == "" || name == id {
			diags.AddError("Cannot import yet", "The provider's endpoint or token is not known until apply.")
		}
		return
	}

	if unmanaged(req.State.Raw) {
		name, id = r.readUnmanaged(ctx, req, resp), ""
		if name == "" {
			return
		}
		diags.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), name)...)
	}
	current, err := r.session.domain.Read(ctx, r.domainKind(), name)
	if r.runs() && api.HasCode(err, api.CodeNotFound) && r.readForgotten(ctx, name, id, resp) {
		return
	}
	// One with another id is somebody else's, made since ours was destroyed.
	if api.HasCode(err, api.CodeNotFound) || err == nil && id != "" && id != current.ID {
		resp.State.RemoveResource(ctx)
		return
	}
	if err == nil {
		err = r.checkKind(current)
	}
	if err != nil {
		addError(diags, r.described, "read", r.subject(name), err)
		return
	}
	// Its env and properties are withheld, so the state would be wrong. A plan may hold a node as long as it leaves it alone.
	if current.ReadOnly != "" && r.kind != api.KindNode {
		addError(diags, r.described, "read", r.subject(name), errors.New(current.ReadOnly))
		return
	}
	r.session.read.Store(resourceName{r.kind, name}, true)

	r.fill(ctx, &resp.State, current)
	next := seen{Ref: current.Ref, Name: name}
	if r.runs() {
		last := readSeen(ctx, req.Private, diags)
		next.Imported = last.Imported || last.ID == ""
		if !next.Imported {
			next.Displaced = api.Displaced(last.Displaced, stringMapAttribute(req.State.Raw, "placement"), current.Placement)
		}
	}
	next.write(ctx, resp.Private, diags)
}

// fill makes a state say what the domain has.
func (r *domainResource) fill(ctx context.Context, state *tfsdk.State, current api.Resource) {
	state.Raw = r.withSpec(state.Raw, asWritten(current))
	if r.attributes["profile_hash"] != nil {
		set(&state.Raw, "profile_hash", profileHash(current.Spec))
	}
	set(&state.Raw, "id", types.StringValue(current.ID))
	// What the user has set in place of a computed value stays as written, with all its digits.
	written := as[map[string]tftypes.Value](state.Raw)
	r.setComputed(ctx, state, current.Computed, func(attribute string) bool { return !r.inSpec(attribute) || written[attribute].IsNull() })
	if r.ships() {
		set(&state.Raw, "source_hashes", stringMapValue(api.WithoutProfiles(current.Bundles())))
	}
}

// setComputed sets the wanted attributes of a state, in which what cannot be
// known is null.
func (r *domainResource) setComputed(ctx context.Context, state *tfsdk.State, c api.Computed, wanted func(string) bool) {
	for attribute, value := range r.computed(stringAttribute(state.Raw, "name"), c) {
		if !wanted(attribute) {
			continue
		}
		if value.IsUnknown() {
			typ := value.Type(ctx)
			value, _ = typ.ValueFromTerraform(ctx, tftypes.NewValue(typ.TerraformType(ctx), nil))
		}
		set(&state.Raw, attribute, value)
	}
}
