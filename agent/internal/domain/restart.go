package domain

import (
	"context"

	"terraform-provider-rh/internal/api"
)

// Restart begins to start components afresh. The key makes it safe to send twice, and names its Operation.
func (d *Domain) Restart(ctx context.Context, key string, request api.Restart) (api.Operation, error) {
	if err := checkOperationKey(key); err != nil {
		return api.Operation{}, err
	}
	if request.Timeout <= 0 {
		return api.Operation{}, api.Errorf(api.CodeInvalid, "a restart needs a timeout above zero")
	}
	d.lockWhenReady(ctx)
	defer d.unlock()
	return d.begin(ctx, key, func() error { return d.core.Restart(key, request) })
}
