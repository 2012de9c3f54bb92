package assembly

import (
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
)

// addBuilds gives a component those of its implementations that can be run.
func (a *assembler) addBuilds(name string, instance *profile.Component, c *api.Component) {
	var reasons []string
	builds := a.chosenBuilds(name, instance, c.Implementation)
	for _, build := range builds {
		if build.Shared && build.Missing == "" {
			build.Missing = a.fitToHost(&build, c)
		}
		if build.Missing != "" {
			reasons = append(reasons, build.ID+": "+build.Missing)
			continue
		}
		if a.ship(api.SourceKey(name, build.Key), build) {
			c.Implementations = append(c.Implementations, build.Implementation)
			c.Program.Builds[build.Key] = api.Build{Code: build.Code, Properties: deliverable(instance, build.Properties)}
		}
	}
	if len(reasons) == len(builds) {
		a.fail(api.Path{"sad_file"}, "%s:%d: no implementation of %s can be run. %s", a.sad.File, instance.Line, name, strings.Join(reasons, "; "))
	}
}

// chosenBuilds returns the implementation that the user has chosen for a component, or all of them.
func (a *assembler) chosenBuilds(name string, instance *profile.Component, chosen *string) []profile.Build {
	at := api.Path{"components", name, "implementation"}
	if a.unknown.Cover(at) {
		a.Unknown = append(a.Unknown, api.Path{"sad_file"}) // That leaves the placement to the apply.
	}
	if chosen == nil {
		return instance.Builds
	}
	var ids []string
	for _, build := range instance.Builds {
		if build.ID == *chosen {
			return []profile.Build{build}
		}
		ids = append(ids, build.ID)
	}
	a.fail(at, "%s has no implementation %.80q; it has %q", instance.SPD, *chosen, ids)
	return instance.Builds
}

// fitToHost narrows a shared library to where the ComponentHost runs, or says
// why it cannot be used.
func (a *assembler) fitToHost(build *profile.Build, c *api.Component) string {
	if c.Setup != (api.Setup{}) {
		return "a shared library has no process of its own, for affinity, rtprio, memlock, valgrind or isolated. " +
			"An affinity in a SAD counts, although a stock GPP ignores it"
	}
	hosts := api.Value(a.sad.Host, profile.Component{}).Builds
	i := slices.IndexFunc(hosts, func(b profile.Build) bool { return b.Missing == "" })
	if i < 0 {
		return "it is a shared library, and ComponentHost is not installed under dom/mgr/rh"
	}
	var sameOS, sameProcessor bool
	build.OS, sameOS = common(build.OS, hosts[i].OS)
	build.Processors, sameProcessor = common(build.Processors, hosts[i].Processors)
	if !sameOS || !sameProcessor {
		return "ComponentHost is built for another platform"
	}
	if a.spec.Assembly.Host == nil && a.ship(api.SourceKey(api.HostKey, ""), hosts[i]) {
		a.spec.Assembly.Host = &api.Program{
			ID: "ComponentHost_1", NameBinding: "ComponentHost_1", Profile: a.sad.Host.SPD, Registers: true, Resource: true,
			Builds: map[string]api.Build{"": {Code: hosts[i].Code}},
		}
	}
	return ""
}

// common intersects two lists, of which an empty one allows everything.
func common(a, b []string) ([]string, bool) {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b), true
	}
	both := slices.DeleteFunc(slices.Clone(a), func(s string) bool { return !slices.Contains(b, s) })
	return both, len(both) > 0
}

// ship reads a build's files, once for all the instances that have them.
func (a *assembler) ship(key string, build profile.Build) bool {
	source, err := a.scanner.ScanParts(build.Files, a.written.Components[api.ComponentOf(key)].SourceExclude)
	if err != nil {
		a.fail(api.Path{"sad_file"}, "cannot read the files of %s: %v", key, err)
		return false
	}
	a.Sources[key], a.spec.SourceHashes[key] = source, source.ManifestHash
	return true
}

// checkHostEnv refuses shared libraries that want different values in the one
// environment that they may have to share.
func (a *assembler) checkHostEnv() {
	type assignment struct{ component, attribute, value string }
	assigned := map[string]assignment{}
	check := func(at api.Path, value string) {
		if a.unknown.Cover(at) {
			return
		}
		this, variable := assignment{at[1], at[2], value}, at[3]
		other, set := assigned[variable]
		if set && (other.attribute != this.attribute || other.value != this.value) {
			a.fail(at, "%s and %s are shared libraries, which run in one process, and give %s different values", other.component, this.component, variable)
		}
		assigned[variable] = this
	}
	for name, c := range api.Sorted(a.spec.Components) {
		if c.Program == nil || !slices.ContainsFunc(c.Implementations, func(i api.Implementation) bool { return c.Program.Builds[i.Key].Shared }) {
			continue
		}
		for variable, value := range api.Sorted(c.Env) {
			check(api.Path{"components", name, "env", variable}, value)
		}
		for _, use := range c.SecretUses() {
			check(use.Path(name), string(use.Ref))
		}
	}
}
