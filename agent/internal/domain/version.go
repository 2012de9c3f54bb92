package domain

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net"
	"strconv"

	"terraform-provider-rh/internal/api"
)

// newVersion works out all that follows from a placement, except for the ports.
func (v *view) newVersion(proposed api.Proposal, at api.Placement) *version {
	var before *version
	if w := v.d.waveforms.rows[proposed.Name]; proposed.Takeover != nil {
		before = v.foundVersion(proposed)
	} else if w != nil && w.Ref.ID == proposed.Prior.ID {
		before = w.Current
	}
	return v.versionAfter(before, proposed.Spec, at, nil)
}

// versionAfter is given what runs if the version is to describe that. before may be nil.
func (v *view) versionAfter(before *version, proposed api.Spec, at api.Placement, running map[string]api.Sighting) *version {
	spec := *proposed.Waveform
	next := &version{
		Spec: spec, Origin: proposed.Origin, Placement: at, Revisions: map[string]string{},
		Listeners: map[string]listener{}, Nodes: map[string]nodeSettings{}, Instances: map[string]string{},
	}
	for _, node := range at {
		spec := v.nodes[node].spec
		next.Nodes[node] = nodeSettings{spec.Env, api.Value(spec.BlacklistCPUs, ""), api.Value(spec.CORBAAddress, "")}
	}
	for name, connection := range spec.Connections {
		listening, dialing := connection.Ends()
		// A connection within one node is not opened to the network.
		l := listener{Node: at[listening], Host: "127.0.0.1"}
		if at[dialing] != l.Node {
			l.Host = v.facts(l.Node).Host()
		}
		next.Listeners[name] = l
	}
	next.choose(v, before, running)
	ports := spec.PortVariables()
	for component := range spec.Components {
		next.Revisions[component] = next.revision(component, ports[component], v.d.credentials.RevisionKey)
	}
	next.addHosts(v.d.credentials.RevisionKey)
	if before != nil {
		next.inherit(before)
	}
	return next
}

// revision hashes all whose change restarts a component. A change to this
// encoding would restart every component at its next apply.
func (v *version) revision(component string, ports []api.PortVariable, key string) string {
	// A port's number is not known at plan. It changes only with the connection's
	// name or the listener's node, so those stand in for it.
	env := v.env(component, ports, func(connection string) string {
		l := v.Listeners[connection]
		listening, _ := v.Spec.Connections[connection].Ends()
		return string(encode([]any{connection, l.Node, l.Host, listening == component}))
	})
	c := v.Spec.Components[component]
	return keyedHash(key, struct {
		Bundle     string            `json:"bundle,omitempty"`
		Command    []string          `json:"command"`
		WorkingDir *string           `json:"working_dir,omitempty"`
		Env        map[string]string `json:"env"`
		Setup      api.Setup         `json:"setup,omitzero"`
		Blacklist  string            `json:"blacklist,omitempty"`
		Launch     *api.Launch       `json:"launch,omitempty"`
		Resets     int               `json:"resets,omitempty"`
	}{v.bundle(component), c.Command, c.WorkingDir, env, c.Setup, v.Nodes[v.Placement[component]].Blacklist, withoutTunable(v.launch(component)), v.Choices[component].Resets})
}

func keyedHash(key string, value any) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(encode(value))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// env returns the variables that the domain gives a component.
func (v *version) env(component string, ports []api.PortVariable, address func(connection string) string) map[string]string {
	node := v.Placement[component]
	env := map[string]string{api.VarWaveform: v.Spec.Name, api.VarComponent: component, api.VarNode: node}
	maps.Copy(env, v.Nodes[node].Env)
	maps.Copy(env, v.Spec.Components[component].Env)
	maps.Copy(env, v.Spec.PropertyVariables(component))
	for _, port := range ports {
		env[port.Variable] = address(port.Connection)
	}
	return env
}

func (v *version) address(connection string) string {
	l := v.Listeners[connection]
	return net.JoinHostPort(l.Host, strconv.Itoa(l.Port))
}
