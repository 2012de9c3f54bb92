package host

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/affinity"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// files is a part of /proc and /sys. A content of "-> TARGET" makes a link.
type files map[string]string

const netDevHeader = "Inter-| Receive | Transmit\n face |bytes packets errs drop fifo frame compressed multicast|bytes packets errs drop fifo colls carrier compressed\n"

func traffic(nic string, received, sent int64) string {
	return fmt.Sprintf("%s: %d 0 0 0 0 0 0 0 %d 0 0 0 0 0 0 0\n", nic, received*megabyte, sent*megabyte)
}

func limits(processes, openFiles string) string {
	return fmt.Sprintf("Limit  Soft Limit  Hard Limit  Units\nMax processes  %[1]s  %[1]s  processes\nMax open files  %[2]s  %[2]s  files\n", processes, openFiles)
}

// twoSockets is an idle server with 16 CPUs, of which 14 and 15 are isolated,
// and one interface of each kind.
var twoSockets = files{
	"proc/stat":                   "cpu  1000 0 1000 100000 0 0 0 0 0 0\n",
	"proc/meminfo":                "MemTotal: 65536000 kB\nMemFree: 1024 kB\nMemAvailable: 32768000 kB\n",
	"proc/net/dev":                netDevHeader + traffic("lo", 0, 0) + traffic("eth0", 0, 0) + traffic("eth1", 5000, 0),
	"proc/loadavg":                "0.80 0.50 0.20 1/400 12345\n",
	"proc/sys/kernel/threads-max": "500000\n",
	"proc/sys/kernel/pid_max":     "40000\n",
	"proc/sys/fs/file-nr":         "1000\t0\t100000\n",
	"proc/self":                   "-> 77",
	"proc/77/limits":              limits("unlimited", "1000"),
	"proc/77/fd/0":                "",
	"proc/77/status":              "Name:\trh-agent\nCpus_allowed_list:\t0-13\n",
	"proc/77/mountinfo": `2 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw
3 2 0:3 / /mnt/iq\040files rw - nfs nas:/iq rw
4 2 0:4 / /mnt/auto rw - autofs systemd-1 rw
5 2 0:5 / /srv/hidden rw - nfs nas:/old rw
6 2 8:2 / /srv rw - ext4 /dev/sda2 rw
7 2 0:7 / /used rw - autofs systemd-1 rw
8 7 0:8 / /used rw - nfs nas:/used rw
9 2 0:9 / /data rw - autofs /etc/auto.data rw,fd=6,indirect
10 9 0:10 / /data/iq rw - nfs nas:/iq rw
`,
	"dev/shm/.keep": "",

	"sys/devices/system/cpu/online":         "0-15\n",
	"sys/devices/system/node/online":        "0-1\n",
	"sys/devices/system/node/node0/cpulist": "0-3,8-11\n",
	"sys/devices/system/node/node1/cpulist": "4-7,12-15\n",

	"proc/interrupts": `      CPU0 CPU1
  30:  5 0  IR-PCI-MSI 1-edge  eth0-TxRx-0
  31:  0 5  IR-PCI-MSI 2-edge  eth0-TxRx-1
  32:  5 0  IR-PCI-MSI 3-edge  eth01-TxRx-0
  40:  5 0  IR-PCI-MSI 4-edge  mlx5_comp0@pci:0000:81:00.0
  50:  0 0  PCI-MSI 5-edge     virtio2-config
  51:  5 0  PCI-MSI 6-edge     virtio2-input.0
  16:  5 0  IO-APIC 16-fasteoi ehci_hcd:usb1, other
 NMI:  0 0  Non-maskable interrupts
`,
	"proc/irq/30/effective_affinity_list": "1\n", "proc/irq/30/smp_affinity_list": "0-15\n",
	"proc/irq/31/smp_affinity_list": "2\n", "proc/irq/32/smp_affinity_list": "9\n",
	"proc/irq/40/effective_affinity_list": "\n", "proc/irq/40/smp_affinity_list": "4-5\n",
	"proc/irq/50/smp_affinity_list": "0\n", "proc/irq/51/smp_affinity_list": "6\n", "proc/irq/16/smp_affinity_list": "7\n",

	"sys/class/net/lo/mtu":             "65536\n",
	"sys/class/net/eth0/device":        "-> ../../../devices/pci/0000:01:00.0",
	"sys/class/net/mlx/device":         "-> ../../../devices/pci/0000:81:00.0",
	"sys/class/net/virt/device":        "-> ../../../devices/pci/0000:00:03.0/virtio2",
	"sys/class/net/old/device":         "-> ../../../devices/pci/0000:02:00.0",
	"sys/class/net/eth0.5/lower_eth0":  "-> ../eth0",
	"sys/devices/pci/0000:01:00.0/irq": "0\n", "sys/devices/pci/0000:81:00.0/msi_irqs/40": "msix\n",
	"sys/devices/pci/0000:00:03.0/virtio2/status": "", "sys/devices/pci/0000:02:00.0/irq": "16\n",
}

