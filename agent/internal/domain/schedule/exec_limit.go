package schedule

import (
	"cmp"
	"path"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// These checks refuse at plan what the kernel would refuse at the launch, as
// "argument list too long". Their messages hold sizes, and never a value.

const (
	// agentBytes is set aside for what only the node knows: PATH, HOME and the
	// like, the program's path, a script's interpreter, and valgrind's options.
	agentBytes = 8 << 10
	// redhawkBytes is set aside for the arguments and variables that every REDHAWK component gets.
	redhawkBytes = 8 << 10
	// defaultWorkRoot stands in for that of an agent which does not report its own.
	defaultWorkRoot = "/var/lib/rh-agent/work"
)

// checkExecBytes refuses a command whose arguments and variables take that many bytes.
func checkExecBytes(s *state.NodeInfo, what string, bytes int64, at ...string) error {
	bytes += agentBytes
	if bytes <= s.ExecLimit() {
		return nil
	}
	return api.Errorf(api.CodeInvalid, "The arguments and variables of %s take %d bytes, of which %d are its node's env and %d are set aside for the agent. "+
		"The kernel's limit on %s is %d bytes, which follows from the agent's ulimit -s. Pass large values in files.",
		what, bytes, s.EnvLayer().Bytes, agentBytes, cmp.Or(s.Name, "a node"), s.ExecLimit()).At(at...)
}

// CheckLaunches refuses a version with a part that could not be launched. One that
// runs already with the same revision has shown that it can.
func (v *View) CheckLaunches(next *state.Version) error {
	w, vars := v.sch.Waveforms.Rows[next.Spec.Name], v.variablesOf(next)
	runs := func(name, revision string) bool {
		if w == nil {
			return false
		}
		in := w.Live(name)
		return in != nil && in.Revision == revision
	}
	for name := range api.Sorted(next.Spec.Components) {
		var parts []string
		for _, part := range next.Spec.PartsOf(name) {
			if next.HostOf(part) == "" && !runs(part, next.Revisions[part]) {
				parts = append(parts, part)
			}
		}
		err := v.checkParts(vars, name, parts)
		if err != nil {
			return err
		}
	}
	for name, h := range api.Sorted(next.Hosts) {
		if runs(name, h.Revision) {
			continue
		}
		a, s := vars.HostAssignment(name), v.NodeInfo(h.Node)
		err := checkProcess(s, next.Spec.Name, name, state.NewBaseEnv(s.EnvLayer(), state.NewLayer(a.Env)).Bytes(), a.Launch, "sad_file")
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUnplaced checks what it can of a waveform whose nodes are not known yet,
// against the node with the highest limit.
func (v *View) checkUnplaced(spec api.WaveformSpec) error {
	roomiest := &state.NodeInfo{Agent: &state.Agent{}}
	for _, s := range v.sch.AllNodes() {
		roomiest.Agent.Facts.ExecBytes = max(roomiest.ExecLimit(), s.ExecLimit())
	}
	vars := (&state.Version{Spec: spec}).Variables()
	for name, c := range api.Sorted(spec.Components) {
		env := vars.ComponentLayer(name)
		bytes, _ := api.MeasureCommand(name, c.Command, func(variable string) int { return len(env.Env[variable]) })
		err := checkExecBytes(roomiest, name, env.Bytes+bytes, "components", name)
		if err != nil && api.Value(c.Replicas, 1) > 0 {
			return err
		}
	}
	return nil
}

// checkParts reads the component's command only once, with the longest value
// that each variable has in any of the parts.
func (v *View) checkParts(vars state.Variables, component string, parts []string) error {
	if len(parts) == 0 {
		return nil
	}
	longest, ownBytes := map[string]int{}, map[string]int64{}
	for _, part := range parts {
		own := vars.Own(part, func(port api.PortVariable) string { return "[" + vars.ListenerOf(port.Stream).Host + "]:65535" })
		own[api.VarInstance], own[api.VarWorkDir] = strings.Repeat("i", state.IDLength), workDir(v.NodeInfo(vars.Placement[part]), vars.Spec.Name, part)
		ownBytes[part] = api.EnvBytes(own)
		for name, value := range own {
			longest[name] = max(longest[name], len(value))
			if len(name)+1+len(value) > api.MaxExecStringBytes {
				return stringTooLong("variable "+name, part, len(name)+1+len(value)).At("components", component)
			}
		}
	}
	shared := vars.ComponentLayer(component).Env
	commandBytes, tooLong := api.MeasureCommand(component, vars.Spec.Components[component].Command, func(name string) int { return longest[name] + len(shared[name]) })
	if tooLong != nil {
		return &api.Error{Code: api.CodeInvalid, Problem: *tooLong}
	}
	for _, part := range parts {
		bytes := vars.Base(part).Bytes() + ownBytes[part] + commandBytes
		err := checkProcess(v.NodeInfo(vars.Placement[part]), vars.Spec.Name, part, bytes, vars.Launch(part), "components", component)
		if err != nil {
			return err
		}
	}
	return nil
}

func workDir(s *state.NodeInfo, waveform, part string) string {
	return path.Join(cmp.Or(s.Facts().WorkRoot, defaultWorkRoot), waveform, part)
}

// checkProcess adds to bytes what the node makes of a REDHAWK component's launch, which may be nil.
func checkProcess(s *state.NodeInfo, waveform, name string, bytes int64, launch *model.Launch, at ...string) error {
	if launch == nil {
		return checkExecBytes(s, name, bytes, at...)
	}
	bytes += redhawkBytes + api.CommandBytes([]string{launch.ID, launch.NameBinding, launch.Profile, launch.LoggingURI})
	lengths := map[string]int{}
	for _, p := range launch.Properties {
		if p.OnCommandLine && p.Value != nil {
			lengths["property "+p.ID] = len(property.Text(p))
		}
	}
	workDir := workDir(s, waveform, name)
	for variable, dirs := range launch.Code.Paths {
		for _, dir := range dirs {
			lengths["variable "+variable] += len(workDir) + len(dir) + len("/:")
		}
	}
	for what, length := range api.Sorted(lengths) {
		if length > api.MaxExecStringBytes {
			return stringTooLong(what, name, length).At(at...)
		}
		// The key stands in for the id or the name that goes with the value.
		bytes += api.ArgumentBytes(int64(len(what))) + api.ArgumentBytes(int64(length))
	}
	return checkExecBytes(s, name, bytes, at...)
}

func stringTooLong(what, part string, length int) *api.Error {
	return api.Errorf(api.CodeInvalid, "The %.300s of %s is %d bytes long, and the kernel's limit for one argument or variable is %d.",
		api.Printable(what), part, length, api.MaxExecStringBytes)
}
