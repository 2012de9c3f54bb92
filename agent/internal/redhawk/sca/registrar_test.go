package sca

import (
	"testing"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

func TestRegistrarIsANamingContext(t *testing.T) {
	b := newBench(t)
	component := giop.NewIOR("IDL:CF/Resource:1.0", giop.Endpoint{Host: "127.0.0.1", Port: 1})
	for _, operation := range []string{"bind", "rebind"} {
		registration, other := b.expect(), b.expect()
		bind := func(reference giop.IOR) error {
			return registration.Context().call(b.ctx, operation, func(e *giop.Encoder) {
				WriteName(e, []string{"c"})
				e.IOR(reference)
			}, nil)
		}
		for id, want := range map[string]bool{namingContextID: true, registrarID: true, "IDL:CF/Resource:1.0": false} {
			b.ok(registration.Context().call(b.ctx, "_is_a", func(e *giop.Encoder) { e.Text(id) }, func(d *giop.Decoder) {
				if d.Bool() != want {
					t.Errorf("_is_a(%s) is not %v", id, want)
				}
			}))
		}
		b.refused(bind(giop.IOR{}), "BAD_PARAM")
		b.ok(bind(component))
		b.ok(bind(component))
		if len(registration.Done()) != 1 || <-registration.Done() != objectOf(component) || len(other.Done()) != 0 {
			t.Errorf("%s did not reach its own registration alone", operation)
		}
		registration.Cancel()
		b.refused(bind(component), "OBJECT_NOT_EXIST")
	}
}
