package api

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

func (s WaveformSpec) check(c *checker) {
	c.name(Path{"name"}, s.Name)
	if !s.checkSize(c) {
		return
	}
	c.pairs(Path{"node_labels"}, s.NodeLabels)
	c.oneOf(Path{"on_node_loss"}, s.OnNodeLoss, LossPolicies)
	c.candidates(Path{"nodes"}, s.Nodes)
	c.oneOf(Path{"strategy"}, s.Strategy, Strategies)
	s.checkRebalance(c)
	c.duration(Path{"settle_time"}, s.SettleTime)
	Value(s.Update, Update{}).check(c)
	if s.unread(c) {
		return // the rest refers to what is in the file, and is checked at plan
	}
	s.checkWithoutSAD(c)
	if s.Assembly != nil {
		s.checkAssembly(c)
	}
	if len(s.Components) == 0 {
		c.fail(Path{"components"}, "a waveform needs at least one component, or a sad_file")
	}
	for name := range Sorted(s.Components) {
		s.checkComponent(c, name)
	}
	s.checkCollocations(c)
	s.checkCPUReservations(c)
	s.checkConnections(c)
	for name := range Sorted(s.Properties) {
		s.checkProperties(c, name)
	}
	for name, hash := range Sorted(s.SourceHashes) {
		if _, ok := s.Components[ComponentOf(name)]; !ok && ComponentOf(name) != HostKey && name != ProfilesKey || !ValidHash(hash) {
			c.fail(Path{"source_hashes"}, "%.80q needs to be a component, and its value a SHA-256", name)
		}
	}
	// With a broken connection or property, its variables would be reported too.
	if len(c.problems) == 0 && !c.unknown.Touch(Path{"connections"}) && !c.unknown.Touch(Path{"external_ports"}) && !c.unknown.Touch(Path{"components", "*", "replicas"}) && !c.unknown.Touch(Path{"components", "*", "per_node"}) {
		s.checkVariables(c)
	}
}

func (s WaveformSpec) checkComponent(c *checker, name string) {
	component, at := s.Components[name], Path{"components", name}
	c.identifier(Path{"components"}, "component", name)
	if component.Source != nil && *component.Source == "" {
		c.fail(at.To("source"), "the path is empty; leave the attribute out to ship nothing")
	}
	switch {
	case component.Program != nil:
		s.checkProgram(c, name)
	case len(component.Command) == 0:
		c.fail(at.To("command"), "the command needs at least a program")
	case component.Command[0] == "":
		c.fail(at.To("command", "0"), "the program's name is empty")
	}
	for i, argument := range component.Command {
		c.argument(at.To("command", strconv.Itoa(i)), argument)
	}
	c.env(at.To("env"), component.Env)
	s.checkSecrets(c, name)
	if dir := component.WorkingDir; dir != nil {
		c.argument(at.To("working_dir"), *dir)
		if !path.IsAbs(*dir) {
			c.fail(at.To("working_dir"), "%.80q is not an absolute path", *dir)
		}
	}
	c.oneOf(at.To("restart"), component.Restart, RestartPolicies)
	c.count(at.To("max_restarts"), component.MaxRestarts, 0, maxRestarts)
	s.checkHealth(c, name)
	c.duration(at.To("stop_timeout"), component.StopTimeout)
	c.duration(at.To("register_timeout"), component.RegisterTimeout)
	if component.RegisterTimeout != nil && component.Command != nil {
		c.fail(at.To("register_timeout"), "only a REDHAWK component registers. For a program with a command, set start_timeout in its health")
	}
	if component.Implementation != nil && component.Command != nil {
		c.fail(at.To("implementation"), "only an instance of a SAD has implementations")
	}
	c.oneOf(at.To("stop_signal"), component.StopSignal, StopSignals)
	component.check(c, at)
	s.checkLimits(c, name)
	s.checkAntiAffinity(c, name)
	s.checkPerNode(c, name)
	if component.Collocation != nil && !c.unknown.Cover(Path{"collocations"}) {
		if _, ok := s.Collocations[*component.Collocation]; !ok {
			c.fail(at.To("collocation"), "collocations has no entry %.80q", *component.Collocation)
		}
	}
}

func (s WaveformSpec) checkCollocations(c *checker) {
	members := map[string][]string{}
	for name, component := range Sorted(s.Components) {
		if component.Collocation != nil {
			members[*component.Collocation] = append(members[*component.Collocation], name)
		}
	}
	for name, collocation := range Sorted(s.Collocations) {
		at := Path{"collocations", name}
		c.identifier(Path{"collocations"}, "collocation", name)
		c.cores(at.To("cpu_cores"), collocation.CPUCores)
		if collocation.Reservation != nil {
			c.name(at.To("reservation"), *collocation.Reservation)
			if collocation.CPUCores != nil {
				c.fail(at, "set cpu_cores or reservation, not both: a reservation brings its own cores")
			}
		}
		if len(members[name]) == 0 && !c.unknown.Touch(Path{"components", "*", "collocation"}) {
			c.fail(at, "no component has collocation = %.80q", name)
		}
		s.checkOneSet(c, name, members[name])
	}
}

