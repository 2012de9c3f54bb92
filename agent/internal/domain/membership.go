package domain

import (
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// revocation is kept under the lineage of a forgotten agent, or if that is not known under banKey.
type revocation struct {
	Node string `json:"node"`
}

func banKey(name string) string { return "name " + name }

func (d *Core) forgotten(name string) bool {
	for _, r := range d.revocations.rows {
		if r.Node == name {
			return d.agents.rows[name] == nil
		}
	}
	return false
}

// Credentials returns the domain's secrets, or nil if it has yet to be founded.
func (d *Core) Credentials() *Credentials { return d.credentials.rows[CredentialsKey] }

// SetCredentials founds a domain.
func (d *Core) SetCredentials(credentials Credentials) {
	d.credentials.put(CredentialsKey, &credentials)
}

// Rotate gives a role a new secret.
func (d *Core) Rotate(role token.Role, secret string) error {
	if err := d.refuseUnderAlarm(); err != nil {
		return err
	}
	d.credentials.change(CredentialsKey, func(next *Credentials) {
		next.Tokens = maps.Clone(next.Tokens)
		next.Tokens[role] = secret
	})
	d.emit(api.Event{Kind: api.EventTrust, Message: "the " + string(role) + " token was rotated"})
	return nil
}

// Join admits an agent under a name that is free or already its own, and returns what its
// certificate is to say. key is the fingerprint of its key. own is set for the agent that
// holds the domain, which may take the name of the one that held it before a restore.
func (d *Core) Join(request api.JoinRequest, key string, own bool) (pki.Badge, error) {
	a := d.agents.rows[request.Name]
	switch {
	case a != nil && a.Key == key:
	case d.alarm:
		return pki.Badge{}, api.Errorf(api.CodeNotReady, alarmProblem).ForNow()
	case a != nil && (!own || !a.Facts.HoldsDomain):
		return pki.Badge{}, api.Errorf(api.CodeExists,
			"another agent has joined as %[1]s. Choose another --name, or if that one is gone for good, run: rh-agent forget %[1]s", request.Name)
	default:
		if a != nil {
			d.revocations.put(a.Lineage, &revocation{Node: request.Name})
		}
		d.revocations.delete(banKey(request.Name))
		a = &agent{Key: key, Lineage: d.newID(), Facts: request.Facts}
		d.agents.put(request.Name, a)
		d.link(request.Name).heard = d.Now
		d.emit(api.Event{Kind: api.EventTrust, Node: request.Name, Message: request.Name + " has joined from " + request.Facts.Address})
	}
	return pki.Badge{Name: request.Name, Lineage: a.Lineage, Generation: a.Generation}, nil
}

// AwaitRenewal keeps a node whose certificate has expired from counting as silent.
func (d *Core) AwaitRenewal(node string) {
	if d.connected(node) {
		d.link(node).heard = d.Now
	}
}

// CheckReachable returns an error if a query to the node could not be answered.
func (d *Core) CheckReachable(node string) error {
	switch {
	case d.agents.rows[node] == nil:
		return api.Errorf(api.CodeInvalid, "no agent named %.80q has joined", node)
	case !d.connected(node):
		return api.Errorf(api.CodeNotReady, "node %s is not connected", node).ForNow()
	}
	return nil
}

// AllHaveReported reports whether every node that is not down has reported since the core was made.
func (d *Core) AllHaveReported() bool {
	return !slices.ContainsFunc(d.allSites(), func(s *site) bool { return !s.down() && !s.link.reported })
}

// Recognises reports whether a certificate of the domain's CA is that of a joined agent.
// One that is newer than the records, as after a restore, brings them up to date.
func (d *Core) Recognises(badge pki.Badge) bool {
	a := d.agents.rows[badge.Name]
	switch {
	case d.revocations.rows[badge.Lineage] != nil || d.revocations.rows[banKey(badge.Name)] != nil || d.broken != nil:
		return false
	case a == nil:
		d.agents.put(badge.Name, &agent{Key: badge.Key, Lineage: badge.Lineage, Generation: badge.Generation})
		d.link(badge.Name).heard = d.Now
		return true
	case a.Lineage == badge.Lineage && a.Generation < badge.Generation:
		d.agents.change(badge.Name, func(a *agent) { a.Key, a.Generation = badge.Key, badge.Generation })
		return true
	}
	return a.Lineage == badge.Lineage && a.Key == badge.Key
}

// Forget frees an agent's name and withdraws its certificates. An agent that joins under
// the name is given its assignments.
func (d *Core) Forget(name string, force bool) error {
	if err := d.refuseUnderAlarm(); err != nil {
		return err
	}
	a := d.agents.rows[name]
	switch {
	case a == nil && force && api.ValidName(name):
		// It may have joined after the backup that the domain was restored from.
		d.revocations.put(banKey(name), &revocation{Node: name})
		return nil
	case d.forgotten(name):
		return nil
	case a == nil:
		return api.Errorf(api.CodeNotFound, "no agent named %.80q has joined. To lock out one that a restored domain has yet to hear of, use --force", name)
	case d.connected(name) && a.Facts.HoldsDomain:
		return api.Errorf(api.CodeExists, "%s holds the domain, and so cannot be locked out of it. Stop its agent, and withdraw any access that it has to etcd", name)
	case d.connected(name) && !force:
		return api.Errorf(api.CodeExists, "%s has reported within the last %s; stop its agent first, or lock it out with --force", name, d.downAfter)
	}
	d.revocations.put(a.Lineage, &revocation{Node: name})
	d.agents.delete(name)
	l := d.link(name)
	l.orphans, l.heard = nil, time.Time{}
	delete(d.strays, name)
	d.emit(api.Event{Kind: api.EventTrust, Node: name, Message: name + " was forgotten, and is locked out"})
	return nil
}

// holders returns the addresses of the agents that can hold the domain.
func (d *Core) holders() (addresses []string) {
	for _, address := range api.Sorted(d.holderAddresses) {
		addresses = append(addresses, address)
	}
	return addresses
}
