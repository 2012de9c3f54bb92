package domain

import (
	"context"
	"slices"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Credentials returns those that have been stored. It takes no lock.
func (d *Domain) Credentials() Credentials { return d.keyring.Credentials() }

func (d *Domain) publishCredentials() error {
	if err := d.commit(); err != nil {
		return err
	}
	d.keyring.Set(d.core.Credentials())
	d.config.Publish(d.Credentials())
	return nil
}

// Rotate gives a role a new secret, and the old one stops working. The caller draws
// it, so that it is not lost with a lost answer.
func (d *Domain) Rotate(role token.Role, secret string) error {
	if !slices.Contains(token.Roles, role) || !token.ValidSecret(secret) {
		return api.Errorf(api.CodeInvalid, "a rotation needs one of the roles %q, and a secret of at least 26 letters and digits", token.Roles)
	}
	d.lock()
	defer d.unlock()
	if err := d.core.Rotate(role, secret); err != nil {
		return err
	}
	return d.publishCredentials()
}

// Join certifies an agent under a name that is free, or already its own.
func (d *Domain) Join(request nodeapi.JoinRequest) (nodeapi.JoinResponse, error) {
	return d.join(request, false)
}

// JoinOwn is for the one agent that holds a domain. After a restore on a new machine,
// it takes the name of the one that held it before.
func (d *Domain) JoinOwn(request nodeapi.JoinRequest) (nodeapi.JoinResponse, error) {
	return d.join(request, true)
}

func (d *Domain) join(request nodeapi.JoinRequest, own bool) (nodeapi.JoinResponse, error) {
	if !api.ValidName(request.Name) {
		return nodeapi.JoinResponse{}, api.Errorf(api.CodeInvalid, "%.80q is not a valid node name: use %s", request.Name, api.NameRule)
	}
	if err := request.Facts.Validate(); err != nil {
		return nodeapi.JoinResponse{}, err
	}
	csr, err := auth.ParseRequest(request.CSR)
	if err != nil {
		return nodeapi.JoinResponse{}, err
	}
	d.lock()
	badge, err := d.core.Join(request, csr.Fingerprint(), own)
	if err == nil {
		err = d.commit()
	}
	d.unlock()
	if err != nil {
		return nodeapi.JoinResponse{}, err
	}
	return d.keyring.Certify(badge, csr)
}

// Renew certifies a node's new key. The old one works until the new one is first used.
func (d *Domain) Renew(badge pki.Badge, request nodeapi.RenewRequest) (nodeapi.JoinResponse, error) {
	csr, err := auth.ParseRequest(request.CSR)
	if err != nil {
		return nodeapi.JoinResponse{}, err
	}
	badge.Generation++
	return d.keyring.Certify(badge, csr)
}

// AwaitRenewal is for a node whose certificate has expired, as when the clock has jumped. It
// is not silent, and its long poll must end so that it learns of that.
func (d *Domain) AwaitRenewal(node string) {
	d.lock()
	defer d.unlock()
	d.core.AwaitRenewal(node)
	d.poll(node).wake()
}

// Recognises reports whether a certificate of the domain's CA is that of a joined agent.
func (d *Domain) Recognises(badge pki.Badge) bool {
	d.lock()
	defer d.unlock()
	return d.core.Recognises(badge)
}

// Forget frees an agent's name and withdraws its certificates.
func (d *Domain) Forget(ctx context.Context, name string, force bool) error {
	d.lockWhenReady(ctx)
	defer d.unlock()
	if err := d.core.Forget(name, force); err != nil {
		return err
	}
	return d.commit()
}
