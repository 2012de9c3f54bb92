package domain

import (
	"context"
	"maps"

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
