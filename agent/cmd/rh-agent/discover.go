package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/starter"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover",
		Short: "Print import blocks for all that could be imported, and HCL for radios and FPGAs",
		Long: `discover lists the domain's own resources, the applications of live REDHAWK
domains, and the programs that each node's --run-as user has started. It touches
none of them. Save the blocks that you want in a .tf file, and run:

  terraform plan -generate-config-out=imported.tf

It also writes an rh_radio for each radio that SoapySDRUtil finds on a node. It
probes none, and does not ask a driver that has a radio in use. And it writes
resource_providers for the FPGAs and SR-IOV functions in each node's sysfs.`,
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
		return out.say(discovery, "%s", strings.TrimSuffix(starter.Imports(discovery), "\n"))
	})
}
