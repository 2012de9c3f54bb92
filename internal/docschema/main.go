// Command docschema serves the provider's schemas with all their nested attributes,
// for scripts/generate-docs. In the real provider those are dynamic.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"terraform-provider-rh/internal/provider"
)

func main() {
	if err := providerserver.Serve(context.Background(), provider.NewForDocs, providerserver.ServeOpts{Address: provider.Address}); err != nil {
		log.Fatal(err)
	}
}
