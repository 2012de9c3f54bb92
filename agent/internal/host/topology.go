package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/cpulist"
)

var (
	allowedCPUs = regexp.MustCompile(`(?m)^Cpus_allowed_list:\s*(\S+)`)
	cellMemory  = regexp.MustCompile(`MemTotal:\s*(\d+) kB`)
)

// Topology reads how the CPUs are arranged. With an error, it holds what could be read.
func (m Machine) Topology() (model.Topology, error) {
	t := model.Topology{Sockets: map[int]cpulist.Set{}, NICs: map[string]cpulist.Set{}, MemoryMB: map[int]int64{}}
	var onlineErr, statusErr error
	t.CPUs, onlineErr = m.readSet("sys/devices/system/cpu/online")
	t.UsualCPUs = t.CPUs
	status, statusErr := m.Read("proc/self/status")
	if match := allowedCPUs.FindStringSubmatch(status); match != nil {
		t.UsualCPUs, statusErr = cpulist.ParseSet(match[1])
		t.UsualCPUs = t.UsualCPUs.Within(t.CPUs)
	}
	return t, errors.Join(onlineErr, statusErr, m.readSockets(&t), m.readNICs(&t))
}

func (m Machine) readSet(parts ...string) (cpulist.Set, error) {
	text, err := m.Read(parts...)
	if err != nil {
		return nil, err
	}
	return cpulist.ParseSet(text)
}

func (m Machine) readSockets(t *model.Topology) error {
	online, err := m.readSet("sys/devices/system/node/online")
	if errors.Is(err, fs.ErrNotExist) {
		t.Sockets[0] = t.CPUs // a kernel without NUMA
		return nil
	}
	for _, socket := range online {
		var readErr error
		t.Sockets[socket], readErr = m.readSet("sys/devices/system/node", "node"+strconv.Itoa(socket), "cpulist")
		err = errors.Join(err, readErr)
		// A cell may have no memory, and then provides none.
		meminfo, _ := m.Read("sys/devices/system/node", "node"+strconv.Itoa(socket), "meminfo")
		if match := cellMemory.FindStringSubmatch(meminfo); match != nil {
			if kb, _ := strconv.ParseInt(match[1], 10, 64); kb>>10 > 0 {
				t.MemoryMB[socket] = kb >> 10
			}
		}
	}
	return err
}

func (m Machine) readNICs(t *model.Topology) error {
	interfaces, err := os.ReadDir(m.path("sys/class/net"))
	table, tableErr := m.Read("proc/interrupts")
	named := interruptsByName(table)
	for _, nic := range interfaces {
		var cpus []int
		for _, irq := range m.interruptsOf(nic.Name(), named) {
			// The first is where the interrupt goes, and the second where it may go.
			handlers, _ := m.readSet("proc/irq", irq, "effective_affinity_list")
			if len(handlers) == 0 {
				handlers, _ = m.readSet("proc/irq", irq, "smp_affinity_list")
			}
			cpus = append(cpus, handlers...)
		}
		if len(cpus) > 0 {
			t.NICs[nic.Name()] = cpulist.NewSet(cpus...)
		}
	}
	return errors.Join(err, tableErr)
}

// interruptsByName indexes /proc/interrupts by each run of the dash-separated
// parts of a handler's name, so "i40e-eth0-TxRx-1" is found under "eth0".
func interruptsByName(table string) map[string][]string {
	named := map[string][]string{}
	for line := range strings.Lines(table) {
		irq, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		if _, err := strconv.Atoi(irq); err != nil {
			continue
		}
		for field := range strings.FieldsSeq(strings.TrimLeft(rest, " 0123456789")) {
			parts := strings.Split(strings.TrimSuffix(field, ","), "-")
			if parts[len(parts)-1] == "config" {
				continue // virtio's link changes, which carry no traffic
			}
			for from := range parts {
				for to := from + 1; to <= len(parts); to++ {
					name := strings.Join(parts[from:to], "-")
					named[name] = append(named[name], irq)
				}
			}
		}
	}
	return named
}

// interruptsOf tries what each kind of driver offers: the interface's name, the
// device's name as virtio has it, the PCI device's lists, and for a VLAN, bond
// or bridge the interfaces below.
func (m Machine) interruptsOf(nic string, named map[string][]string) []string {
	dir := m.path("sys/class/net", nic)
	device, err := filepath.EvalSymlinks(filepath.Join(dir, "device"))
	if err != nil {
		var irqs []string
		lower, _ := filepath.Glob(filepath.Join(dir, "lower_*"))
		for _, link := range lower {
			irqs = append(irqs, m.interruptsOf(strings.TrimPrefix(filepath.Base(link), "lower_"), named)...)
		}
		return irqs
	}
	if irqs := slices.Concat(named[nic], named[filepath.Base(device)]); len(irqs) > 0 {
		return irqs
	}
	for _, pci := range []string{device, filepath.Dir(device)} {
		var irqs []string
		entries, _ := os.ReadDir(filepath.Join(pci, "msi_irqs"))
		for _, entry := range entries {
			irqs = append(irqs, entry.Name())
		}
		if len(irqs) > 0 {
			return irqs
		}
		if irq, err := Machine(pci).Read("irq"); err == nil && irq != "0" {
			return []string{irq}
		}
	}
	return nil
}
