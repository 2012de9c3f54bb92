package sca

import (
	"context"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// AllocateCapacity reports whether a device has granted all of the properties. If not, it has granted none.
func (o Object) AllocateCapacity(ctx context.Context, properties []api.Property) (granted bool, err error) {
	err = o.send(ctx, "allocateCapacity", properties, func(d *giop.Decoder) { granted = d.Bool() })
	return granted, err
}

// DeallocateCapacity gives back what AllocateCapacity was granted for the same properties.
func (o Object) DeallocateCapacity(ctx context.Context, properties []api.Property) error {
	return o.send(ctx, "deallocateCapacity", properties, nil)
}
