package starter

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"terraform-provider-rh/internal/api"
)

// providerParagraphs returns the resource_providers that nodes have found: as an rh_node where there is none, and otherwise as a local value.
func providerParagraphs(discovery api.Discovery) (paragraphs []string) {
	labels := map[string]bool{}
	for _, importable := range discovery.Importables {
		labels[importable.Name] = labels[importable.Name] || importable.Kind == api.KindNode
	}
	for node, providers := range api.Sorted(discovery.Providers) {
		encoded, _ := json.Marshal(providers) // They were decoded from JSON.
		value := expression(decoded(encoded))
		text := comment("The FPGAs and SR-IOV functions of " + node + ". Give each slot the accelerators that it can be programmed with.")
		if slices.ContainsFunc(discovery.Importables, func(i api.Importable) bool { return i.Kind == api.KindNode && i.Name == node }) {
			label := api.FreeName(labels, node+"_providers")
			labels[label] = true
			text += comment("In its rh_node, set resource_providers = local."+label) + fmt.Sprintf("locals {\n%s = %s\n}\n", label, value)
		} else {
			label := api.FreeName(labels, node)
			labels[label] = true
			text += fmt.Sprintf("resource \"rh_node\" %s {\nname = %s\nresource_providers = %s\n}\n", quoted(label), quoted(node), value)
		}
		paragraphs = append(paragraphs, string(hclwrite.Format([]byte(text))))
	}
	return paragraphs
}
