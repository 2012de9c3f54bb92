package sca

import (
	"crypto/rand"
	"fmt"
	"sync"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

const (
	registrarID     = "IDL:CF/ApplicationRegistrar:1.0"
	namingContextID = "IDL:omg.org/CosNaming/NamingContext:1.0"
	objectID        = "IDL:omg.org/CORBA/Object:1.0"
)

// Registrar learns the references of the components that this node launches.
type Registrar struct{ server *giop.Server }

// NewRegistrar listens on a free port of 127.0.0.1.
func NewRegistrar() (*Registrar, error) {
	server, err := giop.NewServer()
	if err != nil {
		return nil, fmt.Errorf("listening for components: %w", err)
	}
	return &Registrar{server}, nil
}

// Close stops listening.
func (r *Registrar) Close() { r.server.Close() }

// Registration waits for the component of one launch. Its key is random, so
// that no other launch, earlier or later, can be taken for it.
type Registration struct {
	server  *giop.Server
	key     string
	context Object
	once    sync.Once
	done    chan Object
}

// Expect prepares for a launch. The result is served until its Cancel.
func (r *Registrar) Expect() *Registration {
	registration := &Registration{server: r.server, key: rand.Text(), done: make(chan Object, 1)}
	registration.context = objectOf(r.server.Add(registration.key, registrarID, registration.serve))
	return registration
}

// Context is the component's NAMING_CONTEXT_IOR.
func (r *Registration) Context() Object { return r.context }

// Done yields the first component that registers, once. It is never closed.
func (r *Registration) Done() <-chan Object { return r.done }

// Cancel withdraws the context. It may be called again, and after Done.
func (r *Registration) Cancel() { r.server.Remove(r.key) }

func (r *Registration) serve(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
	switch operation {
	case "_is_a":
		id := arguments.Text()
		results.Bool(id == registrarID || id == namingContextID || id == objectID)
	case "_non_existent", "_not_existent":
		results.Bool(false)
	case "_get_app", "_get_domMgr":
		results.IOR(giop.IOR{})
	case "registerComponent":
		arguments.Text()
		return r.register(arguments)
	case "bind", "rebind":
		readName(arguments)
		return r.register(arguments)
	case "unbind":
	default:
		return &giop.SystemException{Name: "BAD_OPERATION"}
	}
	return nil
}

func (r *Registration) register(arguments *giop.Decoder) error {
	component := arguments.IOR()
	if _, err := component.Endpoints(); err != nil || arguments.Err() != nil {
		return &giop.SystemException{Name: "BAD_PARAM"}
	}
	r.once.Do(func() { r.done <- objectOf(component) })
	return nil
}
