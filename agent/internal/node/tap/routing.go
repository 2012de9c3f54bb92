package tap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// A port may send each stream only to the connections with certain ids. A FRONTEND device takes those
// from its allocations, so a tap gets a tuner's stream by a listener allocation with its own id.

func (c connection) query(ctx context.Context, id string) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	values, err := c.Component.Query(ctx, []api.Property{{ID: id}})
	return values[id], err
}

func (c connection) tuners(ctx context.Context) ([]api.TunerStatus, error) {
	value, err := c.query(ctx, property.TunerStatusID)
	return property.TunerStatuses(value), err
}

// chooseController returns the controlling allocation of the tuner that has the wanted one, or else of the
// only tuner that is allocated. It is empty if none is.
func chooseController(tuners []api.TunerStatus, wanted string) (string, error) {
	var controllers, choices []string
	for _, tuner := range tuners {
		if len(tuner.AllocationIDs) == 0 {
			continue
		}
		controller := tuner.AllocationIDs[0]
		if slices.Contains(tuner.AllocationIDs, wanted) {
			return controller, nil
		}
		controllers = append(controllers, controller)
		choices = append(choices, fmt.Sprintf("%.80s at %s", controller, api.FormatHertz(tuner.CenterFrequency)))
	}
	switch {
	case wanted != "" && controllers == nil:
		return "", fmt.Errorf("the device has no allocation %.80q, and no other", wanted)
	case wanted != "":
		return "", fmt.Errorf("the device has no allocation %.80q; it has %s", wanted, strings.Join(choices, ", "))
	case len(controllers) > 1:
		return "", fmt.Errorf("several tuners are allocated, so name one with --allocation, or in a script as the connection's id: %s", strings.Join(choices, ", "))
	case len(controllers) == 1:
		return controllers[0], nil
	}
	return "", nil
}

func (c connection) listener() []api.Property {
	return []api.Property{property.ListenerAllocation(c.id, c.Controller)}
}

func (c connection) listen(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	granted, err := c.Component.AllocateCapacity(ctx, c.listener())
	if err == nil && !granted {
		return errors.New("the device refused")
	}
	return err
}

func (c connection) stopListening(ctx context.Context) error {
	return c.Component.DeallocateCapacity(ctx, c.listener())
}

// lostListener reports whether the device has dropped the tap's allocation, as it does with the controller's.
func (c connection) lostListener(ctx context.Context) bool {
	tuners, err := c.tuners(ctx)
	return err == nil && !slices.ContainsFunc(tuners, func(t api.TunerStatus) bool { return slices.Contains(t.AllocationIDs, c.id) })
}

// checkUnrouted is for a component without tuners. It fails if the connectionTable would keep every stream from the tap.
func (c connection) checkUnrouted(ctx context.Context, tap api.Tap) error {
	if tap.Allocation != "" {
		return fmt.Errorf("%s is no FRONTEND device, so it has no allocation %.80q", tap.Component, tap.Allocation)
	}
	var routes []struct {
		Port       string `json:"connectionTable::port_name"`
		Connection string `json:"connectionTable::connection_id"`
	}
	// Most components have no such property, and then there are no routes.
	value, _ := c.query(ctx, "connectionTable")
	_ = json.Unmarshal(value, &routes)
	var connections []string
	for _, route := range routes {
		if route.Port == tap.Port {
			connections = append(connections, route.Connection)
		}
	}
	if connections != nil {
		return fmt.Errorf("the connectionTable of %s sends the streams of %s only to the connections %.80q. Tap an output of the component that one of them feeds",
			tap.Component, tap.Port, connections)
	}
	return nil
}
