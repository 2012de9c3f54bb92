package node

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"terraform-provider-rh/agent/internal/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// redhawkSearchPaths are the folders of $OSSIEHOME that each variable needs.
var redhawkSearchPaths = map[string][]string{
	"LD_LIBRARY_PATH": {"lib64", "lib"}, "PYTHONPATH": {"lib64/python", "lib/python"}, "CLASSPATH": nil, "OCTAVE_PATH": nil,
}

// debugLevels are in the order of the numbers that DEBUG_LEVEL takes.
var debugLevels = []string{"FATAL", "ERROR", "WARN", "INFO", "DEBUG", "TRACE"}

// addRedhawkEnv gives a component its installation of REDHAWK: that of env, or
// else the agent's own.
func addRedhawkEnv(env map[string]string, r record) {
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
		if dirs = slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" }); len(dirs) > 0 {
			env[name] = strings.Join(dirs, ":")
		}
	}

	address := cmp.Or(r.Launch.Address, "127.0.0.1")
	env["ORBendPoint"] = "giop:tcp:" + net.JoinHostPort(address, "")
	// An endPoint in the machine's configuration file would be listened on too.
	env["OMNIORB_CONFIG"] = cmp.Or(env["OMNIORB_CONFIG"], os.DevNull)
	env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(env["JAVA_TOOL_OPTIONS"] + " -Dcom.sun.CORBA.ORBServerHost=" + address + " -DOAIAddr=" + address)
}

// properties returns the component's, with the latest values that the domain has sent.
func (r record) properties() []api.Property {
	properties := slices.Clone(r.Launch.Properties)
	for i, p := range properties {
		if p.Tunable && r.Control != nil {
			properties[i].Value = r.Control.Values[p.ID]
		}
	}
	return properties
}

// parameters are the ID VALUE pairs that REDHAWK gives a component.
func (r record) parameters(registrar sca.Object, sdrroot string) [][2]string {
	var pairs [][2]string
	add := func(id, value string) {
		if value != "" {
			pairs = append(pairs, [2]string{id, value})
		}
	}
	for _, p := range r.properties() {
		if p.OnCommandLine && p.Value != nil {
			add(p.ID, property.Text(p))
		}
	}
	l, application, root := r.Launch, r.Waveform+"_1", r.Status.WorkDir
	if l.IsHost || r.Hosted() {
		root = filepath.Dir(root) // it holds the folders of all the guests
	}
	add("COMPONENT_IDENTIFIER", l.ID+":"+application)
	add("NAME_BINDING", l.NameBinding)
	add("PROFILE_NAME", l.Profile)
	add("DOM_PATH", "rh/"+application)
	add("NAMING_CONTEXT_IOR", string(registrar))
	add("RH::DEPLOYMENT_ROOT", root)
	add("NIC", l.NIC)
	if path, onDomain := strings.CutPrefix(l.LoggingURI, "sca:"); onDomain {
		add("LOGGING_CONFIG_URI", "file://"+filepath.Join(sdrroot, "dom", path))
	} else {
		add("LOGGING_CONFIG_URI", l.LoggingURI)
	}
	if level := slices.Index(debugLevels, strings.ToUpper(l.LoggingLevel)); level >= 0 {
		add("DEBUG_LEVEL", strconv.Itoa(level))
	} else {
		add("DEBUG_LEVEL", l.LoggingLevel)
	}
	return pairs
}

// removeHeap frees the shared memory that a BulkIO sender leaves when it crashes.
func (n *Node) removeHeap(pid int) {
	path := "/dev/shm/heap-" + strconv.Itoa(pid)
	var info syscall.Stat_t
	if syscall.Lstat(path, &info) == nil && int(info.Uid) == n.Account.UID {
		_ = os.Remove(path)
	}
}
