package host

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
)

// The classes of the providers that are found in sysfs.
const (
	classFPGA = "FPGA"
	classSlot = "FPGA_SLOT"
	classVF   = "SRIOV_VF"
)

var pciAddress = regexp.MustCompile(`^[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)

// fpgaRegion is an entry of /sys/class/fpga_region.
type fpgaRegion struct {
	// dir is its real folder, and device that of the device which has made it.
	dir, device string
	// A base region of the kernel's Device Feature List framework (DFL) has a management engine, ports or both.
	engines, ports []string
}

func (r fpgaRegion) isDFL() bool { return len(r.engines)+len(r.ports) > 0 }

// providerSearch gathers providers. Each is named after its device, since the numbers of regions may change at boot.
type providerSearch struct {
	found api.ResourceProviders
	// cells has the memory of each NUMA cell that is a provider.
	cells map[int]int64
}

// ResourceProviders describes the FPGAs and the SR-IOV functions in sysfs. cells is as in model.Topology.MemoryMB.
func (m Machine) ResourceProviders(cells map[int]int64) api.ResourceProviders {
	s, regions := providerSearch{api.ResourceProviders{}, cells}, m.fpgaRegions()
	for _, r := range regions {
		s.addRegion(r, regions)
	}
	for _, link := range entriesLike(m.path("sys/bus/pci/devices"), "") {
		s.addFunctions(realPath(link), regions)
	}
	return s.found
}

// fpgaRegions returns each region after those that it lies within.
func (m Machine) fpgaRegions() (regions []fpgaRegion) {
	for _, link := range entriesLike(m.path("sys/class/fpga_region"), "region") {
		dir := realPath(link) // This is DEVICE/fpga_region/regionN.
		regions = append(regions, fpgaRegion{dir, filepath.Dir(filepath.Dir(dir)), entriesLike(dir, "dfl-fme."), entriesLike(dir, "dfl-port.")})
	}
	slices.SortFunc(regions, func(a, b fpgaRegion) int { return strings.Compare(a.device, b.device) })
	return regions
}

func (s providerSearch) addRegion(r fpgaRegion, all []fpgaRegion) {
	var outer fpgaRegion
	for _, other := range all {
		if strings.HasPrefix(r.device, other.device+"/") {
			outer = other
		}
	}
	name, traits := filepath.Base(r.device), []string(nil)
	if id := attribute(r.dir, "compat_id"); id != "" {
		traits = []string{"COMPAT_" + id}
	}
	switch {
	case r.isDFL():
		s.addCard(r)
	case outer.isDFL():
		// The management engine has a region for each port, which tells only what bitstreams fit.
		card := s.found[filepath.Base(outer.device)]
		card.Traits = slices.Compact(append(card.Traits, traits...))
		s.found[filepath.Base(outer.device)] = card
	case outer.device != "":
		s.found[name] = api.ResourceProvider{Parent: new(filepath.Base(outer.device)), Traits: traits, Inventories: oneOf(classSlot)}
	default:
		region := s.device(r.device)
		region.Traits, region.Inventories = append(region.Traits, traits...), oneOf(classSlot)
		s.found[name] = region
	}
}

// addCard adds a DFL device and its ports. The port of a virtual function belongs to the card of the physical one.
func (s providerSearch) addCard(r fpgaRegion) {
	name := filepath.Base(r.device)
	card := filepath.Base(cmp.Or(realPath(r.device+"/physfn"), r.device))
	if _, known := s.found[card]; !known || len(r.engines) > 0 {
		provider := s.device(r.device)
		provider.Inventories = oneOf(classFPGA, r.engines...)
		s.found[card] = provider
	}
	for i, port := range r.ports {
		id := cmp.Or(attribute(port, "id"), strconv.Itoa(i))
		s.found[name+" port "+id] = api.ResourceProvider{Parent: &card, Inventories: oneOf(classSlot, port)}
	}
}

// oneOf returns an inventory of one unit. Its device, if there is one, is named as a folder in sysfs is.
func oneOf(class string, dirs ...string) map[string]api.Inventory {
	inventory := api.Inventory{Total: 1}
	if len(dirs) > 0 {
		inventory.Devices = []string{"/dev/" + filepath.Base(dirs[0])}
	}
	return map[string]api.Inventory{class: inventory}
}

// addFunctions adds the virtual functions that a PCI device has enabled, so that unit N is its virtfnN. It adds
// none if they are ports of an FPGA, which are slots already.
func (s providerSearch) addFunctions(device string, regions []fpgaRegion) {
	inventory := api.Inventory{Total: int64(len(entriesLike(device, "virtfn")))}
	for i := range inventory.Total {
		function := realPath(fmt.Sprint(device, "/virtfn", i))
		if slices.ContainsFunc(regions, func(r fpgaRegion) bool { return r.device == function }) {
			return
		}
		group := realPath(function + "/iommu_group")
		path := "/dev/vfio/" + filepath.Base(group)
		if group != "" && strings.Contains(filepath.Base(realPath(function+"/driver")), "vfio") && !slices.Contains(inventory.Devices, path) {
			inventory.Devices = append(inventory.Devices, path)
		}
	}
	if inventory.Total == 0 {
		return
	}
	// An inventory has a path for each unit or for none.
	if int64(len(inventory.Devices)) != inventory.Total {
		inventory.Devices = nil
	}
	name, provider := filepath.Base(device), s.device(device)
	if _, isFPGA := s.found[name]; isFPGA {
		name, provider = name+" functions", api.ResourceProvider{Parent: new(name)}
	}
	provider.Inventories = map[string]api.Inventory{classVF: inventory}
	s.found[name] = provider
}

// device returns a provider in the NUMA cell of a device, with a trait for its model if it is on PCI.
func (s providerSearch) device(dir string) (provider api.ResourceProvider) {
	if pciAddress.MatchString(filepath.Base(dir)) {
		provider.Traits = []string{"PCI_" + strings.ReplaceAll(attribute(dir, "vendor")+"_"+attribute(dir, "device"), "0x", "")}
	}
	cell, err := strconv.Atoi(attribute(dir, "numa_node")) // It is -1 if the firmware does not tell.
	if err == nil && s.cells[cell] > 0 {
		provider.Parent = new(api.CellProvider(cell))
	}
	return provider
}

// attribute returns the content of a file in sysfs, or "" if the device lacks it.
func attribute(dir, name string) string {
	text, _ := Machine(dir).Read(name)
	return text
}

// realPath returns where a link leads, or "" if there is none.
func realPath(link string) string {
	path, _ := filepath.EvalSymlinks(link)
	return path
}

// entriesLike returns the paths of the entries of a folder that begin with a prefix. The folder need not exist.
func entriesLike(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
