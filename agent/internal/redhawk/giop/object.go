package giop

import (
	"errors"
	"slices"
)

const (
	objectID       = "IDL:omg.org/CORBA/Object:1.0"
	completedMaybe = 2
)

// ErrNotServed is what a Servant returns for an operation that it lacks. The
// Server reports the call. The caller gets NO_IMPLEMENT, or the result of Raise if that is joined to it.
var ErrNotServed = errors.New("the operation is not served")

// Servant carries out an operation, and must check arguments.Err before it acts.
// It may return ErrNotServed, a *SystemException or the result of Raise. Any
// other error reaches the caller as INTERNAL.
type Servant func(operation string, arguments *Decoder, results *Encoder) error

// Object is something that a Server serves.
type Object struct {
	// Types are the repository ids of its interface, and then of those that this inherits from.
	Types []string
	// Owner names whom the reference was given to. One owner's connections share their limits.
	Owner string
	// Slow gives each call a goroutine, for a Servant that waits or makes calls of its
	// own. Without it, the calls on a connection are carried out one after another.
	Slow bool
	// Exposed is set if others can learn the reference, as from a command line. Only a
	// connection that the Server's Trusts accepts is then served, and any other gets NO_PERMISSION.
	Exposed bool
	Serve   Servant
}

// Unserved is a call for which a Servant returned ErrNotServed.
type Unserved struct {
	Owner string
	// Interface is a name such as "DomainManager".
	Interface, Operation string
}

// Raise returns a user exception for a Servant to return. members may be nil.
func Raise(repositoryID string, members func(*Encoder)) error {
	return &raised{repositoryID, members}
}

type raised struct {
	id      string
	members func(*Encoder)
}

func (r *raised) Error() string { return unqualified(r.id) }

// serve answers the operations that every object has, and passes on the rest. o may be nil.
func (o *Object) serve(operation string, arguments *Decoder, results *Encoder) error {
	switch {
	case operation == "_non_existent" || operation == "_not_existent":
		results.Bool(o == nil)
	case o == nil:
		return &SystemException{Name: "OBJECT_NOT_EXIST"}
	case operation == "_is_a":
		id := arguments.Text()
		results.Bool(id == objectID || slices.Contains(o.Types, id))
	default:
		return o.Serve(operation, arguments, results)
	}
	return nil
}

// invoke returns the status and the body of the reply to a call.
func (s *Server) invoke(o *Object, operation string, arguments *Decoder) (status uint32, body *Encoder) {
	results := &Encoder{littleEndian: true}
	err := o.serve(operation, arguments, results)
	if errors.Is(err, ErrNotServed) {
		s.unserved(Unserved{Owner: o.Owner, Interface: unqualified(o.Types[0]), Operation: operation})
	}
	status = noException
	if user, ok := errors.AsType[*raised](err); ok {
		status, results, err = userException, &Encoder{littleEndian: true}, nil
		results.Text(user.id)
		if user.members != nil {
			user.members(results)
		}
	}
	if reply, ok := errors.AsType[*Reply](err); ok {
		status, results, err = reply.unpack()
	}
	failure := &SystemException{Name: "INTERNAL"}
	switch {
	case arguments.err != nil || results.err != nil:
		failure.Name = "MARSHAL"
	case err == nil:
		return status, results
	case errors.Is(err, ErrNotServed):
		failure.Name = "NO_IMPLEMENT"
	default:
		errors.As(err, &failure)
	}
	results = &Encoder{littleEndian: true}
	results.Text("IDL:omg.org/CORBA/" + failure.Name + ":1.0")
	results.Ulong(failure.Minor)
	results.Ulong(completedMaybe)
	return systemException, results
}

// encodeReply can take a finished body, since in every version it starts at a multiple of 8.
func encodeReply(h header, id, status uint32, body []byte) ([]byte, error) {
	return encodeMessage(h, func(e *Encoder) {
		if h.minor < 2 {
			e.Length(0) // service contexts
		}
		e.Ulong(id)
		e.Ulong(status)
		if h.minor == 2 {
			e.Length(0)
		}
		e.data = append(e.data, body...)
	})
}
