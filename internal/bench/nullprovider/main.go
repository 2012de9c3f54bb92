// Command nullprovider has the provider's schemas and does nothing, which shows
// what a plan costs in Terraform and its protocol alone.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-rh/internal/provider"
)

func main() {
	provider.TuneProcess() // so that only the work differs
	err := tf6server.Serve(provider.Address, func() tfprotov6.ProviderServer { return nullProvider{provider.NewServer("null")} })
	if err != nil {
		log.Fatal(err)
	}
}

// nullProvider accepts every configuration, finds every resource unchanged, and plans what Terraform proposes.
type nullProvider struct{ tfprotov6.ProviderServer }

func (nullProvider) ValidateResourceConfig(context.Context, *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (nullProvider) ReadResource(_ context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, NewIdentity: req.CurrentIdentity, Private: req.Private}, nil
}

func (nullProvider) PlanResourceChange(_ context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	return &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedIdentity: req.PriorIdentity, PlannedPrivate: req.PriorPrivate}, nil
}
