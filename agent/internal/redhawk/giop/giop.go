// Package giop speaks as much of CORBA's wire format, GIOP 1.0 to 1.2 over TCP,
// as it takes to control and serve a REDHAWK component. The bytes of a string pass as
// they are, and a wide string is UTF-16.
package giop

import (
	"errors"
	"fmt"
	"strings"
)

// These bound what a peer can make this process spend.
const (
	// MaxReplySize is the most bytes in a reply, with all its fragments and
	// their headers. It is twice what omniORB accepts by default.
	MaxReplySize = 4 << 20
	// MaxRequestSize is the same for a request to a Server. It leaves room for
	// the headers of the largest message that omniORB sends by default.
	MaxRequestSize = 2<<20 + 64<<10
	// MaxValues is the most values, types and members read from one message,
	// and maxValuesPerByte keeps a small message from costing as much as a large one.
	// A message's size alone would not bound them, since some take no bytes.
	MaxValues        = 1 << 22
	maxValuesPerByte = 8
	// MaxDepth is how deeply values and types may nest.
	MaxDepth = 32
	// MaxProfiles is the most profiles in a reference, and addresses tried.
	MaxProfiles = 32
	// MaxForwards is how often one call may be sent elsewhere.
	MaxForwards = 8
)

var (
	// ErrUnreachable is a failed dial or a broken connection.
	ErrUnreachable = errors.New("unreachable")
	// ErrUnsupported matches the system exceptions BAD_OPERATION and NO_IMPLEMENT.
	ErrUnsupported = errors.New("unsupported operation")
	// ErrMalformed is data that breaks the format or exceeds a limit.
	ErrMalformed = errors.New("malformed CORBA data")
)

func malformed(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, arguments...))
}

// SystemException is a failure that any operation may raise.
type SystemException struct {
	Name  string // such as OBJECT_NOT_EXIST
	Minor uint32
}

func (e *SystemException) Error() string {
	if e.Minor == 0 {
		return "CORBA system exception " + e.Name
	}
	return fmt.Sprintf("CORBA system exception %s (minor code %#x)", e.Name, e.Minor)
}

// Is lets errors.Is find ErrUnsupported.
func (e *SystemException) Is(target error) bool {
	return target == ErrUnsupported && (e.Name == "BAD_OPERATION" || e.Name == "NO_IMPLEMENT")
}

// UserException is a failure that an operation declares. Only the caller knows
// how to read its members.
type UserException struct {
	ID      string
	Members *Decoder
}

func (e *UserException) Error() string { return unqualified(e.ID) }

// unqualified turns "IDL:CF/Port/InvalidPort:1.0" into "InvalidPort".
func unqualified(repositoryID string) string {
	name, _, _ := strings.Cut(repositoryID[strings.LastIndex(repositoryID, "/")+1:], ":1.")
	return name
}
