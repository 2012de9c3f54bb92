package domain

import (
	"context"
	"crypto/x509"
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

func (d *Domain) forgotten(name string) bool {
	for _, r := range d.revocations.rows {
		if r.Node == name {
			return d.agents.rows[name] == nil
		}
	}
	return false
}

func parseRequest(der []byte) (*x509.CertificateRequest, error) {
	csr, err := x509.ParseCertificateRequest(der)
	if err == nil {
		err = csr.CheckSignature()
	}
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "the certificate request is not valid: %v", err)
	}
	return csr, nil
}

// Join certifies an agent under a name that is free, or already its own.
func (d *Domain) Join(request api.JoinRequest) (api.JoinResponse, error) {
	return d.join(request, false)
}

// JoinOwn is for the one agent that holds a domain. After a restore on a new machine,
// it takes the name of the one that held it before.
func (d *Domain) JoinOwn(request api.JoinRequest) (api.JoinResponse, error) {
	return d.join(request, true)
}

func (d *Domain) join(request api.JoinRequest, own bool) (api.JoinResponse, error) {
	if !api.ValidName(request.Name) {
		return api.JoinResponse{}, api.Errorf(api.CodeInvalid, "%.80q is not a valid node name: use %s", request.Name, api.NameRule)
	}
	if err := request.Facts.Validate(); err != nil {
		return api.JoinResponse{}, err
	}
	csr, err := parseRequest(request.CSR)
	if err != nil {
		return api.JoinResponse{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	key, a := token.Fingerprint(csr.RawSubjectPublicKeyInfo), d.agents.rows[request.Name]
	switch {
	case a != nil && a.Key == key:
	case d.alarm:
		return api.JoinResponse{}, api.Errorf(api.CodeNotReady, alarmProblem).ForNow()
	case a != nil && (!own || !a.Facts.HoldsDomain):
		return api.JoinResponse{}, api.Errorf(api.CodeExists,
			"another agent has joined as %[1]s. Choose another --name, or if that one is gone for good, run: rh-agent forget %[1]s", request.Name)
	default:
		if a != nil {
			d.revocations.put(a.Lineage, &revocation{Node: request.Name})
		}
		d.revocations.delete(banKey(request.Name))
		a = &agent{Key: key, Lineage: newID(), Facts: request.Facts}
		d.agents.put(request.Name, a)
		d.link(request.Name).heard = time.Now()
		d.emit(api.Event{Kind: api.EventTrust, Node: request.Name, Message: request.Name + " has joined from " + request.Facts.Address})
	}
	certificate, err := d.Credentials().Authority.IssueNode(pki.Badge{Name: request.Name, Lineage: a.Lineage, Generation: a.Generation}, csr.PublicKey)
	if err != nil {
		return api.JoinResponse{}, err
	}
	return committed(d, api.JoinResponse{Certificate: certificate})
}

// Renew certifies a node's new key. The old one works until the new one is first used.
func (d *Domain) Renew(badge pki.Badge, request api.RenewRequest) (api.JoinResponse, error) {
	csr, err := parseRequest(request.CSR)
	if err != nil {
		return api.JoinResponse{}, err
	}
	badge.Generation++
	certificate, err := d.Credentials().Authority.IssueNode(badge, csr.PublicKey)
	return api.JoinResponse{Certificate: certificate}, err
}

// AwaitRenewal is for a node whose certificate has expired, as when the clock has jumped. It
// is not silent, and its long poll must end so that it learns of that.
func (d *Domain) AwaitRenewal(node string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.connected(node) {
		d.link(node).heard = time.Now()
	}
	d.notify(node)
}

// Recognises reports whether a certificate of the domain's CA is that of a joined agent.
// One that is newer than the records, as after a restore, brings them up to date.
func (d *Domain) Recognises(badge pki.Badge) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	a := d.agents.rows[badge.Name]
	switch {
	case d.revocations.rows[badge.Lineage] != nil || d.revocations.rows[banKey(badge.Name)] != nil || d.broken != nil:
		return false
	case a == nil:
		d.agents.put(badge.Name, &agent{Key: badge.Key, Lineage: badge.Lineage, Generation: badge.Generation})
		d.link(badge.Name).heard = time.Now()
		return true
	case a.Lineage == badge.Lineage && a.Generation < badge.Generation:
		d.agents.change(badge.Name, func(a *agent) { a.Key, a.Generation = badge.Key, badge.Generation })
	}
	return a.Lineage == badge.Lineage && a.Key == badge.Key
}

// Forget frees an agent's name and withdraws its certificates. An agent that joins under
// the name is given its assignments.
func (d *Domain) Forget(ctx context.Context, name string, force bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	if err := d.refuseUnderAlarm(); err != nil {
		return err
	}
	a := d.agents.rows[name]
	switch {
	case a == nil && force && api.ValidName(name):
		// It may have joined after the backup that the domain was restored from.
		d.revocations.put(banKey(name), &revocation{Node: name})
		return d.commit()
	case d.forgotten(name):
		return d.commit()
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
	d.notify(name)
	d.emit(api.Event{Kind: api.EventTrust, Node: name, Message: name + " was forgotten, and is locked out"})
	return d.commit()
}

// noteHolder tells all nodes if where the domain may be found has changed. a is nil for one that has gone.
func (d *Domain) noteHolder(name string, a *agent) {
	was := d.holderAddresses[name]
	if delete(d.holderAddresses, name); a != nil && a.Facts.HoldsDomain {
		d.holderAddresses[name] = a.Facts.Address
	}
	if d.holderAddresses[name] != was {
		d.notifyAll()
	}
}

// holders returns the addresses of the agents that can hold the domain.
func (d *Domain) holders() (addresses []string) {
	for _, address := range api.Sorted(d.holderAddresses) {
		addresses = append(addresses, address)
	}
	return addresses
}
