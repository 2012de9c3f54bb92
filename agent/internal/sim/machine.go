package sim

import (
	"fmt"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// What each machine has. With the default threshold, four whole cores can be placed.
const (
	machineCores    = 4.5
	machineMemoryMB = 1000
)

// machine is what outlasts a node's agent.
type machine struct {
	// bitstream is the hash of what the slot was last programmed with. Programming it with refusedBitstream fails.
	bitstream, refusedBitstream string
	w                           *world
	link
	boot       string
	bootNumber int64
	skew       time.Duration
	// off is set while an operator keeps it switched off.
	off  bool
	slot api.SlotContent
	// unplugged holds the paths of the devices, and the serials of the radios, that are absent.
	unplugged    map[string]bool
	listedRadios []api.RadioSpec
	// records is the node's store, by instance.
	records   map[string][]byte
	processes []*process
	// strays has all that were ever started by hand, by pid.
	strays map[int]*process
	// agent is nil while none runs.
	agent *agent
}

// process is one that runs, or once ran.
type process struct {
	program
	machine *machine
	pid     int
	// owner is the instance that launched or adopted it, and nil for one that was started by hand.
	owner *owner
	// bundle, units, devicePaths, radios and sockets are what its launch has given it.
	bundle      string
	units       units
	devicePaths []string
	radios      radios
	sockets
	servant
	frontend
	vitals
	// paused is set from SIGSTOP to SIGCONT, and released while it is without its licences.
	paused, released bool
	// exit is nil while it is alive. onExit is that of the agent which watches it.
	exit   *supervise.Exit
	onExit func()
}

func newMachine(w *world, name string) *machine {
	return &machine{w: w, link: link{name: name}, boot: name + "-boot", records: map[string][]byte{}, strays: map[int]*process{}, unplugged: map[string]bool{}}
}

func (m *machine) facts() model.Facts {
	return model.Facts{
		Protocol: model.Protocol,
		Hardware: api.Hardware{CPUCores: machineCores, MemoryMB: machineMemoryMB, OSName: "Linux", ProcessorName: "x86_64"},
		Address:  m.name + ":7421", Machine: m.boot, Ports: model.PortRange{First: firstPort, Last: lastPort},
		Slots: map[string]api.SlotContent{slotName: m.slot}, AbsentDevices: m.absentDevices(), Radios: m.radioFacts(),
	}
}

// halt ends all that a reboot ends.
func (m *machine) halt() {
	if m.agent != nil {
		m.stopAgent()
	}
	for _, p := range slices.Clone(m.processes) {
		p.kill()
	}
	m.bootNumber++
	m.boot, m.slot = fmt.Sprint(m.name, "-boot", m.bootNumber), api.SlotContent{}
}

func (m *machine) spawn(command []string) *process {
	w := m.w
	p := &process{program: parseProgram(w, command), machine: m, pid: w.nextSerial()}
	m.processes = append(m.processes, p)
	switch p.behaviour {
	case crashes:
		w.after(w.between(0, time.Second), func() { p.end(supervise.Exit{Cause: "exited with status 1"}) })
	case finishes:
		p.work()
	}
	return p
}

// work ends a job after a while, but not while it is paused.
func (p *process) work() {
	w := p.machine.w
	w.after(w.between(time.Second, 30*time.Second), func() {
		if p.paused && p.alive() {
			p.work()
			return
		}
		p.end(supervise.Exit{Success: true, Cause: "exited with status 0"})
	})
}

func (p *process) alive() bool { return p != nil && p.exit == nil }

func (p *process) id() supervise.ProcessID { return supervise.ProcessID{PID: p.pid, Start: 1} }

func (p *process) end(exit supervise.Exit) {
	if !p.alive() {
		return
	}
	m := p.machine
	m.w.log("%s %s", p, exit.Cause)
	p.exit = &exit
	m.processes = slices.DeleteFunc(m.processes, func(other *process) bool { return other == p })
	m.w.judge.checkServing()
	if p.onExit != nil {
		p.onExit()
	}
}

func (p *process) kill() { p.end(supervise.Exit{Cause: "was killed"}) }

func (p *process) String() string {
	if p.owner == nil {
		return fmt.Sprintf("pid %d on %s", p.pid, p.machine.name)
	}
	return fmt.Sprintf("pid %d on %s (%s/%s, %s)", p.pid, p.machine.name, p.owner.waveform, p.owner.part, p.owner.id)
}

// find returns the first live process that matches, or nil.
func (m *machine) find(matches func(*process) bool) *process {
	i := slices.IndexFunc(m.processes, matches)
	if i < 0 {
		return nil
	}
	return m.processes[i]
}

func (m *machine) withPID(pid int) *process {
	return m.find(func(p *process) bool { return p.pid == pid })
}

func (m *machine) processOf(instance string) *process {
	return m.find(func(p *process) bool { return p.owner != nil && p.owner.id == instance })
}

func (w *world) machine(name string) *machine { return w.machines[slices.Index(nodeNames, name)] }

// owned lists the live processes of all machines that belong to a waveform.
func (w *world) owned() (owned []*process) {
	for _, m := range w.machines {
		for _, p := range m.processes {
			if p.owner != nil {
				owned = append(owned, p)
			}
		}
	}
	return owned
}
