package corba

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// domainPatience is how long a component's call waits for the domain.
const domainPatience = 3 * time.Second

// view is what the node keeps for the objects that one REDHAWK component is given.
type view struct {
	files face.Files

	mu sync.Mutex
	// members is the domain's latest answer, and asked the time of the latest question.
	members []model.Member
	asked   time.Time
	// unserved lists the operations that it has been reported to call in vain.
	unserved []string
}

// routeApplications serves each REDHAWK component its DomainManager, its Application, its allocations and its files.
func (s *Server) routeApplications() {
	s.routeByInstance(face.DomainKind, func(at *giop.Listener, r supervise.Record, _ string) *giop.Object {
		return face.DomainManager{At: at, Instance: r.ID, HasApplication: !r.IsHost() && !r.IsDevice()}.Object()
	})
	s.routeByInstance(face.ApplicationKind, func(_ *giop.Listener, r supervise.Record, _ string) *giop.Object {
		members := func() []model.Member { return s.members(r) }
		application := face.Application{Name: r.Waveform, Application: r.Application, StopTimeout: r.Policy.StopTimeout, Components: members}
		return &giop.Object{Types: face.ApplicationTypes, Owner: r.ID, Slow: true, Serve: application.Serve}
	})
	s.routeByInstance(face.AllocationsKind, func(at *giop.Listener, r supervise.Record, _ string) *giop.Object {
		return face.AllocationManager{At: at, Instance: r.ID, Allocator: allocator{s, r}}.Object()
	})
	s.routeByInstance(face.FilesKind, func(at *giop.Listener, r supervise.Record, _ string) *giop.Object {
		return s.viewOf(r.ID).files.Object(at)
	})
	s.routeByInstance(face.OneFileKind, func(at *giop.Listener, r supervise.Record, name string) *giop.Object {
		return s.viewOf(r.ID).files.OneFile(at, name)
	})
}

// ReferenceOf returns the reference by which an instance reaches an event channel or a manager.
func (s *Server) ReferenceOf(r supervise.Record, served model.Plug) (string, error) {
	at, err := s.At(r.Launch.Address)
	if err != nil {
		return "", err
	}
	switch served.Manager {
	case api.DomainManager:
		return at.Reference(face.DomainKind, r.ID, face.DomainManagerID).String(), nil
	case api.FileManager:
		return at.Reference(face.FilesKind, r.ID, face.FileManagerID).String(), nil
	}
	return s.channelsOf(at, r).Channel(served.Channel).String(), nil
}

// routeByInstance serves objects whose names are an instance's id, and perhaps a slash and a rest. They end with the instance.
func (s *Server) routeByInstance(kind string, find func(at *giop.Listener, r supervise.Record, rest string) *giop.Object) {
	s.Route(kind, func(at *giop.Listener, name string) *giop.Object {
		id, rest, _ := strings.Cut(name, "/")
		r, exists := s.Record(id)
		if !exists {
			return nil
		}
		return find(at, r, rest)
	})
}

func (s *Server) viewOf(id string) *view {
	layers := func() ([]fs.FS, error) {
		r, _ := s.Record(id) // An update may change the profiles while it runs.
		return s.filesOf(r)
	}
	v, _ := s.views.LoadOrStore(id, &view{files: face.Files{Owner: id, Layers: layers}})
	return v.(*view)
}

// Forget drops what was kept for an instance that has been removed, and closes the files that it left open.
func (s *Server) Forget(id string) {
	if v, kept := s.views.LoadAndDelete(id); kept {
		v.(*view).files.Close()
	}
}

// filesOf returns the waveform's profiles and the instance's own files.
func (s *Server) filesOf(r supervise.Record) (layers []fs.FS, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), domainPatience)
	defer cancel()
	for _, hash := range []string{r.Application.Files, r.Bundle} {
		if hash != "" && err == nil {
			var dir string
			dir, err = s.Fetch(ctx, hash)
			layers = append(layers, bundleFS(dir))
		}
	}
	return layers, err
}

// HasFile reports whether an instance's file manager has a file.
func (s *Server) HasFile(r supervise.Record, name string) bool {
	layers, _ := s.filesOf(r)
	return slices.ContainsFunc(layers, func(tree fs.FS) bool {
		_, err := fs.Stat(tree, face.TreeName(name))
		return err == nil
	})
}

// bundleFS is a folder of the cache. It follows no link out of it.
type bundleFS string

func (dir bundleFS) Open(name string) (fs.File, error) {
	file, err := os.OpenInRoot(string(dir), name)
	if err != nil {
		return nil, err
	}
	return file, nil
}
