package giop

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
)

// Marshal returns what write writes, as little-endian CDR. write may be nil.
func Marshal(write func(*Encoder)) ([]byte, error) {
	e := Encoder{littleEndian: true}
	if write != nil {
		write(&e)
	}
	return e.Bytes()
}

// NewDecoder reads what Marshal has written.
func NewDecoder(data []byte) *Decoder { return newDecoder(data, true) }

// Reply is the outcome of a call, in the callee's own bytes.
// A Servant passes it on to its caller by returning it as its error.
type Reply struct {
	// Body has the results, or if Raised is set, a user exception.
	Body              []byte
	BigEndian, Raised bool
	// SystemException is the name of one, in place of a Body.
	SystemException string
}

func (r *Reply) Error() string { return "the reply to a call that was passed on" }

// unpack returns it as a Server sends it.
func (r *Reply) unpack() (status uint32, body *Encoder, err error) {
	status, body = noException, &Encoder{littleEndian: !r.BigEndian, data: r.Body}
	if r.Raised {
		status = userException
	}
	if r.SystemException != "" {
		err = &SystemException{Name: r.SystemException}
	}
	return status, body, err
}

// Results returns what Call would have.
func (r *Reply) Results() (*Decoder, error) {
	d := newDecoder(r.Body, !r.BigEndian)
	switch {
	case r.SystemException != "":
		return nil, &SystemException{Name: r.SystemException}
	case r.Raised:
		return nil, &UserException{ID: d.Text(), Members: d}
	}
	return d, nil
}

// Arguments returns those of a call in the form that Marshal writes and Forward takes.
func (d *Decoder) Arguments() []byte {
	if d.remaining() > 0 && (d.order != binary.LittleEndian || d.position != d.aligned(8) || len(d.restarts) > 0) {
		d.fail("only little-endian GIOP 1.2 can be passed on")
		return nil
	}
	return d.data[d.position:]
}

// Forward makes a call without knowing the types of its arguments or results. It fails only if no reply came.
func Forward(ctx context.Context, target IOR, operation string, arguments []byte) (Reply, error) {
	var write func(*Encoder)
	if len(arguments) > 0 {
		write = func(e *Encoder) {
			if len(e.data)%8 != 0 {
				e.fail(errors.New("a call can be passed on only in GIOP 1.2"))
			}
			e.data = append(e.data, arguments...)
		}
	}
	results, err := Call(ctx, target, operation, write)
	if system, ok := errors.AsType[*SystemException](err); ok {
		return Reply{SystemException: system.Name}, nil
	}
	if user, ok := errors.AsType[*UserException](err); ok {
		members := user.Members
		id := Encoder{littleEndian: members.order == binary.LittleEndian}
		id.Text(user.ID)
		return Reply{Body: slices.Concat(id.data, members.data[members.position:]), BigEndian: !id.littleEndian, Raised: true}, nil
	}
	if err != nil {
		return Reply{}, err
	}
	return Reply{Body: results.data[results.position:], BigEndian: results.order == binary.BigEndian}, nil
}
