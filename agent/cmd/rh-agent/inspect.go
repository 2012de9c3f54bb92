package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/starter"
	"terraform-provider-rh/internal/profile"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what is understood of a REDHAWK waveform (SAD), node (DCD), or device or service (SPD)",
		Long: `FILE is looked for under $SDRROOT/dom and $SDRROOT/dev, and is otherwise an ordinary
path. Only a broken file fails: missing code, and what must be bound at plan, are
remarks. No agent is needed.

With --hcl it takes several files, and places the waveforms on the nodes.`,
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: cobra.FixedCompletions([]string{"xml"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	var options starter.Options
	out, asHCL := withJSON(cmd), cmd.Flags().Bool("hcl", false, "print a Terraform configuration to start from")
	cmd.Flags().BoolVar(&options.ResourcesOnly, "resources-only", false, "with --hcl, leave out the terraform and provider blocks")
	cmd.Flags().StringVar(&options.SDRRoot, "sdrroot", "", "`DIR` that holds dom and dev (default $SDRROOT, then the one above FILE)")
	cobra.CheckErr(cmd.MarkFlagDirname("sdrroot"))
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		options.SDRRoot = cmp.Or(options.SDRRoot, os.Getenv("SDRROOT"))
		switch {
		case *asHCL && *out.json:
			return misuse(cmd, errors.New("use either --hcl or --json"))
		case !*asHCL && (len(files) > 1 || options.ResourcesOnly):
			return misuse(cmd, errors.New("several files and --resources-only go with --hcl"))
		case !*asHCL:
			return withRootAdvice(inspect(cmd.OutOrStdout(), options.SDRRoot, files[0], *out.json), options.SDRRoot)
		}
		configuration, err := starter.Write(options, files...)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(configuration)
		}
		return withRootAdvice(err, options.SDRRoot)
	}
	return cmd
}

func withRootAdvice(err error, sdrroot string) error {
	if refusal, ok := errors.AsType[*profile.Error](err); ok && refusal.Line == 0 && sdrroot == "" {
		return fmt.Errorf("%w\nFor a path as REDHAWK knows it, set --sdrroot or $SDRROOT", err)
	}
	return err
}

func inspect(out io.Writer, sdrroot, file string, asJSON bool) error {
	if profile.IsDCD(sdrroot, file) {
		return inspectNode(out, sdrroot, file, asJSON)
	}
	read, tables := profile.ReadSAD, sadTables
	if profile.IsSPD(sdrroot, file) {
		read, tables = profile.ReadDevice, deviceTables
	}
	w, err := read(sdrroot, file)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(out, w)
	}
	return printProfile(out, slices.Concat(tables(w), componentTables(w), wiringTables(w)), w.Remarks)
}

// inspectNode shows both what an rh_node and what an rh_device make of a DCD. A fault that only the second meets is a remark.
func inspectNode(out io.Writer, sdrroot, file string, asJSON bool) error {
	n, err := profile.ReadDCD(sdrroot, file)
	if err != nil {
		return err
	}
	tables, remarks := dcdTables(n), n.Remarks
	devices, err := profile.ReadDevices(sdrroot, file, nil)
	if fault, ok := errors.AsType[*profile.Error](err); ok {
		n.Remarks = append(n.Remarks, profile.Remark{File: fault.File, Line: fault.Line, Text: "an rh_device would refuse this: " + fault.Cause})
		remarks = n.Remarks
	} else if err == nil && len(devices.Components) > 0 {
		tables, remarks = slices.Concat(tables, deviceTables(devices), componentTables(devices), wiringTables(devices)), slices.Concat(remarks, devices.Remarks)
	}
	if asJSON {
		return printJSON(out, struct {
			*profile.Node
			Devices *profile.Waveform `json:"devices,omitempty"`
		}{n, devices})
	}
	return printProfile(out, tables, remarks)
}
