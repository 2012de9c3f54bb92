package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-rh/internal/api"
)

func reservationResource() domainResource {
	return define(domainResource{
		kind: api.KindReservation, computed: reservationComputed,
		description: "Holds cores on one node, before and after any waveform uses them. A collocation that names the reservation " +
			"runs on its node and draws on its cores, and several may share one.\n\n" +
			"A reservation that is destroyed while in use is retired: it takes no new users, and goes with the last one.",
		attributes: map[string]schema.Attribute{
			"name": nameAttribute("Unique among the domain's reservations."),
			"cpu_cores": schema.Float64Attribute{
				Required:            true,
				MarkdownDescription: "The cores to hold. The size changes in place, and a growth that does not fit on the node is refused.",
			},
			"device_requires": stringMap("Must equal the node's `deployer_requires`. Collocations in the reservation take this set."),
			"node_labels":     stringMap("Pairs that must be among the node's `labels`."),
			"nodes":           candidateNodes(),
			"node":            schema.StringAttribute{Computed: true, MarkdownDescription: "The node that holds the cores, chosen at plan."},
		},
	})
}

func reservationComputed(name string, c api.Computed) map[string]attr.Value {
	return map[string]attr.Value{"node": knownIfSet(c.Placement[name])}
}
