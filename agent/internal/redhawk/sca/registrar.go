package sca

import (
	"crypto/rand"
	"sync"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

const (
	registrarID     = "IDL:CF/ApplicationRegistrar:1.0"
	namingContextID = "IDL:omg.org/CosNaming/NamingContext:1.0"
)

// Registration waits for the component of one launch. Its key is random, so
// that no other launch, earlier or later, can be taken for it.
type Registration struct {
	at                         *giop.Listener
	key                        string
	application, domainManager giop.IOR
	context                    Object
	once                       sync.Once
	done                       chan Object
}

// Expect prepares for a launch of the instance owner, which is given the two references. The
// result is served until its Cancel.
func Expect(at *giop.Listener, owner string, application, domainManager giop.IOR) *Registration {
	r := &Registration{at: at, key: rand.Text(), application: application, domainManager: domainManager, done: make(chan Object, 1)}
	r.context = objectOf(at.Add(r.key, &giop.Object{Types: []string{registrarID, namingContextID}, Owner: owner, Exposed: true, Serve: r.serve}))
	return r
}

// Context is the component's NAMING_CONTEXT_IOR.
func (r *Registration) Context() Object { return r.context }

// Done yields the first component that registers, once. It is never closed.
func (r *Registration) Done() <-chan Object { return r.done }

// Cancel withdraws the context. It may be called again, and after Done.
func (r *Registration) Cancel() { r.at.Remove(r.key) }

func (r *Registration) serve(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
	switch operation {
	case "_get_app":
		results.IOR(r.application)
	case "_get_domMgr":
		results.IOR(r.domainManager)
	case "registerComponent":
		arguments.Text()
		return r.register(arguments)
	case "bind", "rebind":
		ReadName(arguments)
		return r.register(arguments)
	case "unbind":
	default:
		return giop.ErrNotServed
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
