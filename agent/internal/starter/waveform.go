package starter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/assembly"
	"terraform-provider-rh/internal/profile"
	"terraform-provider-rh/internal/property"
)

func (w *writer) addWaveform(file string) error {
	sad, err := profile.ReadSAD(w.SDRRoot, file)
	if err != nil {
		return err
	}
	label, name := claim(w.waveforms, cmp.Or(sad.Name, "waveform"))
	written := api.WaveformSpec{Name: name, SADFile: new(w.locate(file, "dom", sad.Path)), Skip: slices.DeleteFunc(assembly.OutsideOf(sad), sad.HasChannel)}
	var dependency string
	if served := servedByDevices(sad); len(served) > 0 && len(w.devices) > 0 {
		written.Skip, dependency = slices.DeleteFunc(written.Skip, func(name string) bool { return served[name] }), w.afterDevices()
	}
	// As the provider will, so that names and refusals are the plan's own.
	expanded := assembly.Expand(api.Spec{Waveform: &written}, nil, w.SDRRoot)
	w.addResource(refusals(expanded), api.KindWaveform, label, fmt.Sprintf("name = %s\nsad_file = %s\n", quoted(name), quoted(*written.SADFile)),
		w.candidates(), dependency, outside(written.Skip), properties(settable(expanded.Spec.Waveform.Components)))
	return nil
}

// addResource leaves out the paragraphs that are empty.
func (w *writer) addResource(remarks string, kind api.Kind, label string, paragraphs ...string) {
	paragraphs = slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" })
	w.blocks = append(w.blocks, fmt.Sprintf("%sresource %q %q {\n%s}\n", remarks, kind.TypeName(), label, strings.Join(paragraphs, "\n")))
}

func refusals(expanded assembly.Result) (comments string) {
	for _, problem := range expanded.Problems {
		comments += comment("Mend this before a plan: " + problem.Message)
	}
	return comments
}

func (w *writer) candidates() string {
	if len(w.nodes) == 0 {
		return comment("Without this, any agent that has an rh_node is a candidate.") + suggestion("nodes = [rh_node.NAME.name]")
	}
	var references []string
	for _, label := range slices.Sorted(maps.Keys(w.nodes)) {
		references = append(references, "rh_node."+label+".name")
	}
	return "nodes = [" + strings.Join(references, ", ") + "]\n"
}

func outside(names []string) string {
	if len(names) == 0 {
		return ""
	}
	skipped, bindings := []any{}, map[string]any{}
	for _, name := range names {
		skipped, bindings[name] = append(skipped, name), "corbaname::HOST#NAME"
	}
	return comment("These are outside it, and are left unconnected. To connect one, move it to bindings.") +
		comment("To have a usesdevice or a service found among the rh_devices, only take it out of skip.") +
		"skip = " + expression(skipped) + "\n" + suggestion("bindings = "+expression(bindings))
}

// settable returns, by component, the values that the files give to the properties which a user can set.
func settable(components map[string]api.Component) map[string]any {
	all := map[string]any{}
	for name, c := range components {
		values, own := map[string]any{}, api.Value(c.Program, api.Program{}).Properties
		for i, p := range own {
			if p.Value == nil || p.Mode == api.ModeReadOnly || !p.OnCommandLine && !p.Initialized && !p.Configured && !p.Tunable {
				continue
			}
			key := p.ID
			if found, ok := property.Find(own, p.Name); ok && found == i && p.Name != "" {
				key = p.Name
			}
			values[key] = decoded(p.Value)
		}
		if len(values) > 0 {
			all[name] = values
		}
	}
	return all
}

func properties(all map[string]any) string {
	if len(all) == 0 {
		return ""
	}
	return comment("The values that the files give now. Take up only those that you change.") + suggestion("properties = "+expression(all))
}
