// Package attach is a naming service and a domain for REDHAWK's Python tools, on the user's own machine.
//
// Every object that a script gets is a stand-in that is served here, and that does its work through the
// domain's API with the user's token. So a script needs no route to a component, and can do no more than the token may.
package attach

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"sync"

	"terraform-provider-rh/agent/internal/redhawk/events"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// The kinds of reference.
const (
	contextKind       = "context"
	domainKind        = "domain"
	applicationKind   = "application"
	componentKind     = "component"
	portKind          = "port"
	deviceManagerKind = "node"
	filesKind         = "files"
)

// useTerraform ends the refusal of a call that would change a deployment.
const useTerraform = "Terraform manages this domain: change the configuration, and run terraform apply."

// Server serves scripts.
type Server struct {
	// ctx ends with the server. Calls from scripts have none of their own.
	ctx    context.Context
	domain *client.Client
	// warn tells the user what a CORBA exception has no room for.
	warn    func(string)
	at      *giop.Listener
	catalog catalog
	// domFiles and devFiles stand for $SDRROOT/dom and $SDRROOT/dev.
	domFiles, devFiles face.Files
	sinks              sinks
	events             *events.Service
	listeners          listeners
	// watches has the context.CancelFunc of each property listener, by its id.
	watches sync.Map
	running sync.WaitGroup
}

// Serve answers on a listener from Listen until ctx ends. It calls ready once the domain has taken the token.
func Serve(ctx context.Context, socket net.Listener, domain *client.Client, ready func() error, warn func(string)) error {
	defer socket.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &Server{ctx: ctx, domain: domain, warn: warn, catalog: catalog{domain: domain, warn: warn, profiles: map[string]fs.FS{}}}
	if _, err := s.catalog.fetch(ctx); err != nil {
		return err
	}
	s.domFiles.Layers, s.devFiles.Layers = s.domLayers, s.devLayers
	s.listeners.byID = map[string]*listener{}
	s.events = events.New(events.Config{Domain: domain, Locate: s.locate}, nil)
	defer s.events.Close()

	server := giop.NewServer([]byte(rand.Text()), func(call giop.Unserved) {
		warn(fmt.Sprintf("a script called %.80q, which is not served", call.Interface+"."+call.Operation))
	})
	for kind, find := range map[string]func(name string) *giop.Object{
		contextKind: s.namingContext, domainKind: s.domainManager, applicationKind: s.application, componentKind: s.component,
		portKind: s.port, deviceManagerKind: s.deviceManager, filesKind: s.fileSystem, face.ChannelsKind: s.channelObject,
	} {
		server.Route(kind, func(_ *giop.Listener, name string) *giop.Object { return find(name) })
	}
	s.at = server.Serve(socket.Addr().(*net.TCPAddr).IP.String(), socket)
	// A script can get every other reference only by way of this one.
	s.at.Add("NameService", s.namingContext(""))

	s.running.Go(s.watch)
	s.running.Go(s.sweepSubscribers)
	err := ready()
	if err == nil {
		<-ctx.Done()
	}
	stop()
	server.Close()
	s.running.Wait()
	return err
}

// object makes one whose servant may return the API's errors, which a script gets as system exceptions.
func (s *Server) object(types []string, serve giop.Servant) *giop.Object {
	return &giop.Object{Types: types, Slow: true, Serve: func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		err := serve(operation, arguments, results)
		refusal, refused := errors.AsType[*api.Error](err)
		if !refused && !errors.Is(err, client.ErrUnreachable) {
			return err
		}
		s.warn(fmt.Sprintf("%.80s failed: %v", operation, err))
		if refused && (refusal.Code == api.CodeForbidden || refusal.Code == api.CodeUnauthenticated || refusal.Code == api.CodeExpired) {
			return &giop.SystemException{Name: "NO_PERMISSION"}
		}
		return &giop.SystemException{Name: "TRANSIENT"}
	}}
}

var errGone = &giop.SystemException{Name: "OBJECT_NOT_EXIST"}

// raise returns one of the many CF exceptions that have an error number and a message.
func raise(name, message string) error {
	const notPermitted = 36 // CF_EPERM
	return giop.Raise("IDL:CF/"+name+":1.0", func(e *giop.Encoder) {
		e.Ulong(notPermitted)
		e.Text(message)
	})
}

// refuseRelease is the answer to releaseObject.
func refuseRelease(name string) error {
	return giop.Raise("IDL:CF/LifeCycle/ReleaseError:1.0", func(e *giop.Encoder) {
		e.Length(1)
		e.Text(name + " was not released. " + useTerraform)
	})
}

func writeReferences(e *giop.Encoder, references []giop.IOR) {
	e.Length(len(references))
	for _, reference := range references {
		e.IOR(reference)
	}
}
