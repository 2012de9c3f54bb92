package domain

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"maps"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/internal/api"
)

// A part's variables come in three layers: its node's env, over that its
// component's env and properties, and the few that are its own. The first two
// can be large, so they are worked out once and never copied for each part.

// layer is variables that many parts have in common.
type layer struct {
	env map[string]string
	// bytes is what they count towards the kernel's limit.
	bytes int64
	// hash is nil until sum has been called.
	hash []byte
}

func newLayer(env map[string]string) *layer { return &layer{env: env, bytes: api.EnvBytes(env)} }

// sum is the exclusive or of a keyed hash of each variable. So the sum of merged
// layers follows from theirs, and does not depend on which layer sets a variable.
func (l *layer) sum(key string) []byte {
	if l.hash == nil {
		l.hash = make([]byte, sha256.Size)
		mac, one := hmac.New(sha256.New, []byte(key)), make([]byte, 0, sha256.Size)
		for name, value := range l.env {
			mac.Reset()
			_, _ = io.WriteString(mac, name+"="+value) // a hash never fails
			subtle.XORBytes(l.hash, l.hash, mac.Sum(one))
		}
	}
	return l.hash
}

// envLayer returns the env of the site's rh_node.
func (s *site) envLayer() *layer {
	if s.env == nil {
		s.env = newLayer(s.spec().Env)
	}
	return s.env
}

// baseEnv is the variables that the replicas of a component have on one node.
type baseEnv struct {
	node, component *layer
	// overridden has those of the node that the component sets too.
	overridden *layer
}

func newBaseEnv(node, component *layer) baseEnv {
	fewer := node.env
	if len(component.env) < len(fewer) {
		fewer = component.env
	}
	overridden := map[string]string{}
	for name := range fewer {
		value, inNode := node.env[name]
		_, inComponent := component.env[name]
		if inNode && inComponent {
			overridden[name] = value
		}
	}
	return baseEnv{node, component, newLayer(overridden)}
}

func (b baseEnv) bytes() int64 { return b.node.bytes - b.overridden.bytes + b.component.bytes }

func (b baseEnv) sum(key string) []byte {
	sum := make([]byte, sha256.Size)
	subtle.XORBytes(sum, b.node.sum(key), b.overridden.sum(key))
	subtle.XORBytes(sum, sum, b.component.sum(key))
	return sum
}

// variables works out those of a version's parts, and remembers the layers.
type variables struct {
	*version
	ports             map[string][]api.PortVariable
	nodes, components map[string]*layer
	// bases are by node and component.
	bases map[[2]string]baseEnv
}

func (v *version) variables() variables {
	return variables{v, v.Spec.PortVariables(), map[string]*layer{}, map[string]*layer{}, map[[2]string]baseEnv{}}
}

func (v variables) nodeLayer(node string) *layer {
	if v.nodes[node] == nil {
		v.nodes[node] = newLayer(v.Nodes[node].Env)
	}
	return v.nodes[node]
}

func (v variables) componentLayer(name string) *layer {
	if v.components[name] == nil {
		env := v.Spec.PropertyVariables(name)
		maps.Copy(env, v.Spec.Components[name].Env)
		v.components[name] = newLayer(env)
	}
	return v.components[name]
}

func (v variables) base(part string) baseEnv {
	node, name := v.Placement[part], api.ComponentName(part)
	base, known := v.bases[[2]string{node, name}]
	if !known {
		base = newBaseEnv(v.nodeLayer(node), v.componentLayer(name))
		v.bases[[2]string{node, name}] = base
	}
	return base
}

// own returns the variables that differ between parts. No env can have their names.
func (v variables) own(part string, address func(api.PortVariable) string) map[string]string {
	env := v.Holdings[part].Variables()
	env[api.VarWaveform], env[api.VarComponent], env[api.VarNode] = v.Spec.Name, part, v.Placement[part]
	_, index := api.SplitPart(part)
	if index != "" {
		env[api.VarReplica] = index
	}
	for _, port := range v.ports[part] {
		env[port.Variable] = address(port)
	}
	return env
}

// give sets the variables of a part's assignment.
func (v variables) give(a *api.Assignment, part string) {
	setEnv(a, v.own(part, v.address), v.Nodes[v.Placement[part]].Env, v.componentLayer(api.ComponentName(part)).env)
}

// setEnv keeps the layers of base apart only if that saves something.
func setEnv(a *api.Assignment, own map[string]string, base ...map[string]string) {
	a.Env, a.BaseEnv = own, base
	for i := range base {
		if dedup.IsLarge(&base[i]) {
			return
		}
	}
	*a = a.Flattened()
}
