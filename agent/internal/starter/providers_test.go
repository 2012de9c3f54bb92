package starter

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/internal/api"
)

// sysfs builds a tree like the kernel's. Paths are relative to /sys.
type sysfs struct {
	t    *testing.T
	root string
}

func (s sysfs) mkdir(dir string) string {
	path := filepath.Join(s.root, "sys", dir)
	require.NoError(s.t, os.MkdirAll(path, 0o755))
	return path
}

func (s sysfs) write(dir, name, content string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.mkdir(dir), name), []byte(content+"\n"), 0o644))
}

func (s sysfs) link(dir, name, target string) {
	require.NoError(s.t, os.Symlink(s.mkdir(target), filepath.Join(s.mkdir(dir), name)))
}

func (s sysfs) pci(address, model, cell string) string {
	dir := "devices/pci0000:00/" + address
	s.write(dir, "vendor", "0x8086")
	s.write(dir, "device", model)
	s.write(dir, "numa_node", cell)
	s.link("bus/pci/devices", address, dir)
	return dir
}

func (s sysfs) function(physical string, index int, address, driver string, group int) string {
	dir := s.pci(address, "0x0001", "0")
	s.link(physical, fmt.Sprint("virtfn", index), dir)
	s.link(dir, "physfn", physical)
	s.link(dir, "driver", "bus/pci/drivers/"+driver)
	s.link(dir, "iommu_group", fmt.Sprint("kernel/iommu_groups/", group))
	return dir
}

func (s sysfs) region(device, name string) string {
	dir := device + "/fpga_region/" + name
	s.link("class/fpga_region", name, dir)
	return dir
}

// An end-to-end test has Terraform plan testdata/providers.tf.
func TestProvidersAreWrittenFromSysfs(t *testing.T) {
	s, cells := sysfs{t, t.TempDir()}, map[int]int64{0: 1024}
	assert.Empty(t, host.Machine(s.root).ResourceProviders(cells))

	// A DFL card with two ports, the second of which has gone to a virtual function.
	card := s.pci("0000:3b:00.0", "0x0b30", "0")
	base := s.region(card, "region0")
	s.write(base+"/dfl-port.0", "id", "0")
	for i := range 2 {
		s.write(s.region(fmt.Sprint(base, "/dfl-fme.0/dfl-fme-region.", i), fmt.Sprint("region", 1+i)), "compat_id", "69528db6eb31577a8c3668f9faa081f6")
	}
	s.write(s.region(s.function(card, 0, "0000:3b:00.1", "dfl-pci", 30), "region3")+"/dfl-port.1", "id", "1")

	// One whose accelerator has virtual functions of its own, in a cell without memory.
	card = s.pci("0000:5e:00.0", "0xbcce", "1")
	s.mkdir(s.region(card, "region10") + "/dfl-fme.1")
	s.function(card, 0, "0000:5e:00.1", "vfio-pci", 40)

	// Regions from a device tree, one within the other.
	s.region("devices/platform/fpga-full", "region4")
	s.region("devices/platform/fpga-full/fpga-full:pr0", "region5")

	// Functions under VFIO, which are more than sort by name; under a network driver; in one IOMMU group; and none enabled.
	passed, network, grouped := s.pci("0000:17:00.0", "0x0d5c", "0"), s.pci("0000:18:00.0", "0x1572", "-1"), s.pci("0000:19:00.0", "0x1521", "0")
	for i := range 11 {
		s.function(passed, i, fmt.Sprintf("0000:17:%02x.0", 1+i), "vfio-pci", 50+i)
	}
	for i := range 2 {
		s.function(network, i, fmt.Sprint("0000:18:02.", i), "iavf", 70+i)
		s.function(grouped, i, fmt.Sprint("0000:19:02.", i), "vfio-pci", 80)
	}
	s.write(s.pci("0000:1a:00.0", "0x1572", "0"), "sriov_totalvfs", "64")

	found := host.Machine(s.root).ResourceProviders(cells)
	require.Empty(t, api.Spec{Node: &api.NodeSpec{Name: "a", ResourceProviders: found}}.Validate(nil))
	discovery := api.Discovery{Providers: map[string]api.ResourceProviders{"a": found}}
	want, err := os.ReadFile("testdata/providers.tf")
	require.NoError(t, err)
	assert.Equal(t, string(want), Imports(discovery))

	discovery.Importables = []api.Importable{{Kind: api.KindNode, Name: "a", ID: "a", Managed: true}}
	assert.Contains(t, Imports(discovery), "resource_providers = local.a_providers\nlocals {\n  a_providers = {\n")
}
