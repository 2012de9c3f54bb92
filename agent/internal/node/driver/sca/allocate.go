package sca

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"syscall"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// inspect reads each device that the instance allocates on.
func (r *component) inspect(ctx context.Context) supervise.Done {
	done := supervise.Done{Devices: map[string]supervise.DeviceReading{}}
	for device, allocations := range r.ToInspect() {
		var reading supervise.DeviceReading
		err := within(ctx, callTimeout, func(ctx context.Context) (err error) {
			reading, err = r.readDevice(ctx, device, allocations)
			return err
		})
		if err != nil {
			reading = supervise.DeviceReading{Cause: err.Error(), Gone: reading.Gone}
		}
		done.Devices[device] = reading
	}
	if ctx.Err() != nil {
		return supervise.Failure(ctx.Err())
	}
	return done
}

func (r *component) readDevice(ctx context.Context, device string, allocations []model.Allocation) (supervise.DeviceReading, error) {
	object, err := r.findDevice(ctx, device)
	if err != nil {
		return supervise.DeviceReading{}, err
	}
	err = object.Ping(ctx)
	if err != nil {
		// A machine that is only out of reach refuses nothing.
		return supervise.DeviceReading{Gone: device != "" && errors.Is(err, syscall.ECONNREFUSED)}, err
	}
	asked := map[string]api.Property{}
	for _, a := range allocations {
		for _, p := range a.Properties {
			if _, isAmount := property.Amount(p); isAmount {
				asked[p.ID] = p
			}
		}
		if a.TunerID != "" {
			asked[property.TunerStatusID] = api.Property{ID: property.TunerStatusID}
		}
	}
	if device == "" && r.HasTuners() {
		asked[property.TunerStatusID] = api.Property{ID: property.TunerStatusID}
	}

	reading := supervise.DeviceReading{Object: string(object), Capacities: map[string]float64{}}
	for id, p := range asked {
		// Each is asked for alone, as a device refuses a whole query for one property that cannot be read.
		values, err := object.Query(ctx, []api.Property{p})
		var amount float64
		switch _, refused := errors.AsType[*cf.Exception](err); {
		case err != nil && !refused:
			return reading, err
		case id == property.TunerStatusID:
			reading.Tuners = property.TunerStatuses(values[id])
		case json.Unmarshal(values[id], &amount) == nil:
			reading.Capacities[id] = amount
		}
	}
	return reading, nil
}

// findDevice falls back on the last reference, since a device may still be there while its naming service is down.
func (r *component) findDevice(ctx context.Context, device string) (cf.Object, error) {
	object, err := cf.Resolve(ctx, cmp.Or(device, r.Status.IOR))
	for _, a := range r.Allocated {
		if err != nil && a.Device == device && a.Object != "" {
			return cf.Object(a.Object), nil
		}
	}
	return object, err
}

// callDevice makes the call that is on record. Only an answer of the device's own counts as a refusal.
func (r *component) callDevice(ctx context.Context) supervise.Done {
	a, granted := r.Calling(), true
	err := within(ctx, callTimeout, func(ctx context.Context) (err error) {
		if a.Call == supervise.Deallocate {
			return cf.Object(a.Object).DeallocateCapacity(ctx, a.Properties)
		}
		granted, err = cf.Object(a.Object).AllocateCapacity(ctx, a.Properties)
		return err
	})
	switch refusal, refused := errors.AsType[*cf.Exception](err); {
	case refused:
		return supervise.Done{Outcome: supervise.Impossible, Cause: "refused it with " + refusal.Error()}
	case errors.Is(err, cf.ErrUnsupported):
		return supervise.Done{Outcome: supervise.Impossible, Cause: "takes no allocations"}
	case err != nil:
		return supervise.Failure(err)
	case !granted:
		return supervise.Done{Outcome: supervise.Impossible, Cause: "refused it"}
	}
	return supervise.Done{}
}
