package starter

import (
	"fmt"
	"strings"

	"terraform-provider-rh/internal/api"
)

// radioParagraphs returns an rh_radio for each attached radio that has none.
func radioParagraphs(discovery api.Discovery) (paragraphs []string) {
	names := map[string]bool{}
	for _, importable := range discovery.Importables {
		names[importable.Name] = names[importable.Name] || importable.Managed
	}
	for node, found := range api.Sorted(discovery.Radios) {
		if found.Failure != "" {
			paragraphs = append(paragraphs, comment("Radios of "+node+" may be missing: "+found.Failure))
		}
		if found.DriversInUse != nil {
			paragraphs = append(paragraphs, comment("New radios of "+node+" may be missing. These drivers were not asked, as one of their radios is in use: "+strings.Join(found.DriversInUse, ", ")))
		}
		seen := map[string]bool{}
		for _, radio := range found.Attached {
			heading := comment(strings.TrimSuffix("radio "+radio.Args+" on "+node+": "+radio.Label, ": "))
			switch {
			case seen[radio.Args]:
				paragraphs = append(paragraphs, heading+comment("SoapySDR cannot tell it from the other with these args. Give it a serial number of its own."))
			case radio.Name != "":
				paragraphs = append(paragraphs, heading+comment("The domain has it as the rh_radio "+radio.Name+"."))
			default:
				name := api.FreeName(names, api.AsName(api.ParseArgs(radio.Args)["driver"]))
				names[name] = true
				paragraphs = append(paragraphs, heading+fmt.Sprintf("resource \"rh_radio\" %[1]s {\n  name = %[1]s\n  node = %s\n  args = %s\n}\n",
					quoted(name), quoted(node), quoted(api.Printable(radio.Args))))
			}
			seen[radio.Args] = true
		}
	}
	return paragraphs
}
