package provider

import (
	"crypto/rand"
	"sync"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// session lasts for one plan or one apply.
type session struct {
	// domain is nil in a plan that does not know the endpoint or the token.
	domain   *client.Client
	run      string
	applying *bool

	sdrroot      string
	sdrrootKnown bool

	// read and planned are sets of resourceName.
	read, planned sync.Map
	// imported holds, by import id, the specs that have been read and have no takeover planned.
	imported sync.Map
}

type resourceName struct {
	kind api.Kind
	name string
}

func (s *session) isApplying() bool { return s != nil && api.Value(s.applying, false) }

func newSession() *session { return &session{run: rand.Text()} }
