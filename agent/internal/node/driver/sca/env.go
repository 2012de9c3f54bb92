package sca

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/face"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// redhawkSearchPaths are the folders of $OSSIEHOME that each variable needs.
var redhawkSearchPaths = map[string][]string{
	"LD_LIBRARY_PATH": {"lib64", "lib"}, "PYTHONPATH": {"lib64/python", "lib/python"}, "CLASSPATH": nil, "OCTAVE_PATH": nil,
}

// addRedhawkEnv gives a component its installation of REDHAWK: that of env, or
// else the agent's own.
func addRedhawkEnv(env map[string]string, r component) {
	for _, name := range []string{"OSSIEHOME", "SDRROOT", "JAVA_HOME"} {
		if value := cmp.Or(env[name], os.Getenv(name)); value != "" {
			env[name] = value
		}
	}
	for name, installed := range redhawkSearchPaths {
		var dirs []string
		for _, shipped := range r.Launch.Code.Paths[name] {
			dirs = append(dirs, filepath.Join(r.Status.WorkDir, shipped))
		}
		dirs = append(dirs, filepath.SplitList(cmp.Or(env[name], os.Getenv(name)))...)
		for _, dir := range installed {
			if home := env["OSSIEHOME"]; home != "" {
				dirs = append(dirs, filepath.Join(home, dir))
			}
		}
		// An empty entry would stand for the working directory.
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
		if len(dirs) > 0 {
			env[name] = strings.Join(dirs, ":")
		}
	}
	if env["PATH"] == process.DefaultPath {
		env["PATH"] = redhawkPath(env["OSSIEHOME"])
	}
}

// redhawkPath is the PATH of a component that was given none. It begins with the agent's, because
// Python components start with "/usr/bin/env python" and need the Python that PYTHONPATH is meant for.
func redhawkPath(ossieHome string) string {
	var dirs []string
	candidates := filepath.SplitList(os.Getenv("PATH") + ":" + process.DefaultPath)
	if ossieHome != "" {
		candidates = append(candidates, filepath.Join(ossieHome, "bin"))
	}
	for _, dir := range candidates {
		// A relative entry would mean another folder to the component than to the agent.
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, ":")
}

// property returns the one with that id, or one without a value.
func (r component) property(id string) api.Property {
	for _, p := range r.Properties() {
		if p.ID == id {
			return p
		}
	}
	return api.Property{}
}

// argument returns a property's value if it goes on the command line, or else "".
func (r component) argument(id string) string {
	p := r.property(id)
	if !p.OnCommandLine {
		return ""
	}
	return property.Text(p)
}

// pairs are the ID VALUE pairs of a command line.
type pairs [][2]string

func (p *pairs) add(id, value string) {
	if value != "" {
		*p = append(*p, [2]string{id, value})
	}
}

// addProperties leaves out those that addLogging adds.
func (p *pairs) addProperties(r component) {
	for _, own := range r.Properties() {
		isLogging := own.ID == property.LoggingURIID || own.ID == property.DebugLevelID
		if own.OnCommandLine && own.Value != nil && !isLogging && !opensORB(own.ID) {
			p.add(own.ID, property.Text(own))
		}
	}
}

func (p *pairs) addLogging(r component, locate locator) {
	uri, level := r.logging(locate)
	p.add(property.LoggingURIID, uri)
	p.add(property.DebugLevelID, level)
}

// parameters are the ID VALUE pairs that REDHAWK gives a component.
func (r component) parameters(registrar cf.Object, locate locator) [][2]string {
	var p pairs
	p.addProperties(r)
	l, application, root := r.Launch, face.ContextName(r.Waveform), r.Status.WorkDir
	if l.IsHost || r.Hosted() {
		root = filepath.Dir(root) // it holds the folders of all the guests
	}
	p.add("COMPONENT_IDENTIFIER", face.ComponentIdentifier(r.Waveform, l.ID))
	p.add("NAME_BINDING", l.NameBinding)
	p.add("PROFILE_NAME", l.Profile)
	p.add("DOM_PATH", face.DomainName+"/"+application)
	p.add("NAMING_CONTEXT_IOR", string(registrar))
	p.add("RH::DEPLOYMENT_ROOT", root)
	p.add("NIC", l.NIC)
	p.addLogging(r, locate)
	return p
}

// removeHeap frees the shared memory that a BulkIO sender leaves when it crashes.
func (d *Driver) removeHeap(pid int) {
	path := "/dev/shm/heap-" + strconv.Itoa(pid)
	var info syscall.Stat_t
	err := syscall.Lstat(path, &info)
	if err == nil && int(info.Uid) == d.Account.UID {
		_ = os.Remove(path)
	}
}
