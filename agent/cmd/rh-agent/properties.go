package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

const propertyNames = `A PROPERTY is written COMPONENT.ID or COMPONENT.NAME. An external property of the
SAD, or one of its assembly controller, needs no component.`

func getCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get WAVEFORM [COMPONENT | PROPERTY]...",
		Short: "Read properties from running REDHAWK components",
		Long:  propertyNames,
		Args:  cobra.MinimumNArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		readings, err := c.Properties(cmd.Context(), args[0], args[1:])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), readings)
		}
		rows := [][]string{{"COMPONENT", "PROPERTY", "MODE", "VALUE"}}
		for _, r := range readings {
			rows = append(rows, []string{r.Component, cmp.Or(r.Name, r.ID), r.Mode, cmp.Or(string(r.Value), "null")})
		}
		return printTables(cmd.OutOrStdout(), rows)
	})
}

func setCommand() *cobra.Command {
	return calling(&cobra.Command{
		Use:   "set WAVEFORM PROPERTY=VALUE...",
		Short: "Change properties of running REDHAWK components",
		Long: propertyNames + `

The VALUE of a sequence or a struct is JSON. The new values
outlast a crash. If the configuration sets a property, its next apply sets it back,
unless operator_properties lists it.`,
		Args: cobra.MinimumNArgs(2),
	}, func(cmd *cobra.Command, c *client.Client, args []string) error {
		tuning := api.Tuning{Values: map[string]string{}}
		for _, assignment := range args[1:] {
			name, value, ok := strings.Cut(assignment, "=")
			if !ok {
				return fmt.Errorf("%q is not of the form PROPERTY=VALUE", assignment)
			}
			tuning.Values[name] = value
		}
		return c.Tune(cmd.Context(), args[0], tuning)
	})
}
