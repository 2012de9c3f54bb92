package domain

import (
	"context"
	"maps"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Holders returns, by name, the addresses of the agents that can hold the domain.
func (d *Domain) Holders() map[string]string {
	d.lock()
	defer d.unlock()
	return maps.Clone(d.core.State.HolderAddresses)
}

// IsHolder reports whether a ticket shows that its bearer may hold the domain.
func (d *Domain) IsHolder(ctx context.Context, ticket string) bool {
	return d.config.HasTicket != nil && d.config.HasTicket(ctx, ticket)
}

// Key returns one of the domain's keys, for another holder.
func (d *Domain) Key(id string) (nodeapi.DomainKey, error) {
	key, err := d.config.KeyFile.Find(id)
	if err != nil {
		return nodeapi.DomainKey{}, api.Errorf(api.CodeNotFound, "the leader lacks the key too: %v", err)
	}
	return nodeapi.DomainKey{Key: key.Text()}, nil
}

// checkTakesSecrets refuses a secret until the store is encrypted.
func (d *Domain) checkTakesSecrets(p api.Proposal) error {
	if p.Secret == nil || d.config.Encrypted == nil || d.config.Encrypted() {
		return nil
	}
	return api.Errorf(api.CodeInvalid, "The domain takes no secret until it is encrypted. For that, each agent that holds it (%s) must have been "+
		"upgraded and started, or forgotten. The log of the one that leads says what it waits for.", state.JoinKeys(d.Holders()))
}

// Secrets returns the values that one of a node's instances needs.
func (d *Domain) Secrets(node, waveform, instance string) (nodeapi.Secrets, error) {
	d.lock()
	defer d.unlock()
	secrets, err := d.core.Secrets(node, waveform, instance)
	return committed(d, secrets, err)
}
