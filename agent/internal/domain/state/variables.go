package state

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"maps"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// A part's variables come in three layers: its node's env, over that its
// component's env and properties, and the few that are its own. The first two
// can be large, so they are worked out once and never copied for each part.

// Layer is a set of variables that many parts have in common.
type Layer struct {
	Env map[string]string
	// Bytes is what they count towards the kernel's limit.
	Bytes int64
	// hash is nil until sum has been called.
	hash []byte
}

// NewLayer measures a set of variables.
func NewLayer(env map[string]string) *Layer { return &Layer{Env: env, Bytes: api.EnvBytes(env)} }

// sum is the exclusive or of a keyed hash of each variable. So the sum of merged
// layers follows from theirs, and does not depend on which layer sets a variable.
func (l *Layer) sum(key string) []byte {
	if l.hash == nil {
		l.hash = make([]byte, sha256.Size)
		mac, one := hmac.New(sha256.New, []byte(key)), make([]byte, 0, sha256.Size)
		for name, value := range l.Env {
			mac.Reset()
			mac.Write([]byte(name + "=" + value))
			subtle.XORBytes(l.hash, l.hash, mac.Sum(one))
		}
	}
	return l.hash
}

// EnvLayer returns the env of the node's rh_node.
func (s *NodeInfo) EnvLayer() *Layer {
	if s.env == nil {
		s.env = NewLayer(s.Spec().Env)
	}
	return s.env
}

// BaseEnv is the variables that the replicas of a component have on one node.
type BaseEnv struct {
	Node, Component *Layer
	// overridden has those of the node that the component sets too.
	overridden *Layer
}

// NewBaseEnv lays a component's variables over a node's, without copying either.
func NewBaseEnv(node, component *Layer) BaseEnv {
	fewer := node.Env
	if len(component.Env) < len(fewer) {
		fewer = component.Env
	}
	overridden := map[string]string{}
	for name := range fewer {
		value, inNode := node.Env[name]
		_, inComponent := component.Env[name]
		if inNode && inComponent {
			overridden[name] = value
		}
	}
	return BaseEnv{node, component, NewLayer(overridden)}
}

// Bytes returns what the variables count towards the kernel's limit.
func (b BaseEnv) Bytes() int64 { return b.Node.Bytes - b.overridden.Bytes + b.Component.Bytes }

// Sum returns a keyed hash of the variables that does not depend on which layer sets each.
func (b BaseEnv) Sum(key string) []byte {
	sum := make([]byte, sha256.Size)
	subtle.XORBytes(sum, b.Node.sum(key), b.overridden.sum(key))
	subtle.XORBytes(sum, sum, b.Component.sum(key))
	return sum
}

// Variables works out the variables of a version's parts, and caches the layers that they share.
type Variables struct {
	*Version
	Ports                       map[string][]api.PortVariable
	NodeLayers, componentLayers map[string]*Layer
	// bases are by node and component.
	bases map[[2]string]BaseEnv
}

// Variables returns an empty cache of the version's variables.
func (v *Version) Variables() Variables {
	return Variables{v, v.Spec.PortVariables(), map[string]*Layer{}, map[string]*Layer{}, map[[2]string]BaseEnv{}}
}

func (v Variables) nodeLayer(node string) *Layer {
	if v.NodeLayers[node] == nil {
		v.NodeLayers[node] = NewLayer(v.Nodes[node].Env)
	}
	return v.NodeLayers[node]
}

// ComponentLayer returns a component's env and the variables of its properties.
func (v Variables) ComponentLayer(name string) *Layer {
	if v.componentLayers[name] == nil {
		env := v.Spec.PropertyVariables(name)
		maps.Copy(env, v.Spec.Components[name].Env)
		v.componentLayers[name] = NewLayer(env)
	}
	return v.componentLayers[name]
}

// Base returns the variables that a part shares with the other replicas on its node.
func (v Variables) Base(part string) BaseEnv {
	node, name := v.Placement[part], api.ComponentName(part)
	base, known := v.bases[[2]string{node, name}]
	if !known {
		base = NewBaseEnv(v.nodeLayer(node), v.ComponentLayer(name))
		v.bases[[2]string{node, name}] = base
	}
	return base
}

// Own returns the variables that differ between parts. No env can have their names.
func (v Variables) Own(part string, address func(api.PortVariable) string) map[string]string {
	env := v.Holdings[part].Variables()
	env[api.VarWaveform], env[api.VarComponent], env[api.VarNode] = v.Spec.Name, part, v.Placement[part]
	_, index := api.SplitPart(part)
	if index != "" && v.Spec.NodeOfReplica(part) == "" {
		env[api.VarReplica] = index
	}
	for _, port := range v.Ports[part] {
		env[port.Variable] = address(port)
	}
	return env
}

// Give sets the variables and the tuners of a part's assignment.
func (v Variables) Give(a *model.Assignment, part string) {
	a.Tuners = v.Holdings[part].Tuners()
	setEnv(a, v.Own(part, v.address), v.Nodes[v.Placement[part]].Env, v.ComponentLayer(api.ComponentName(part)).Env)
}

// setEnv keeps the layers of base apart only if that saves something.
func setEnv(a *model.Assignment, own map[string]string, base ...map[string]string) {
	a.Env, a.BaseEnv = own, base
	for i := range base {
		if dedup.IsLarge(&base[i]) {
			return
		}
	}
	*a = a.Flattened()
}

func (v *Version) address(port api.PortVariable) string { return v.ListenerOf(port.Stream).Address() }
