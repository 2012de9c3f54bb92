package core

import (
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
)

// Credentials returns the domain's secrets, or nil if it has yet to be founded.
func (c *Core) Credentials() *state.Credentials {
	return c.State.Credentials.Rows[state.CredentialsKey]
}

// SetCredentials founds a domain.
func (c *Core) SetCredentials(credentials state.Credentials) {
	c.State.Credentials.Put(state.CredentialsKey, &credentials)
}

// Join admits an agent under a name that is free or already its own, and returns what its
// certificate is to say. key is the fingerprint of its key. own is set for the agent that
// holds the domain, which may take the name of the one that held it before a restore.
func (c *Core) Join(request nodeapi.JoinRequest, key string, own bool) (pki.NodeCert, error) {
	a := c.State.Agents.Rows[request.Name]
	switch {
	case a != nil && a.Key == key:
	case c.State.Alarm:
		return pki.NodeCert{}, api.Errorf(api.CodeNotReady, alarmProblem).ForNow()
	case a != nil && (!own || !a.Facts.HoldsDomain):
		return pki.NodeCert{}, api.Errorf(api.CodeExists,
			"another agent has joined as %[1]s. Choose another --name, or if that one is gone for good, run: rh-agent forget %[1]s", request.Name)
	default:
		if a != nil {
			c.State.Revocations.Put(a.Lineage, &state.Revocation{Node: request.Name})
		}
		c.State.Revocations.Delete(state.BanKey(request.Name))
		a = &state.Agent{Key: key, Lineage: c.State.NewID(), Facts: request.Facts}
		c.State.Agents.Put(request.Name, a)
		c.State.Session(request.Name).Heard = c.State.Now
		c.State.EmitChange(api.Event{Kind: api.EventTrust, Node: request.Name, Message: request.Name + " has joined from " + request.Facts.Address})
	}
	return pki.NodeCert{Name: request.Name, Lineage: a.Lineage, Generation: a.Generation}, nil
}

// AwaitRenewal keeps a node whose certificate has expired from counting as silent.
func (c *Core) AwaitRenewal(node string) {
	if c.State.Connected(node) {
		c.State.Session(node).Heard = c.State.Now
	}
}

// CheckReachable returns an error if a query to the node could not be answered.
func (c *Core) CheckReachable(node string) error {
	switch {
	case c.State.Agents.Rows[node] == nil:
		return api.Errorf(api.CodeInvalid, "no agent named %.80q has joined", node)
	case !c.State.Connected(node):
		return api.Errorf(api.CodeNotReady, "node %s is not connected", node).ForNow()
	}
	return nil
}

// AllHaveReported reports whether every node that is not down has reported since the core was made.
func (c *Core) AllHaveReported() bool {
	// The order of a map is random, so this soon meets a node that has not, if there are many.
	for name, a := range c.State.Agents.Rows {
		if !a.Down && c.State.Session(name).Reported.IsZero() {
			return false
		}
	}
	return true
}

// Recognises reports whether a certificate of the domain's CA is that of a joined agent.
// One that is newer than the records, as after a restore, brings them up to date.
//
// After its grace period the signature of a former CA proves nothing. A node that was off
// meanwhile is then known only by the key that is on record for it.
func (c *Core) Recognises(nodeCert pki.NodeCert) bool {
	onFormer := nodeCert.Authority != c.Credentials().Authority.Fingerprint()
	if onFormer && !c.Credentials().Trusts(nodeCert.Authority, c.State.Now) {
		a := c.State.Agents.Rows[nodeCert.Name]
		return a != nil && a.Lineage == nodeCert.Lineage && a.Key == nodeCert.Key && c.broken == nil
	}
	if !c.takeNodeCert(nodeCert) {
		return false
	}
	if c.State.Agents.Rows[nodeCert.Name].OnFormerCA != onFormer {
		c.State.Agents.Change(nodeCert.Name, func(a *state.Agent) { a.OnFormerCA = onFormer })
	}
	return true
}

// takeNodeCert is Recognises for a certificate whose signature counts.
func (c *Core) takeNodeCert(nodeCert pki.NodeCert) bool {
	a := c.State.Agents.Rows[nodeCert.Name]
	switch {
	case c.State.Revocations.Rows[nodeCert.Lineage] != nil || c.State.Revocations.Rows[state.BanKey(nodeCert.Name)] != nil || c.broken != nil:
		return false
	case a == nil:
		c.State.Agents.Put(nodeCert.Name, &state.Agent{Key: nodeCert.Key, Lineage: nodeCert.Lineage, Generation: nodeCert.Generation, Unheard: true})
		c.State.Session(nodeCert.Name).Heard = c.State.Now
		return true
	case a.Lineage == nodeCert.Lineage && a.Generation < nodeCert.Generation:
		c.State.Agents.Change(nodeCert.Name, func(a *state.Agent) { a.Key, a.Generation = nodeCert.Key, nodeCert.Generation })
		return true
	}
	return a.Lineage == nodeCert.Lineage && a.Key == nodeCert.Key
}

// Forget frees an agent's name and withdraws its certificates. An agent that joins under
// the name is given its assignments.
func (c *Core) Forget(name string, force bool) error {
	if err := c.refuseUnderAlarm(); err != nil {
		return err
	}
	a := c.State.Agents.Rows[name]
	switch {
	case a == nil && force && api.ValidName(name):
		// It may have joined after the backup that the domain was restored from.
		c.State.Revocations.Put(state.BanKey(name), &state.Revocation{Node: name})
		c.State.EmitChange(api.Event{Kind: api.EventTrust, Node: name, Message: "any agent named " + name + " is locked out"})
		return nil
	case c.State.Forgotten(name):
		return nil
	case a == nil:
		return api.Errorf(api.CodeNotFound, "no agent named %.80q has joined. To lock out one that a restored domain has yet to hear of, use --force", name)
	case c.State.Connected(name) && a.Facts.HoldsDomain:
		return api.Errorf(api.CodeExists, "%s holds the domain, and so cannot be locked out of it. Stop its agent, and withdraw any access that it has to etcd", name)
	case c.State.Connected(name) && !force:
		return api.Errorf(api.CodeExists, "%s has reported within the last %s; stop its agent first, or lock it out with --force", name, c.State.DownAfter)
	}
	c.State.Revocations.Put(a.Lineage, &state.Revocation{Node: name})
	c.State.Agents.Delete(name)
	c.State.SetOrphans(name, nil)
	c.State.Session(name).Heard = time.Time{}
	c.State.EmitChange(api.Event{Kind: api.EventTrust, Node: name, Message: name + " was forgotten, and is locked out"})
	return nil
}

// holders returns the addresses of the agents that can hold the domain.
func (c *Core) holders() (addresses []string) {
	for _, address := range api.Sorted(c.State.HolderAddresses) {
		addresses = append(addresses, address)
	}
	return addresses
}
