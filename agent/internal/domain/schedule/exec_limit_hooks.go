package schedule

import (
	"maps"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// hook is a command that an agent runs with its node's env.
type hook struct {
	what  string
	bytes int64
	path  api.Path
}

func hooksOf(spec api.Spec) []hook {
	var hooks []hook
	add := func(what string, command []string, at ...string) {
		if len(command) > 0 {
			hooks = append(hooks, hook{what, api.CommandBytes(command), at})
		}
	}
	switch {
	case spec.Filer != nil:
		add("the latency_command of filer "+spec.Filer.Name, spec.Filer.LatencyCommand, "latency_command")
	case spec.License != nil:
		add("the release_command of licence "+spec.License.Name, spec.License.ReleaseCommand, "release_command")
		add("the acquire_command of licence "+spec.License.Name, spec.License.AcquireCommand, "acquire_command")
		add("the free_command of licence "+spec.License.Name, spec.License.FreeCommand, "free_command")
	case spec.Node != nil:
		hooks = append(hooks, hook{what: "any program", path: api.Path{"env"}})
		for slot, provider := range api.Sorted(spec.Node.ResourceProviders) {
			for name, accelerator := range api.Sorted(provider.Accelerators) {
				add("the command of accelerator "+name+" in "+slot, accelerator.Command, "resource_providers", slot, "accelerators", name, "command")
			}
		}
	}
	return hooks
}

// checkHooks refuses a change to a node, a filer or a licence pool that would leave
// one of their commands too large to run. It calls getView only for such a resource.
func checkHooks(p api.Proposal, getView func() *View) error {
	hooks := hooksOf(p.Spec)
	if len(hooks) == 0 {
		return nil
	}
	v := getView()
	now, exists := v.sch.Resource(p.Kind, p.Name)
	if exists && state.SameJSON(now.Spec, p.Spec) {
		return nil
	}
	var nodeInfos []*state.NodeInfo
	if p.Node != nil {
		nodeInfos = []*state.NodeInfo{v.sch.NewNodeInfo(p.Name, &state.Node{Spec: *p.Node})}
		for _, spec := range api.Sorted(v.poolSpecs()) {
			for _, h := range hooksOf(spec) {
				hooks = append(hooks, hook{h.what, h.bytes, api.Path{"env"}})
			}
		}
	} else {
		// Any node may be the one to run it, as for a unit that names no nodes.
		nodeInfos, _ = v.candidateNodes([]placement.Unit{{Owner: &placement.Owner{}}})
	}
	for _, s := range nodeInfos {
		for _, h := range hooks {
			err := checkExecBytes(s, h.what, s.EnvLayer().Bytes+h.bytes, h.path...)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// poolSpecs returns the filers and licence pools of the view.
func (v *View) poolSpecs() map[string]api.Spec {
	specs := map[string]api.Spec{}
	for name, f := range v.sch.Filers.Rows {
		specs[state.ResourceKey(api.KindFiler, name)] = api.Spec{Filer: &f.Spec}
	}
	for name, l := range v.sch.Licenses.Rows {
		specs[state.ResourceKey(api.KindLicense, name)] = api.Spec{License: &l.Spec}
	}
	maps.Copy(specs, v.plan.poolSpecs)
	return specs
}
