package starter

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// Imports returns import blocks, and resources for attached hardware, that are valid HCL, whatever the processes have on their command lines.
func Imports(discovery api.Discovery) string {
	var paragraphs []string
	for node, why := range api.Sorted(discovery.Unsearched) {
		paragraphs = append(paragraphs, comment(node+" was not searched: "+why))
	}
	for _, node := range discovery.Unadmitted {
		paragraphs = append(paragraphs, comment(node+" needs an rh_node before its processes can be taken over."))
	}
	labels := map[api.Kind]map[string]bool{}
	for _, importable := range discovery.Importables {
		if importable.Refusal != "" {
			paragraphs = append(paragraphs, comment(importable.Description)+comment("It cannot be imported: "+importable.Refusal))
			continue
		}
		if labels[importable.Kind] == nil {
			labels[importable.Kind] = map[string]bool{}
		}
		label := api.FreeName(labels[importable.Kind], importable.Name)
		labels[importable.Kind][label] = true
		paragraphs = append(paragraphs, comment(importable.Description)+
			fmt.Sprintf("import {\n  to = %s.%s\n  id = %s\n}\n", importable.Kind.TypeName(), label, quoted(api.Printable(importable.ID))))
	}
	paragraphs = slices.Concat(paragraphs, providerParagraphs(discovery), radioParagraphs(discovery))
	if paragraphs == nil {
		return comment("There is nothing to import.")
	}
	return strings.Join(paragraphs, "\n")
}
