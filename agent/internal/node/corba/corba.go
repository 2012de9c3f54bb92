// Package corba is the node's one CORBA server. It keeps its secret and its ports in
// the node's store, so the references that components hold outlive the agent.
package corba

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/store"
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

// Server listens only once a component needs it.
type Server struct {
	*giop.Server
	store *store.Store
	log   *slog.Logger

	mu        sync.Mutex
	identity  identity
	listeners map[string]*giop.Listener
}

// Open reads what an earlier agent stored. unserved is as for giop.NewServer.
func Open(st *store.Store, log *slog.Logger, unserved func(giop.Unserved)) (*Server, error) {
	s := &Server{store: st, log: log, identity: identity{Secret: rand.Text(), Ports: map[string]uint16{}}, listeners: map[string]*giop.Listener{}}
	err := st.Each(table, func(_ string, stored []byte) error { return json.Unmarshal(stored, &s.identity) })
	if err != nil {
		return nil, fmt.Errorf("cannot read the node's CORBA ports: %w", err)
	}
	s.Server = giop.NewServer([]byte(s.identity.Secret), unserved)
	return s, nil
}

// At returns the listener on a node's corba_address, or on loopback for "".
func (s *Server) At(address string) (*giop.Listener, error) {
	host := cmp.Or(address, loopback)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners[host] != nil {
		return s.listeners[host], nil
	}
	earlier := s.identity.Ports[host]
	at, err := s.Listen(host, earlier)
	if err != nil && earlier != 0 {
		s.log.Error("cannot serve CORBA on the earlier port, so REDHAWK components that are running have no domain until they are restarted", "error", err)
		at, err = s.Listen(host, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("listening for components: %w", err)
	}
	s.listeners[host], s.identity.Ports[host] = at, at.Port
	if at.Port != earlier {
		s.save()
	}
	return at, nil
}

// save does not fail a launch, since only the next agent needs what it writes.
func (s *Server) save() {
	stored, _ := json.Marshal(s.identity) // It holds only strings and numbers.
	err := s.store.Commit([]store.Write{{Table: table, Key: "identity", Value: stored}})
	if err != nil {
		s.log.Error("cannot record the CORBA port, so REDHAWK components will have no domain once this agent has ended", "error", err)
	}
}
