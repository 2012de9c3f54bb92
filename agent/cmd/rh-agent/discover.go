package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover",
		Short: "Print import blocks for all that could be imported",
		Long: `discover lists the domain's own resources, the applications of live REDHAWK
domains, and the programs that each node's --run-as user has started. It touches
none of them. Save the blocks that you want in a .tf file, and run:

  terraform plan -generate-config-out=imported.tf`,
		Args: cobra.NoArgs,
	}
	out := withJSON(cmd)
	unmanaged := cmd.Flags().Bool("unmanaged", false, "leave out what the domain has, as when your state holds it already")
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		discovery, err := c.Discover(cmd.Context(), true)
		if err != nil {
			return err
		}
		discovery.Importables = slices.DeleteFunc(discovery.Importables, func(i api.Importable) bool { return *unmanaged && i.Managed })
		return out.say(discovery, "%s", strings.TrimSuffix(importBlocks(discovery), "\n"))
	})
}

var (
	inComment = strings.NewReplacer("\n", " ", "\t", " ")
	inString  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "${", "$${", "%{", "%%{")
)

// importBlocks is valid HCL, whatever the processes have on their command lines.
func importBlocks(discovery api.Discovery) string {
	var paragraphs []string
	comment := func(text string) string { return "# " + inComment.Replace(api.Printable(text)) + "\n" }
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
			fmt.Sprintf("import {\n  to = %s.%s\n  id = \"%s\"\n}\n", importable.Kind.TypeName(), label, inString.Replace(api.Printable(importable.ID))))
	}
	if paragraphs == nil {
		return comment("There is nothing to import.")
	}
	return strings.Join(paragraphs, "\n")
}
