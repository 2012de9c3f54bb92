package provider

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Address is the provider's source in a configuration.
const Address = "terraform.local/local/rh"

// server answers the five calls that Terraform makes for every resource, and leaves all others to the plugin framework.
//
// The framework would copy a resource's whole value once for each attribute, and several times more, to look for
// defaults, validators, plan modifiers and blocks. That was most of the provider's CPU time. So the schemas of
// resources must have none of those, and ValidateConfig and ModifyPlan do such work themselves.
// server_limits_test.go lists all that is not served, and fails if any of it is used.
type server struct {
	tfprotov6.ProviderServerWithListResource //nolint:staticcheck // No other interface has the calls of terraform query yet.
	resources                                map[string]domainResource
	session                                  atomic.Pointer[session]
}

// NewServer returns the provider as Terraform calls it.
func NewServer(version string) tfprotov6.ProviderServer {
	s := &server{resources: map[string]domainResource{}}
	p := rhProvider{version: version, resources: allResources(), configured: s.session.Store}
	for _, r := range p.resources {
		s.resources[r.kind.TypeName()] = r
	}
	s.ProviderServerWithListResource = providerserver.NewProtocol6(p)().(tfprotov6.ProviderServerWithListResource) //nolint:staticcheck // As above.
	return s
}

func (s *server) begin(ctx context.Context, typeName string) *call {
	r := s.resources[typeName]
	r.session = s.session.Load()
	return &call{ctx: ctx, resource: &r, decoded: map[string]tftypes.Value{}}
}

func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	// The framework refuses a write-only value to a Terraform that would put it into the state.
	if req.ClientCapabilities == nil || !req.ClientCapabilities.WriteOnlyAttributesAllowed {
		return s.ProviderServerWithListResource.ValidateResourceConfig(ctx, req)
	}
	c := s.begin(ctx, req.TypeName)
	config := tfsdk.Config(c.decode(req.Config))
	if c.err != nil {
		return nil, c.err
	}
	var resp resource.ValidateConfigResponse
	c.resource.ValidateConfig(ctx, resource.ValidateConfigRequest{Config: config}, &resp)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: encodeDiagnostics(resp.Diagnostics)}, nil
}

func (s *server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if req.Version != stateVersion {
		return s.ProviderServerWithListResource.UpgradeResourceState(ctx, req)
	}
	c := s.begin(ctx, req.TypeName)
	options := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
	state, err := req.RawState.UnmarshalWithOpts(c.resource.servedType, options)
	if err != nil {
		// The framework fails in the same way, and tells the user what to do about it.
		return s.ProviderServerWithListResource.UpgradeResourceState(ctx, req)
	}
	upgraded := &tfprotov6.UpgradeResourceStateResponse{UpgradedState: c.encode(state)}
	return upgraded, c.err
}

func (s *server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	c := s.begin(ctx, req.TypeName)
	resp := resource.ReadResponse{State: c.decode(req.CurrentState), Identity: c.decodeIdentity(req.CurrentIdentity)}
	decodePrivate(c, req.Private, &resp.Private)
	if c.err != nil {
		return nil, c.err
	}
	c.resource.Read(ctx, resource.ReadRequest{State: resp.State, Private: resp.Private}, &resp)
	read := &tfprotov6.ReadResourceResponse{
		NewState: c.encode(resp.State.Raw), NewIdentity: c.encodeIdentity(resp.Identity), Private: c.encodePrivate(resp.Private),
		Diagnostics: encodeDiagnostics(resp.Diagnostics),
	}
	return read, c.err
}

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	c := s.begin(ctx, req.TypeName)
	config, prior := tfsdk.Config(c.decode(req.Config)), c.decode(req.PriorState)
	resp := resource.ModifyPlanResponse{Plan: tfsdk.Plan(c.decode(req.ProposedNewState)), Identity: c.decodeIdentity(req.PriorIdentity)}
	decodePrivate(c, req.PriorPrivate, &resp.Private)
	if c.err != nil {
		return nil, c.err
	}
	c.resource.ModifyPlan(ctx, resource.ModifyPlanRequest{Config: config, State: prior, Plan: resp.Plan, Private: resp.Private}, &resp)
	planned := &tfprotov6.PlanResourceChangeResponse{
		PlannedState: c.encode(resp.Plan.Raw), PlannedIdentity: c.encodeIdentity(resp.Identity), PlannedPrivate: c.encodePrivate(resp.Private),
		Diagnostics: encodeDiagnostics(resp.Diagnostics),
	}
	for _, attribute := range resp.RequiresReplace {
		planned.RequiresReplace = append(planned.RequiresReplace, encodePath(attribute))
	}
	return planned, c.err
}

func (s *server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	c := s.begin(ctx, req.TypeName)
	config, plan, prior := tfsdk.Config(c.decode(req.Config)), tfsdk.Plan(c.decode(req.PlannedState)), c.decode(req.PriorState)
	// A step that fails leaves the prior state, unless it says otherwise.
	resp := resource.UpdateResponse{State: prior, Identity: c.decodeIdentity(req.PlannedIdentity)}
	private := req.PlannedPrivate
	if prior.Raw.IsNull() {
		private = nil // The plan of a replacement carries the private state of the resource that it replaces.
	}
	decodePrivate(c, private, &resp.Private)
	if c.err != nil {
		return nil, c.err
	}
	switch {
	case prior.Raw.IsNull():
		c.resource.Create(ctx, resource.CreateRequest{Config: config, Plan: plan}, (*resource.CreateResponse)(&resp))
	case plan.Raw.IsNull():
		c.resource.Delete(ctx, resource.DeleteRequest{State: prior, Private: resp.Private}, (*resource.DeleteResponse)(&resp))
		if !resp.Diagnostics.HasError() {
			return &tfprotov6.ApplyResourceChangeResponse{NewState: req.PlannedState, Diagnostics: encodeDiagnostics(resp.Diagnostics)}, nil
		}
	default:
		c.resource.Update(ctx, resource.UpdateRequest{Config: config, Plan: plan, State: prior, Private: resp.Private}, &resp)
	}
	applied := &tfprotov6.ApplyResourceChangeResponse{
		NewState: c.encode(resp.State.Raw), NewIdentity: c.encodeIdentity(resp.Identity), Private: c.encodePrivate(resp.Private),
		Diagnostics: encodeDiagnostics(resp.Diagnostics),
	}
	return applied, c.err
}