func (f files) write(t *testing.T, m Machine) Machine {
	for name, content := range f {
		path := m.path(name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			require.NoError(t, os.Symlink(target, path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return m
}

// twoSecondsLater samples the server, and again after two quiet seconds with those changes.
func twoSecondsLater(t *testing.T, changes files, componentThreads int) Sample {
	m := twoSockets.write(t, Machine(t.TempDir()))
	if limits, changed := changes["proc/77/limits"]; changed {
		files{"proc/77/limits": limits}.write(t, m)
	}
	sampler := m.NewSampler(16)
	first := sampler.Sample(time.Unix(0, 0), 0)
	require.Empty(t, first.Errors)
	require.NotContains(t, first.Gauges, api.CPUIdle)

	later := files{"proc/stat": "cpu  1000 0 1000 101600 0 0 0 0 0 0\n"}
	maps.Copy(later, changes)
	later.write(t, m)
	return sampler.Sample(time.Unix(2, 0), componentThreads)
}

func busyReason(t *testing.T, sample Sample, thresholds string) string {
	var spec api.NodeSpec
	require.NoError(t, json.Unmarshal([]byte(`{"thresholds": {`+thresholds+`}}`), &spec))
	return gpp.NewNode(spec, api.Hardware{CPUCores: 16}, nodeapi.Load{Gauges: sample.Gauges}).BusyReason(gpp.Amount{})
}

func TestEveryThreshold(t *testing.T) {
	idle := twoSecondsLater(t, nil, 0)
	require.Len(t, idle.Gauges, len(api.Gauges))
	for _, test := range []struct {
		name, threshold  string
		changes          files
		componentThreads int
		reason           string
	}{
		{api.CPUIdle, "", files{"proc/stat": "cpu  2000 100 1400 100040 40 10 10 0 900 0\n"}, 0, "its cpu_idle is 5.0 %, under the threshold of 10"},
		{api.MemFree, "", files{"proc/meminfo": "MemTotal: 65536000 kB\nMemAvailable: 9216 kB\n"}, 0, "its mem_free is 9.0 MB, under the threshold of 10"},
		{api.NICUsage, "", files{"proc/net/dev": netDevHeader + traffic("lo", 9000, 0) + traffic("eth0", 1200, 700) + traffic("eth1", 1, 0)}, 0,
			"its nic_usage is 950.0 MB/s, over the threshold of 900"},
		{api.Threads, "", files{"proc/loadavg": "0.80 0.50 0.20 1/39200 12345\n"}, 0, "its threads is 2.0 %, under the threshold of 3"},
		{api.Threads, "", files{"proc/77/limits": limits("4000", "1000")}, 3960, "its threads is 1.0 %, under the threshold of 3"},
		{api.FilesAvailable, "", files{"proc/sys/fs/file-nr": "99000\t0\t100000\n"}, 0, "its files_available is 1.0 %, under the threshold of 3"},
		{api.LoadAvg, "80", files{"proc/loadavg": "14.40 0.50 0.20 1/400 12345\n"}, 0, "its load_avg is 90.0 %, over the threshold of 80"},
	} {
		set := func(value string) string {
			if value == "" {
				return ""
			}
			return fmt.Sprintf("%q: %s", test.name, value)
		}
		strained := twoSecondsLater(t, test.changes, test.componentThreads)
		assert.Empty(t, busyReason(t, idle, set(test.threshold)), test.name)
		assert.Equal(t, test.reason, busyReason(t, strained, set(test.threshold)))
		assert.Empty(t, busyReason(t, strained, set("-1")), test.name)
		assert.Empty(t, busyReason(t, strained, set("0")+`, "ignore": true`), test.name)
		assert.Equal(t, "its "+test.name+" threshold is 0", busyReason(t, idle, set("0")))
	}
	assert.Empty(t, busyReason(t, twoSecondsLater(t, files{"proc/loadavg": "99.0 0.5 0.2 1/400 1\n"}, 0), ""), "load_avg is off unless set")

	// The fixture's /dev/shm is on a real disk, so the threshold moves and not the measurement.
	assert.Contains(t, busyReason(t, idle, fmt.Sprintf(`"shm_free": %f`, 2*idle.Gauges[api.ShmFree])), "its shm_free is")
	assert.Equal(t, "its shm_free is 9.0 MB, under the threshold of 10", busyReason(t, Sample{Gauges: map[string]float64{api.ShmFree: 9}}, ""))
}

func TestAKernelWithoutMemAvailable(t *testing.T) {
	sample := twoSecondsLater(t, files{"proc/meminfo": "MemTotal: 65536000 kB\nMemFree: 1024 kB\nCached: 102400 kB\n"}, 0)
	assert.InDelta(t, 101, sample.Gauges[api.MemFree], 0)
}

func TestAFailedMeasurementIsReportedAndCrossesNothing(t *testing.T) {
	sample := twoSecondsLater(t, files{"proc/meminfo": "", "proc/sys/fs/file-nr": "garbage"}, 0)
	assert.Len(t, sample.Errors, 2)
	assert.Contains(t, sample.Errors[api.FilesAvailable], "file-nr")
	assert.Len(t, sample.Gauges, len(api.Gauges)-2)
	assert.Empty(t, busyReason(t, sample, ""))
	assert.Len(t, Machine(t.TempDir()).NewSampler(1).Sample(time.Now(), 0).Errors, len(api.Gauges))
}

func TestAffinityOnTwoSockets(t *testing.T) {
	topology, err := twoSockets.write(t, Machine(t.TempDir())).Topology()
	require.NoError(t, err)
	for request, want := range map[string]string{
		"cpu 5": "5", "cpu all": "0-13", "cpu 14-15": "14-15", "cpu !0-3": "4-13", "cpu +1": "1", "cpu 16": "has CPUs 0-15",
		"socket 0": "0-3,8-11 and memory of 0", "socket !0": "4-7,12-13 and memory of 1", "socket all": "0-13 and memory of 0-1", "socket 2": "has sockets 0-1",
		"nic eth0": "1-2", "nic eth0.5": "1-2", "nic mlx": "4-5", "nic virt": "6", "nic old": "7",
		"nic lo": "has no interface lo with interrupts (it has eth0, eth0.5, mlx, old, virt)",

		"socket 0 0-1,99": "2-3,8-11 and memory of 0", "cpu 1 0-1": "has CPUs 1 on its blacklist", "nic eth0 1": "2", "  0": "1-13",
	} {
		parts := append(strings.Split(request, " "), "")
		var wanted *api.Affinity
		if parts[0] != "" {
			wanted = &api.Affinity{Class: parts[0], Value: parts[1]}
		}
		binding, err := affinity.Resolve(wanted, parts[2], topology)
		got := binding.CPUs.String()
		if binding.Sockets != nil {
			got += " and memory of " + binding.Sockets.String()
		}
		if err != nil {
			got = err.Error()
		}
		assert.Equal(t, want, got, request)
	}
}

func TestMounts(t *testing.T) {
	m := twoSockets.write(t, Machine(t.TempDir()))
	mounts, err := m.Mounts()
	require.NoError(t, err)
	assert.Equal(t, []string{"/", "/data", "/data/iq", "/mnt/auto", "/mnt/iq files", "/srv", "/used"}, mounts.Points)
	assert.Equal(t, []string{"/data", "/mnt/auto"}, mounts.Automounts)
	for wanted, is := range map[string]string{
		"/mnt/iq files/": "mounted", "/used": "mounted", "/data": "mounted", "/data/iq": "mounted",
		"/mnt/auto": "on demand", "/data/idle": "on demand", "/data/host/export": "on demand",
		"/mnt/iq files/today": "absent", "/mnt": "absent", "/srv/hidden": "absent", "/data/iq/today": "absent", "/database": "absent",
	} {
		assert.Equal(t, is == "absent", mounts.FirstUnavailable([]string{"/", wanted}) == wanted, wanted)
		missing, err := m.MissingMount(t.Context(), []string{"/", wanted})
		require.NoError(t, err)
		assert.Equal(t, is != "mounted", missing == wanted, wanted)
	}
}

func TestThisMachineCanBeMeasured(t *testing.T) {
	assert.Empty(t, This.NewSampler(1).Sample(time.Now(), 0).Errors)
	topology, err := This.Topology()
	require.NoError(t, err)
	assert.NotEmpty(t, topology.UsualCPUs)
}