// checkOneSet refuses a collocation whose members ask for different nodes.
func (s WaveformSpec) checkOneSet(c *checker, collocation string, members []string) {
	first := ""
	for _, name := range members {
		at, set := Path{"components", name, "device_requires"}, s.Components[name].DeviceRequires
		switch {
		case len(set) == 0 || c.unknown.Touch(at):
		case first == "":
			first = name
		case !maps.Equal(set, s.Components[first].DeviceRequires):
			c.fail(at, "%s requires %s and %s requires %s, but collocation %s puts both on one node",
				name, FormatPairs(set), first, FormatPairs(s.Components[first].DeviceRequires), collocation)
		}
	}
}

func (s WaveformSpec) checkProperties(c *checker, component string) {
	at := Path{"properties", component}
	if !s.mayHave(c, component) {
		c.fail(Path{"properties"}, "the waveform has no component %.80q", component)
	}
	seen := map[string]string{}
	for name, value := range Sorted(s.Properties[component]) {
		c.word(at, name)
		c.argument(at.To(name), propertyText(value))
		variable := variableName(propertyPrefix, name)
		if other, ok := seen[variable]; ok {
			c.fail(at, "properties %.80q and %.80q of %s would both be %s", other, name, component, variable)
		}
		seen[variable] = name
	}
}

func (s WaveformSpec) mayHave(c *checker, component string) bool {
	_, ok := s.Components[component]
	return ok || c.unknown.Cover(Path{"components"})
}

// checkVariables refuses a command that names a variable it will not be given.
func (s WaveformSpec) checkVariables(c *checker) {
	ports := s.PortVariables()
	for name, component := range Sorted(s.Components) {
		given, parts := s.PropertyVariables(name), s.PartsOf(name)
		if len(parts) == 0 {
			continue
		}
		if component.Replicas != nil {
			given[VarReplica] = ""
		}
		connections := map[string]string{}
		for _, port := range ports[parts[0]] {
			connection := ComponentName(port.Stream)
			if other, ok := connections[port.Variable]; ok {
				c.fail(s.ConnectionPath(connection), "connections %s and %s would both give %s the variable %s; rename a port", other, connection, name, port.Variable)
			}
			connections[port.Variable], given[port.Variable] = connection, ""
		}
		if c.unknown.Cover(Path{"components", name, "secret_files"}) || c.unknown.Cover(Path{"components", name, "tuners"}) {
			continue
		}
		if c.unknown.Cover(Path{"properties", name}) || c.unknown.Cover(Path{"components", name, "env"}) || c.unknown.Cover(Path{"components", name, "resources"}) {
			continue
		}
		for _, variable := range slices.Concat(identityVariables, component.ResourceVariables(), slices.Collect(maps.Keys(component.SecretFiles))) {
			given[variable] = ""
		}
		maps.Copy(given, component.TunerVariables())
		for variable, value := range component.Env {
			if strings.HasPrefix(variable, "RH_") {
				given[variable] = value
			}
		}
		checkCommand(c, name, component.Command, given)
		if component.Health != nil {
			component.Health.checkVariables(c, name, given)
		}
	}
}

// checkCommand never expands the command, which could be thousands of times
// the size of the request. A value in given is empty if it is not known yet.
func checkCommand(c *checker, component string, command []string, given map[string]string) {
	for i, argument := range command {
		if !c.references(Path{"components", component, "command", strconv.Itoa(i)}, component, argument, given) {
			return
		}
	}
	_, tooLong := MeasureCommand(component, command, func(variable string) int { return len(given[variable]) })
	if tooLong != nil {
		c.fail(tooLong.Path, "%s", tooLong.Message)
	}
}

// references reports whether the component is given every variable that text names.
func (c *checker) references(path Path, component, text string, given map[string]string) bool {
	for _, variable := range pieces(text) {
		_, found := given[variable]
		if variable != "" && !found {
			c.fail(path, "%s has no variable %.300s; it has %.2000s", component, variable, strings.Join(slices.Sorted(maps.Keys(given)), ", "))
			return false
		}
	}
	return true
}

// FormatPairs writes a set of id/value pairs as "color=RED, rank=15".
func FormatPairs(pairs map[string]string) string {
	var parts []string
	for key, value := range Sorted(pairs) {
		parts = append(parts, key+"="+value)
	}
	return strings.Join(parts, ", ")
}
