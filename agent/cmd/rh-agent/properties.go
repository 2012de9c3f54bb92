package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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
		Args:  cobra.MinimumNArgs(1), ValidArgsFunction: completing(waveformNames, componentNames),
	}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		readings, err := c.Properties(cmd.Context(), args[0], args[1:])
		if err != nil {
			return err
		}
		rows := [][]string{{"COMPONENT", "PROPERTY", "MODE", "VALUE"}}
		for _, r := range readings {
			rows = append(rows, []string{r.Component, cmp.Or(r.Name, r.ID), r.Mode, cmp.Or(string(r.Value), "null")})
		}
		return out.tables(readings, "There is no property to read. Only REDHAWK components have live ones.", rows)
	})
}

func setCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set WAVEFORM PROPERTY=VALUE...",
		Short: "Change properties of running REDHAWK components",
		Long: propertyNames + `

The VALUE of a sequence or a struct is JSON. The new values outlast a crash. If the
configuration sets a property, its next apply sets it back, unless
operator_properties lists it.`,
		Args: cobra.MinimumNArgs(2), ValidArgsFunction: completing(waveformNames),
	}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		tuning := api.Tuning{Values: map[string]string{}}
		for _, assignment := range args[1:] {
			name, value, ok := strings.Cut(assignment, "=")
			if !ok {
				return misuse(cmd, fmt.Errorf("%q is not of the form PROPERTY=VALUE", assignment))
			}
			tuning.Values[name] = value
		}
		if err := c.Tune(cmd.Context(), args[0], tuning); err != nil {
			return err
		}
		names := slices.Sorted(maps.Keys(tuning.Values))
		return out.say(map[string]any{"waveform": args[0], "set": names}, "Set %s of %s.", strings.Join(names, ", "), args[0])
	})
}
