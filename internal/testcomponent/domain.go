package testcomponent

import (
	"cmp"
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

const (
	// DomainName is the first part of every component's DOM_PATH.
	DomainName = "REDHAWK_DEV"
	// HostID is the instantiation id and NAME_BINDING of the ComponentHost.
	HostID = "ComponentHost_GPP_1"

	hostProgram = "/mgr/rh/ComponentHost/ComponentHost"
)

// Application is what a Domain runs.
type Application struct {
	Name, Profile string
	Components    []Instance
	Connections   []Link
	// Dir is the components' working directory and RH::DEPLOYMENT_ROOT. The
	// ComponentHost is its mgr/rh/ComponentHost/ComponentHost, if it has one.
	Dir        string
	Env        []string // added to the test's own
	Credential *syscall.Credential
	Unaware    bool // as with AWARE_APPLICATION false
}

// Instance is a component. Its ID is also its NAME_BINDING.
type Instance struct {
	ID, Program, SPD string // Program is a copy of what Build returns
	Hosted, Started  bool
	Arguments        []string // ID VALUE pairs, which precede the standard ones
	NonCompliant     bool     // Program is any program, and is only launched
}

// Link is a connection between two Instances. Without an ID it gets a random one.
type Link struct{ ID, From, FromPort, To, ToPort string }

// Domain stands in for a DomainManager, a GPP and a naming service, all in one
// process that leads a session. It never stops or restarts a component.
type Domain struct {
	launcher    *launcher
	application Application
	registrar   string
	hostPID     int
	pids        map[string]int
	references  map[string]string
}

// StartDomain returns when the components are initialized, connected and
// started. Each is the domain's child and leads a process group, except that
// hosted ones share a ComponentHost. The test's cleanup kills them all.
func StartDomain(t testing.TB, application Application) *Domain {
	t.Helper()
	d := &Domain{application: application, pids: map[string]int{}, references: map[string]string{}}
	scratch := scratchDirectory(t)
	d.application.Dir = cmp.Or(application.Dir, scratch)
	d.launcher = startLauncher(t, scratch, d.application,
		"DOMAIN_NAME", DomainName, "NAME", application.Name, "INSTANCE", d.instance(),
		"PROFILE", application.Profile, "AWARE", strconv.FormatBool(!application.Unaware))
	d.registrar = d.launcher.ask("registrar")

	if slices.ContainsFunc(application.Components, func(c Instance) bool { return c.Hosted }) {
		d.launchHost(t, scratch)
	}
	for _, component := range application.Components {
		d.launch(t, component)
	}
	for _, component := range application.Components {
		if !component.NonCompliant {
			d.references[component.ID] = d.launcher.ask("initialize", component.ID)
		}
	}
	for _, link := range slices.Backward(application.Connections) {
		d.launcher.ask("connect", link.From, link.FromPort, link.To, link.ToPort, cmp.Or(link.ID, "DCE:"+rand.Text()))
	}
	for _, component := range application.Components {
		if component.Started {
			d.launcher.ask("start", component.ID)
		}
	}
	return d
}

// PIDs returns each Instance's pid by its ID. A hosted one has its host's.
func (d *Domain) PIDs() map[string]int { return maps.Clone(d.pids) }

// Reference returns the "IOR:..." of an Instance, or of HostID.
func (d *Domain) Reference(id string) string { return d.references[id] }

// Kill sends SIGKILL to the domain alone and waits for its end. The components run on.
func (d *Domain) Kill() { d.launcher.kill() }

func (d *Domain) instance() string { return d.application.Name + "_1" }

func (d *Domain) identifier(component Instance) string { return component.ID + ":" + d.instance() }

func (d *Domain) arguments(component Instance) []string {
	return append(slices.Clone(component.Arguments),
		"COMPONENT_IDENTIFIER", d.identifier(component),
		"NAME_BINDING", component.ID,
		"PROFILE_NAME", component.SPD,
		"DOM_PATH", DomainName+"/"+d.instance(),
		"NAMING_CONTEXT_IOR", d.registrar,
		"RH::DEPLOYMENT_ROOT", d.application.Dir)
}

func (d *Domain) launchHost(t testing.TB, scratch string) {
	t.Helper()
	program := filepath.Join(d.application.Dir, hostProgram)
	if _, err := os.Stat(program); err != nil {
		program = install(t, filepath.Join(scratch, "ComponentHost"))
	}
	d.hostPID = d.launcher.spawn(program, d.arguments(Instance{ID: HostID, SPD: hostProgram + ".spd.xml"}))
	d.references[HostID] = d.launcher.ask("await", HostID)
}

func (d *Domain) launch(t testing.TB, component Instance) {
	t.Helper()
	pid := d.hostPID
	if component.Hosted {
		library, err := filepath.Rel(d.application.Dir, component.Program)
		must(t, err)
		d.launcher.ask(append([]string{"link", HostID, "/" + library}, d.arguments(component)...)...)
	} else {
		pid = d.launcher.spawn(component.Program, d.arguments(component))
	}
	d.pids[component.ID] = pid
	listing := []string{"list", d.identifier(component), component.SPD, strconv.Itoa(pid)}
	if !component.NonCompliant {
		listing = append(listing, component.ID)
	}
	d.launcher.ask(listing...)
}
