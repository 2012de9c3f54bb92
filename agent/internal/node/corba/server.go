// Package corba is the node's one CORBA server, with the domain that it serves to REDHAWK components.
// It keeps its secret and its ports in the node's store, so the references that components hold outlive the agent.
package corba

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"terraform-provider-rh/agent/internal/host/sockets"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/redhawk/events"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

const (
	table    = "corba"
	loopback = "127.0.0.1"
)

// identity is what a later agent needs to honour this one's references.
type identity struct {
	Secret string            `json:"secret"`
	Ports  map[string]uint16 `json:"ports"` // by host
}

// Node is what a Server uses of the node.
type Node struct {
	// Boot identifies the machine's present boot.
	Name, Boot string
	// UID is that of the user who runs components.
	UID    int
	Store  *store.Store
	Domain *client.Client
	Log    *slog.Logger
	Emit   func(api.Event)
	// Record and Records are as in driver.Node.
	Record  func(id string) (supervise.Record, bool)
	Records func() []supervise.Record
	// Registered returns the reference of an instance that is not initialized yet, or "".
	Registered func(id string) string
	// Fetch returns the folder of a bundle, which it gets from the domain if need be.
	Fetch func(ctx context.Context, hash string) (dir string, err error)
}

// Server listens only once a component needs it.
type Server struct {
	*giop.Server
	Node
	Channels *events.Service
	// views holds a *view, by instance, for each that has needed one.
	views sync.Map

	mu        sync.Mutex
	identity  identity
	listeners map[string]*giop.Listener
}

// Open reads what an earlier agent stored. running holds the records that it left.
func Open(node Node, running []supervise.Record) (*Server, error) {
	s := &Server{Node: node, identity: identity{Secret: rand.Text(), Ports: map[string]uint16{}}, listeners: map[string]*giop.Listener{}}
	err := s.Store.Each(table, func(_ string, stored []byte) error { return json.Unmarshal(stored, &s.identity) })
	if err != nil {
		return nil, fmt.Errorf("cannot read the node's CORBA ports: %w", err)
	}
	s.Server = giop.NewServer([]byte(s.identity.Secret), s.reportUnserved)
	s.Trusts = s.isFromComponentsUser
	s.routeApplications()
	return s, s.openChannels(running)
}

// isFromComponentsUser keeps the machine's other users from the references that they can read on command lines.
// Root could act as that user anyway, and some devices run under sudo.
func (s *Server) isFromComponentsUser(conn net.Conn) bool {
	peer, err := sockets.PeerOf(conn)
	if err != nil {
		return true // On a kernel without socket diagnostics, nothing could register otherwise.
	}
	trusted := peer != nil && (int(peer.UID) == s.UID || peer.UID == 0)
	if !trusted {
		s.Log.Warn("refused a call with a reference from a component's command line, as it is not from the components' user", "from", conn.RemoteAddr())
	}
	return trusted
}

// Close stops serving.
func (s *Server) Close() {
	s.Server.Close()
	s.Channels.Close()
}

// At returns the listener on a node's corba_address, or on loopback for "".
func (s *Server) At(address string) (*giop.Listener, error) {
	address = cmp.Or(address, loopback)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners[address] != nil {
		return s.listeners[address], nil
	}
	earlier := s.identity.Ports[address]
	at, err := s.Listen(address, earlier)
	if err != nil && earlier != 0 {
		s.Log.Error("cannot serve CORBA on the earlier port, so REDHAWK components that are running have no domain until they are restarted", "error", err)
		at, err = s.Listen(address, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("listening for components: %w", err)
	}
	s.listeners[address], s.identity.Ports[address] = at, at.Port
	if at.Port != earlier {
		s.save()
	}
	return at, nil
}

// save does not fail a launch, since only the next agent needs what it writes.
func (s *Server) save() {
	stored, _ := json.Marshal(s.identity) // It holds only strings and numbers.
	err := s.Store.Commit([]store.Write{{Table: table, Key: "identity", Value: stored}})
	if err != nil {
		s.Log.Error("cannot record the CORBA port, so REDHAWK components will have no domain once this agent has ended", "error", err)
	}
}
