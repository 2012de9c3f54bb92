package domain

import (
	"cmp"
	"path"
	"strings"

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

// execLimit assumes the usual one for an agent that has not reported its own.
func (s *site) execLimit() int64 { return cmp.Or(s.facts().ExecBytes, api.DefaultExecBytes) }

// checkExecBytes refuses a command whose arguments and variables take that many bytes.
func (s *site) checkExecBytes(what string, bytes int64, at ...string) error {
	bytes += agentBytes
	if bytes <= s.execLimit() {
		return nil
	}
	return api.Errorf(api.CodeInvalid, "The arguments and variables of %s take %d bytes, of which %d are its node's env and %d are set aside for the agent. "+
		"The kernel's limit on %s is %d bytes, which follows from the agent's ulimit -s. Pass large values in files.",
		what, bytes, s.envLayer().bytes, agentBytes, cmp.Or(s.name, "a node"), s.execLimit()).At(at...)
}

// checkLaunches refuses a version with a part that could not be launched. One that
// runs already with the same revision has shown that it can.
func (v *view) checkLaunches(next *version) error {
	w, vars := v.d.waveforms.rows[next.Spec.Name], v.variablesOf(next)
	runs := func(name, revision string) bool {
		if w == nil {
			return false
		}
		in := w.live(name)
		return in != nil && in.Revision == revision
	}
	for name := range api.Sorted(next.Spec.Components) {
		var parts []string
		for _, part := range next.Spec.PartsOf(name) {
			if next.hostOf(part) == "" && !runs(part, next.Revisions[part]) {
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
		a, s := vars.hostAssignment(name).Flattened(), v.site(h.Node)
		bytes := api.EnvBytes(a.Env) + launchBytes(a.Launch, s.workDir(next.Spec.Name, name))
		err := s.checkExecBytes("the ComponentHost of "+strings.Join(h.Guests[:min(len(h.Guests), 3)], ", "), bytes, "sad_file")
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUnplaced checks what it can of a waveform whose nodes are not known yet,
// against the node with the highest limit.
func (v *view) checkUnplaced(spec api.WaveformSpec) error {
	roomiest := &site{agent: &agent{}}
	for _, s := range v.d.allSites() {
		roomiest.agent.Facts.ExecBytes = max(roomiest.execLimit(), s.execLimit())
	}
	vars := (&version{Spec: spec}).variables()
	for name, c := range api.Sorted(spec.Components) {
		env := vars.componentLayer(name)
		bytes, _ := api.MeasureCommand(name, c.Command, func(variable string) int { return len(env.env[variable]) })
		err := roomiest.checkExecBytes(name, env.bytes+bytes, "components", name)
		if err != nil && api.Value(c.Replicas, 1) > 0 {
			return err
		}
	}
	return nil
}

// checkParts reads the component's command only once, with the longest value
// that each variable has in any of the parts.
func (v *view) checkParts(vars variables, component string, parts []string) error {
	if len(parts) == 0 {
		return nil
	}
	longest, ownBytes := map[string]int{}, map[string]int64{}
	for _, part := range parts {
		own := vars.own(part, func(port api.PortVariable) string { return "[" + vars.Listeners[port.Stream].Host + "]:65535" })
		own[api.VarInstance], own[api.VarWorkDir] = newID(), v.site(vars.Placement[part]).workDir(vars.Spec.Name, part)
		ownBytes[part] = api.EnvBytes(own)
		for name, value := range own {
			longest[name] = max(longest[name], len(value))
			if len(name)+1+len(value) > api.MaxExecStringBytes {
				return api.Errorf(api.CodeInvalid, "The variable %s of %s is %d bytes long, and the kernel's limit is %d.",
					name, part, len(name)+1+len(value), api.MaxExecStringBytes).At("components", component)
			}
		}
	}
	shared := vars.componentLayer(component).env
	commandBytes, tooLong := api.MeasureCommand(component, vars.Spec.Components[component].Command, func(name string) int { return longest[name] + len(shared[name]) })
	if tooLong != nil {
		return &api.Error{Code: api.CodeInvalid, Problem: *tooLong}
	}
	for _, part := range parts {
		s, launch := v.site(vars.Placement[part]), vars.launch(part)
		bytes := vars.base(part).bytes() + ownBytes[part] + commandBytes + launchBytes(launch, s.workDir(vars.Spec.Name, part))
		err := cmp.Or(checkParameters(part, launch), s.checkExecBytes(part, bytes, "components", component))
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *site) workDir(waveform, part string) string {
	return path.Join(cmp.Or(s.facts().WorkRoot, defaultWorkRoot), waveform, part)
}

// parameters returns the properties that a REDHAWK component gets on its command line, by id.
func parameters(launch *api.Launch) map[string]string {
	texts := map[string]string{}
	for _, p := range api.Value(launch, api.Launch{}).Properties {
		if p.OnCommandLine && p.Value != nil {
			texts[p.ID] = property.Text(p)
		}
	}
	return texts
}

func checkParameters(component string, launch *api.Launch) error {
	for id, text := range api.Sorted(parameters(launch)) {
		if len(text) > api.MaxExecStringBytes {
			return api.Errorf(api.CodeInvalid, "The property %.80q of %s goes on its command line. It is %d bytes long, and the kernel's limit is %d.",
				id, component, len(text), api.MaxExecStringBytes).At("properties", component)
		}
	}
	return nil
}

// launchBytes is what a node adds for a REDHAWK component, or 0 for any other.
func launchBytes(launch *api.Launch, workDir string) int64 {
	if launch == nil {
		return 0
	}
	total := redhawkBytes + api.CommandBytes([]string{launch.ID, launch.NameBinding, launch.Profile, launch.LoggingURI})
	for id, text := range parameters(launch) {
		total += api.CommandBytes([]string{id, text})
	}
	for _, dirs := range launch.Code.Paths {
		for _, dir := range dirs {
			total += int64(len(workDir + "/" + dir + ":"))
		}
	}
	return total
}
