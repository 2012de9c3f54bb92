package provider

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-rh/internal/api"
)

// readForgotten is for a waveform that the domain has lost, as in a restore. If nodes
// still run it, the state becomes that of an import, and the next apply takes it up again.
func (r *domainResource) readForgotten(ctx context.Context, name, id string, resp *resource.ReadResponse) (runs bool) {
	request := api.FindRequest{ID: api.ImportID{Forgotten: name}.String(), Claim: rand.Text()}
	placement := stringMapAttribute(resp.State.Raw, "placement")
	asking := request
	asking.Nodes = slices.Compact(slices.Sorted(maps.Values(placement)))
	found, err := r.session.domain.Find(ctx, asking)
	if api.HasCode(err, api.CodeNotFound) || err == nil && id != "" && id != found.FormerID {
		return false
	}
	if err != nil {
		addError(&resp.Diagnostics, r.described, "read", r.subject(name), err)
		return true
	}
	r.fillRunning(ctx, request.ID, found.Waveform, found.Components, &resp.State)
	resp.Diagnostics.Append(resp.Identity.SetAttribute(ctx, path.Root("name"), request.ID)...)
	seen{Import: request, Displaced: placement}.write(ctx, resp.Private, &resp.Diagnostics)
	return true
}

func isForgotten(importID string) bool {
	id, _ := api.ParseImportID(importID)
	return id.Forgotten != ""
}
