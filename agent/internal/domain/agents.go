package domain

import (
	"context"
	"crypto/x509"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// firstReportWait is how long a domain that has just started holds its
// answers back for nodes that it has not heard from.
const firstReportWait = 5 * time.Second

// link is what the domain has heard from an agent since it started.
type link struct {
	heard time.Time
	load  api.Load
	cores map[componentKey]*gpp.Millicores
	// reports counts the changes to load and cores.
	reports   int
	unmanaged []api.InstanceReport
	samples   []api.LatencySample
	// ioRates are by instance.
	ioRates map[string]float64

	// generation counts changes to the node's assignments, and closes changed.
	generation int
	changed    chan struct{}
	// queries wait here for the node to poll.
	queries chan api.Query
}

type componentKey struct{ waveform, component string }

func (d *Domain) link(name string) *link {
	if d.links[name] == nil {
		d.links[name] = &link{changed: make(chan struct{}), queries: make(chan api.Query)}
	}
	return d.links[name]
}

// notify wakes the node's long poll.
func (d *Domain) notify(node string) {
	l := d.link(node)
	l.generation++
	close(l.changed)
	l.changed = make(chan struct{})
}

func (d *Domain) notifyAll() {
	for name := range d.agents.rows {
		d.notify(name)
	}
}

func (d *Domain) awaitFirstReports(ctx context.Context) {
	patience := time.Until(d.started.Add(firstReportWait))
	if patience <= 0 {
		return
	}
	d.waitFor(ctx, patience, func() bool {
		return !slices.ContainsFunc(d.allSites(), func(s *site) bool { return !s.down() && s.link.heard.IsZero() })
	})
}

// Join certifies an agent under a name that is free, or already its own.
func (d *Domain) Join(request api.JoinRequest) (api.JoinResponse, error) {
	if !api.ValidName(request.Name) {
		return api.JoinResponse{}, api.Errorf(api.CodeInvalid, "%.80q is not a valid node name: use %s", request.Name, api.NameRule)
	}
	if err := request.Facts.Validate(); err != nil {
		return api.JoinResponse{}, err
	}
	csr, err := x509.ParseCertificateRequest(request.CSR)
	if err == nil {
		err = csr.CheckSignature()
	}
	if err != nil {
		return api.JoinResponse{}, api.Errorf(api.CodeInvalid, "the certificate request is not valid: %v", err)
	}
	certificate, err := d.credentials.Authority.IssueNode(request.Name, csr.PublicKey)
	if err != nil {
		return api.JoinResponse{}, err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	key := token.Fingerprint(csr.RawSubjectPublicKeyInfo)
	known := d.agents.rows[request.Name]
	if known != nil && known.Key != key {
		return api.JoinResponse{}, api.Errorf(api.CodeExists,
			"another agent has joined as %[1]s. Choose another --name, or if that one is gone for good, run: rh-agent forget %[1]s", request.Name)
	}
	if known == nil {
		d.agents.put(request.Name, &agent{Key: key, Facts: request.Facts})
		d.link(request.Name).heard = time.Now()
		d.log.Info("agent joined", "node", request.Name, "address", request.Facts.Address)
	}
	return api.JoinResponse{Certificate: certificate}, d.commit()
}

// Recognises reports whether a certificate of the domain's CA is still that of
// a joined agent.
func (d *Domain) Recognises(certificate *x509.Certificate) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	a := d.agents.rows[certificate.Subject.CommonName]
	return a != nil && a.Key == token.Fingerprint(certificate.RawSubjectPublicKeyInfo)
}

// Forget frees an agent's name and withdraws its key. An agent that joins under
// the name is given its assignments.
func (d *Domain) Forget(ctx context.Context, name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	switch {
	case d.agents.rows[name] == nil:
		return api.Errorf(api.CodeNotFound, "no agent named %.80q has joined", name)
	case d.connected(name):
		return api.Errorf(api.CodeExists, "%s has reported within the last %s; stop its agent first", name, d.downAfter)
	}
	d.agents.delete(name)
	d.link(name).unmanaged = nil
	delete(d.strays, name)
	return d.commit()
}
