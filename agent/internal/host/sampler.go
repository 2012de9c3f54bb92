package host

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/prometheus/procfs"
	"github.com/shirou/gopsutil/v3/mem"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

const megabyte = 1 << 20

// slowPeriod has all gauges but the processor's read at one sample in four. They only decide
// whether a threshold is crossed, and that takes load which lasts several times as long.
const slowPeriod = 4*gpp.SamplePeriod - gpp.SamplePeriod/2

// errFirstReading is no failure: a rate needs two readings.
var errFirstReading = errors.New("first reading")

// Sample is the machine at one moment.
type Sample struct {
	// Gauges holds the measurements by name, and Errors why one is missing.
	Gauges map[string]float64
	Errors map[string]string
	// Cores is the load of all processes since the sample before.
	Cores float64
}

// Sampler measures a machine again and again.
type Sampler struct {
	machine Machine
	cores   float64

	// slow has all gauges but the processor's, as they were at slowAt.
	slow   Sample
	slowAt time.Time

	cpu       *cpuTicks
	traffic   map[string]uint64
	trafficAt time.Time
	limits    *procfs.ProcLimits
}

// cpuTicks is how all processors have spent their time since the boot.
type cpuTicks struct{ used, idle float64 }

// NewSampler returns a Sampler for a machine with that many cores.
func (m Machine) NewSampler(cores float64) *Sampler { return &Sampler{machine: m, cores: cores} }

// Sample takes every measurement that it can. The components' threads count
// against the limit of their user.
func (s *Sampler) Sample(now time.Time, componentThreads int) Sample {
	if now.Sub(s.slowAt) >= slowPeriod {
		s.slow, s.slowAt = s.sampleSlow(now, componentThreads), now
	}
	sample := Sample{Gauges: maps.Clone(s.slow.Gauges), Errors: maps.Clone(s.slow.Errors)}
	sample.take(api.CPUIdle, s.cpuIdle)
	if idle, ok := sample.Gauges[api.CPUIdle]; ok {
		sample.Cores = s.cores * (1 - idle/100)
	}
	return sample
}

func (s *Sampler) sampleSlow(now time.Time, componentThreads int) Sample {
	sample := Sample{Gauges: map[string]float64{}, Errors: map[string]string{}}
	for name, measure := range map[string]func() (float64, error){
		api.MemFree:        s.memFree,
		api.NICUsage:       func() (float64, error) { return s.nicUsage(now) },
		api.Threads:        func() (float64, error) { return s.threadsAvailable(componentThreads) },
		api.FilesAvailable: s.filesAvailable,
		api.LoadAvg:        s.loadAverage,
		api.ShmFree:        s.shmFree,
	} {
		sample.take(name, measure)
	}
	return sample
}

func (sample Sample) take(name string, measure func() (float64, error)) {
	switch value, err := measure(); {
	case errors.Is(err, errFirstReading):
	case err != nil:
		sample.Errors[name] = err.Error()
	case math.IsNaN(value) || math.IsInf(value, 0):
		sample.Errors[name] = "the kernel's figures give no number"
	default:
		sample.Gauges[name] = value
	}
}

func (s *Sampler) cpuIdle() (float64, error) {
	// Guest time, which follows these, is a part of user time.
	var user, nice, system, asleep, iowait, irq, softirq, steal float64
	err := s.machine.scan("proc/stat", "cpu %f %f %f %f %f %f %f %f", &user, &nice, &system, &asleep, &iowait, &irq, &softirq, &steal)
	if err != nil {
		return 0, err
	}
	before, now := s.cpu, &cpuTicks{used: user + nice + system + irq + softirq + steal, idle: asleep + iowait}
	s.cpu = now
	if before == nil {
		return 0, errFirstReading
	}
	used, idle := max(0, now.used-before.used), max(0, now.idle-before.idle)
	if used+idle == 0 {
		return 0, errFirstReading
	}
	return 100 * idle / (used + idle), nil
}

func (s *Sampler) memFree() (float64, error) {
	memory, err := mem.VirtualMemoryWithContext(s.machine.context())
	if err != nil || memory.Total == 0 {
		return 0, fmt.Errorf("cannot read the memory's figures from %s", s.machine.path("proc/meminfo"))
	}
	return float64(memory.Available) / megabyte, nil
}

// nicUsage counts both directions.
func (s *Sampler) nicUsage(now time.Time) (float64, error) {
	proc, err := procfs.NewFS(s.machine.path("proc"))
	if err != nil {
		return 0, err
	}
	interfaces, err := proc.NetDev()
	if err != nil {
		return 0, err
	}
	before, elapsed := s.traffic, now.Sub(s.trafficAt).Seconds()
	s.traffic, s.trafficAt = map[string]uint64{}, now
	var busiest uint64
	for name, nic := range interfaces {
		s.traffic[name] = nic.RxBytes + nic.TxBytes
		// A counter goes back when its interface is made anew.
		if earlier, known := before[name]; known && name != "lo" && s.traffic[name] > earlier {
			busiest = max(busiest, s.traffic[name]-earlier)
		}
	}
	if before == nil {
		return 0, errFirstReading
	}
	return float64(busiest) / megabyte / elapsed, nil
}

func available(used, limit uint64) float64 { return max(0, 100*(1-float64(used)/float64(limit))) }

func (s *Sampler) threadsAvailable(componentThreads int) (float64, error) {
	var load float64
	var runnable, threads, threadsMax, pidMax uint64
	_, limits, err := s.self()
	err = errors.Join(err,
		s.machine.scan("proc/loadavg", "%f %f %f %d/%d", &load, &load, &load, &runnable, &threads),
		s.machine.scan("proc/sys/kernel/threads-max", "%d", &threadsMax),
		s.machine.scan("proc/sys/kernel/pid_max", "%d", &pidMax))
	return min(available(threads, min(threadsMax, pidMax)), available(uint64(componentThreads), limits.Processes)), err
}

func (s *Sampler) filesAvailable() (float64, error) {
	var allocated, unused, limit uint64
	self, limits, err := s.self()
	if err != nil {
		return 0, err
	}
	own, err := self.FileDescriptorsLen()
	err = errors.Join(err, s.machine.scan("proc/sys/fs/file-nr", "%d %d %d", &allocated, &unused, &limit))
	return min(available(allocated-unused, limit), available(uint64(own), limits.OpenFiles)), err
}

// self returns the agent's process, and its limits as first read.
func (s *Sampler) self() (procfs.Proc, procfs.ProcLimits, error) {
	proc, err := procfs.NewFS(s.machine.path("proc"))
	if err != nil {
		return procfs.Proc{}, procfs.ProcLimits{}, err
	}
	self, err := proc.Self()
	if err == nil && s.limits == nil {
		var limits procfs.ProcLimits
		if limits, err = self.Limits(); err == nil {
			s.limits = &limits
		}
	}
	return self, api.Value(s.limits, procfs.ProcLimits{}), err
}

func (s *Sampler) loadAverage() (float64, error) {
	var load float64
	err := s.machine.scan("proc/loadavg", "%f", &load)
	return 100 * load / s.cores, err
}

func (s *Sampler) shmFree() (float64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(s.machine.path("dev/shm"), &stat); err != nil {
		return 0, fmt.Errorf("%s: %w", s.machine.path("dev/shm"), err)
	}
	if stat.Blocks == 0 {
		return s.memFree() // it has no size of its own
	}
	return float64(stat.Bavail) * float64(stat.Bsize) / megabyte, nil
}
