package api

import (
	"io/fs"
	"maps"
	"slices"
)

// unread reports whether the spec names a SAD that is yet to be read into it.
func (s WaveformSpec) unread(c *checker) bool {
	return s.Assembly == nil && (s.SADFile != nil || c.unknown.Cover(Path{"sad_file"}))
}

// checkWithoutSAD refuses the attributes that mean something only beside sad_file.
func (s WaveformSpec) checkWithoutSAD(c *checker) {
	for attribute, set := range Sorted(map[string]bool{
		"bindings": len(s.Bindings) > 0, "skip": len(s.Skip) > 0, "uses_devices": len(s.UsesDevices) > 0,
		"external_properties": len(s.ExternalProperties) > 0, "operator_properties": len(s.OperatorProperties) > 0,
	}) {
		if set {
			c.fail(Path{attribute}, "this applies to REDHAWK components, and needs sad_file")
		}
	}
}

// checkAssembly holds what the provider made of a SAD to what the domain and the
// nodes rely on. Users' mistakes have been named before.
func (s WaveformSpec) checkAssembly(c *checker) {
	at := Path{"sad_file"}
	if len(s.Assembly.Links) > MaxConnections {
		c.fail(at, "the waveform has %d connections, and the limit is %d", len(s.Assembly.Links), MaxConnections)
	}
	ends := slices.Collect(maps.Values(s.Assembly.Ports))
	for _, l := range s.Assembly.Links {
		ends = append(ends, l.Uses, l.Provides)
		if l.Uses.Channel != "" || l.Provides.Channel != "" && CheckChannelName(l.Provides.Channel) != nil {
			c.fail(at, "connection %.80q has an event channel at its uses end, or one with no valid name", l.Key)
		}
		if l.Uses.Manager != "" || !slices.Contains([]string{"", DomainManager, FileManager}, l.Provides.Manager) {
			c.fail(at, "connection %.80q has a manager at its uses end, or one that is not served", l.Key)
		}
	}
	for _, ref := range s.Assembly.Properties {
		ends = append(ends, End{Component: ref.Component})
	}
	for _, use := range s.Assembly.BoundUses {
		ends = append(ends, End{Component: use.Component})
	}
	for _, end := range ends {
		if end.Component != "" && !s.Components[end.Component].SpeaksCORBA() {
			c.fail(at, "%.80q is connected or made external, but is no REDHAWK component that registers", end.Component)
		}
	}
	s.checkDevices(c)
	if host := s.Assembly.Host; host != nil {
		s.checkBuild(c, HostKey, *host, "")
	}
}

func (s WaveformSpec) checkProgram(c *checker, name string) {
	component := s.Components[name]
	if s.Assembly == nil || len(component.Implementations) == 0 {
		c.fail(Path{"components", name}, "a REDHAWK component needs an assembly and an implementation")
		return
	}
	if Value(component.Throttle, false) {
		c.fail(Path{"components", name, "throttle"}, "a REDHAWK component is counted, but cannot be queued or suspended: its peers would not wait")
	}
	for _, implementation := range component.Implementations {
		c.cores(Path{"sad_file"}, implementation.Cores)
		c.memory(Path{"sad_file"}, &implementation.MemoryMB)
		s.checkBuild(c, name, *component.Program, implementation.Key)
	}
}

func (s WaveformSpec) checkBuild(c *checker, name string, p Program, key string) {
	build := p.Builds[key]
	if !fs.ValidPath(build.EntryPoint) || s.SourceHashes[SourceKey(name, key)] == "" || build.Shared && s.Assembly.Host == nil {
		c.fail(Path{"sad_file"}, "implementation %.80q of %s lacks its entry point, its files or a ComponentHost", key, name)
	}
}
