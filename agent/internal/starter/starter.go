// Package starter writes a first Terraform configuration: import blocks, or resources for REDHAWK's
// SAD, SPD and DCD files. The files stay the source of truth: their values appear only as comments to take up.
package starter

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
)

// Options say where the files are, and what to write beside their resources.
type Options struct {
	SDRRoot string
	// ResourcesOnly leaves out the blocks that a configuration has once.
	ResourcesOnly bool
}

type writer struct {
	Options
	blocks []string
	// nodes and waveforms hold the labels that are taken.
	nodes, waveforms map[string]bool
	// devices has the address of each rh_device.
	devices []string
}

// Write returns an rh_node for each DCD, an rh_device for its devices and for each SPD, and for each SAD an rh_waveform on those nodes.
func Write(options Options, files ...string) ([]byte, error) {
	w := &writer{Options: options, nodes: map[string]bool{}, waveforms: map[string]bool{}}
	if !w.ResourcesOnly {
		w.addProvider()
	}
	// Each kind of file comes after those that its resources refer to.
	var dcds, spds, sads []func() error
	for _, file := range files {
		switch {
		case profile.IsDCD(w.SDRRoot, file):
			dcds = append(dcds, func() error { return w.addNode(file) })
		case profile.IsSPD(w.SDRRoot, file):
			spds = append(spds, func() error { return w.addSPD(file) })
		default:
			sads = append(sads, func() error { return w.addWaveform(file) })
		}
	}
	for _, add := range slices.Concat(dcds, spds, sads) {
		if err := add(); err != nil {
			return nil, err
		}
	}
	return hclwrite.Format([]byte(strings.Join(w.blocks, "\n"))), nil
}

func (w *writer) addProvider() {
	settings := "applying = terraform.applying\n"
	if w.SDRRoot != "" {
		settings += "sdrroot = " + quoted(absolute(w.SDRRoot)) + "\n"
	}
	w.blocks = append(w.blocks,
		"terraform {\nrequired_providers {\nrh = { source = \"terraform.local/local/rh\" }\n}\n}\n",
		"provider \"rh\" {\n"+settings+"}\n")
}

func (w *writer) addNode(file string) error {
	dcd, err := profile.ReadDCD(w.SDRRoot, file)
	if err != nil {
		return err
	}
	label, name := claim(w.nodes, cmp.Or(dcd.Name, "node"))
	w.blocks = append(w.blocks, comment("The name must be that of a joined agent, as rh-agent status shows it.")+
		fmt.Sprintf("resource \"rh_node\" %q {\nname = %s\ndcd_file = %s\n\n", label, quoted(name), quoted(w.locate(file, "dev", dcd.Path)))+
		comment("Where REDHAWK is on the node, unless the agent's environment tells.")+
		suggestion(`env = { OSSIEHOME = "/usr/local/redhawk/core" }`)+"}\n")
	w.addDCDDevices(file, label)
	return nil
}

// claim returns a label that was free, and a name that is as unique.
func claim(taken map[string]bool, wanted string) (label, name string) {
	name = api.AsName(wanted)
	label = api.FreeName(taken, name)
	if label != api.FreeName(map[string]bool{}, name) {
		name = api.AsName(label)
	}
	taken[label] = true
	return label, name
}

// locate names a file so that Terraform finds it from any folder: as REDHAWK does, if it can.
func (w *writer) locate(given, area, redhawkPath string) string {
	underRoot, err := os.Stat(filepath.Join(w.SDRRoot, area, redhawkPath))
	if w.SDRRoot != "" && err == nil {
		if ordinary, err := os.Stat(given); err != nil || os.SameFile(ordinary, underRoot) {
			return redhawkPath
		}
	}
	return absolute(given)
}

func absolute(path string) string {
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}
