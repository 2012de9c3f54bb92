package domain

import (
	"context"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
)

// Join certifies an agent under a name that is free, or already its own.
func (d *Domain) Join(ctx context.Context, request nodeapi.JoinRequest) (nodeapi.JoinResponse, error) {
	return d.join(ctx, request, false)
}

// JoinOwn is for the one agent that holds a domain. After a restore on a new machine,
// it takes the name of the one that held it before.
func (d *Domain) JoinOwn(request nodeapi.JoinRequest) (nodeapi.JoinResponse, error) {
	return d.join(context.Background(), request, true)
}

func (d *Domain) join(ctx context.Context, request nodeapi.JoinRequest, own bool) (nodeapi.JoinResponse, error) {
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
	var nodeCert pki.NodeCert
	err = d.act(ctx, func() (err error) {
		nodeCert, err = d.core.Join(request, csr.Fingerprint(), own)
		return err
	})
	if err == nil {
		err = d.commit()
	}
	d.unlock()
	if err != nil {
		return nodeapi.JoinResponse{}, err
	}
	return d.keyring.Certify(nodeCert, csr)
}

// Renew certifies a node's new key. The old one works until the new one is first used.
func (d *Domain) Renew(nodeCert pki.NodeCert, request nodeapi.RenewRequest) (nodeapi.JoinResponse, error) {
	csr, err := auth.ParseRequest(request.CSR)
	if err != nil {
		return nodeapi.JoinResponse{}, err
	}
	if !request.FollowsCA && nodeCert.Authority != d.Credentials().Authority.Fingerprint() {
		return nodeapi.JoinResponse{}, api.Errorf(api.CodeInvalid, "the domain's CA has been replaced, and this agent is too old to follow. Upgrade it")
	}
	nodeCert.Generation++
	return d.keyring.Certify(nodeCert, csr)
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
func (d *Domain) Recognises(nodeCert pki.NodeCert) bool {
	d.lock()
	defer d.unlock()
	return d.core.Recognises(nodeCert)
}

// Forget frees an agent's name and withdraws its certificates.
func (d *Domain) Forget(ctx context.Context, name string, force bool) error {
	d.lockWhenReady(ctx)
	defer d.unlock()
	if err := d.act(ctx, func() error { return d.core.Forget(name, force) }); err != nil {
		return err
	}
	return d.commit()
}
