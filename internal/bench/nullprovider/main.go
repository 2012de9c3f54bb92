// Command nullprovider has the provider's schemas and does nothing, which shows
// what a plan costs in Terraform and the plugin framework alone.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	rh "terraform-provider-rh/internal/provider"
)

func main() {
	rh.TuneProcess() // so that only the work differs
	null := func() provider.Provider { return nullProvider{rh.New("null")()} }
	if err := providerserver.Serve(context.Background(), null, providerserver.ServeOpts{Address: "terraform.local/local/rh"}); err != nil {
		log.Fatal(err)
	}
}

type nullProvider struct{ provider.Provider }

func (nullProvider) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {
}

func (p nullProvider) Resources(ctx context.Context) []func() resource.Resource {
	var resources []func() resource.Resource
	for _, newResource := range p.Provider.Resources(ctx) {
		resources = append(resources, func() resource.Resource { return nullResource{newResource().(resource.ResourceWithIdentity)} })
	}
	return resources
}

// nullResource hides all that is not in the embedded interface, such as ValidateConfig and ModifyPlan.
type nullResource struct{ resource.ResourceWithIdentity }

func (nullResource) Create(context.Context, resource.CreateRequest, *resource.CreateResponse) {}
func (nullResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (nullResource) Update(context.Context, resource.UpdateRequest, *resource.UpdateResponse) {}
func (nullResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
