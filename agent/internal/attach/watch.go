package attach

import (
	"bytes"
	"context"
	"crypto/rand"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/wait"
)

// A component may have no route to a script, so a script's property listener is served here, by asking for the values.

// The bounds of the interval that a listener asks for. Each look is a call through the domain.
const (
	minWatchInterval = 100 * time.Millisecond
	maxWatchInterval = time.Hour
)

// propertyQuery returns the properties with those ids, or all.
type propertyQuery func(ids []string) ([]sca.Value, error)

// watchProperties serves registerPropertyListener for the object with the identifier resource.
func (s *Server) watchProperties(resource string, arguments *giop.Decoder, results *giop.Encoder, query propertyQuery) error {
	listener, ids := arguments.IOR(), []string(nil)
	arguments.Sequence(func() { ids = append(ids, arguments.Text()) })
	interval := min(max(time.Duration(arguments.Float()*float32(time.Second)), minWatchInterval), maxWatchInterval)
	if listener.TypeID != "IDL:CF/PropertyChangeListener:1.0" {
		return giop.Raise("IDL:CF/InvalidObjectReference:1.0", func(e *giop.Encoder) { e.Text("only a PropertyChangeListener can be registered here") })
	}
	values, err := query(ids)
	if err != nil {
		return err
	}
	id, seen := rand.Text(), seenValues{}
	seen.update(values)
	ctx, end := context.WithCancel(s.ctx)
	s.watches.Store(id, end)
	s.running.Go(func() {
		defer s.watches.Delete(id)
		defer end()
		for wait.For(ctx, interval) && isThere(ctx, listener) {
			values, _ := query(ids) // While the component or the domain is away, nothing changes.
			if changed := seen.update(values); len(changed) > 0 {
				tellOfChange(ctx, listener, id, resource, changed)
			}
		}
	})
	results.Text(id)
	return nil
}

func (s *Server) unwatchProperties(id string) error {
	end, exists := s.watches.LoadAndDelete(id)
	if !exists {
		return giop.Raise("IDL:CF/InvalidIdentifier:1.0", nil)
	}
	end.(context.CancelFunc)()
	return nil
}

// seenValues has the latest value of each property, by its id.
type seenValues map[string]giop.RawAny

// update returns the values that differ from those seen before.
func (seen seenValues) update(values []sca.Value) (changed []sca.Value) {
	for _, value := range values {
		raw, err := giop.NewRawAny(value.Any)
		if err == nil && !bytes.Equal(raw, seen[value.ID]) {
			seen[value.ID], changed = raw, append(changed, value)
		}
	}
	return changed
}

// tellOfChange sends a PropertyChangeEvent. A listener's failure is the script's own affair.
func tellOfChange(ctx context.Context, listener giop.IOR, registration, resource string, changed []sca.Value) {
	const validTime = 1
	now := time.Now()
	_, _ = giop.Call(ctx, listener, "propertyChange", func(e *giop.Encoder) {
		e.Text(rand.Text())
		e.Text(registration)
		e.Text(resource)
		sca.WriteValues(e, changed)
		e.Ushort(validTime)
		e.Double(float64(now.Unix()))
		e.Double(float64(now.Nanosecond()) / 1e9)
	})
}
