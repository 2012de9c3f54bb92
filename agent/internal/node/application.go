package node

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/wait"
)

const (
	// membersLifetime keeps a component that polls its Application from loading the domain.
	membersLifetime = time.Second
	// domainPatience is how long a component's call waits for the domain.
	domainPatience = 3 * time.Second
	// registrationPatience is well below the time that a component has to be initialized.
	registrationPatience = 10 * time.Second
	registrationPoll     = 20 * time.Millisecond
)

// applicationView is what the node keeps for the objects that one REDHAWK component is given.
type applicationView struct {
	files face.Files

	mu sync.Mutex
	// members is the domain's latest answer, and asked the time of the latest question.
	members []model.Member
	asked   time.Time
}

// routeApplications serves each REDHAWK component its DomainManager, its Application, its allocations and its files.
func (n *Node) routeApplications() {
	n.routeByInstance(face.DomainKind, func(at *giop.Listener, in *instance, _ string) *giop.Object {
		r := in.record()
		return face.DomainManager{At: at, Instance: r.ID, HasApplication: r.Application.Profile != "" && !r.IsDevice()}.Object()
	})
	n.routeByInstance(face.ApplicationKind, func(_ *giop.Listener, in *instance, _ string) *giop.Object {
		r := in.record()
		application := face.Application{Name: r.Waveform, Application: r.Application, StopTimeout: r.Policy.StopTimeout, Components: in.members}
		return &giop.Object{Types: face.ApplicationTypes, Owner: r.ID, Slow: true, Serve: application.Serve}
	})
	n.routeByInstance(face.AllocationsKind, func(at *giop.Listener, in *instance, _ string) *giop.Object {
		return face.AllocationManager{At: at, Instance: in.record().ID, Allocator: allocator{in}}.Object()
	})
	n.routeByInstance(face.FilesKind, func(at *giop.Listener, in *instance, _ string) *giop.Object {
		return in.view().files.Object(at)
	})
	n.routeByInstance(face.OneFileKind, func(at *giop.Listener, in *instance, name string) *giop.Object {
		return in.view().files.OneFile(at, name)
	})
}

// routeByInstance serves objects whose names are an instance's id, and perhaps a slash and a rest. They end with the instance.
func (n *Node) routeByInstance(kind string, find func(at *giop.Listener, in *instance, rest string) *giop.Object) {
	n.corba.Route(kind, func(at *giop.Listener, name string) *giop.Object {
		id, rest, _ := strings.Cut(name, "/")
		in := n.instance(id)
		if in == nil {
			return nil
		}
		return find(at, in, rest)
	})
}

func (in *instance) view() *applicationView {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.application == nil {
		layers := func() ([]fs.FS, error) { return in.node.filesOf(in.record()) }
		in.application = &applicationView{files: face.Files{Owner: in.machine.Record().ID, Layers: layers}}
	}
	return in.application
}

// closeFiles closes what an instance that has ended left open.
func (in *instance) closeFiles() {
	in.mu.Lock()
	view := in.application
	in.mu.Unlock()
	if view != nil {
		view.files.Close()
	}
}

// fetchChangedProfiles gets the files of an update that leaves an instance running, so that it can
// read them while the domain is away. If that fails, its next call tries again.
func (n *Node) fetchChangedProfiles(ctx context.Context, in *instance, hash string) {
	if hash != "" && hash != in.record().Application.Files {
		n.running.Go(func() { _ = n.cache.fetch(ctx, hash) })
	}
}

// filesOf returns the waveform's profiles and the instance's own files.
func (n *Node) filesOf(r supervise.Record) (layers []fs.FS, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), domainPatience)
	defer cancel()
	for _, hash := range []string{r.Application.Files, r.Bundle} {
		if hash != "" && err == nil {
			err = n.cache.fetch(ctx, hash)
			layers = append(layers, bundleFS(filepath.Join(n.cache.bundles, hash)))
		}
	}
	return layers, err
}

// hasFile reports whether an instance's file manager has a file.
func (n *Node) hasFile(r supervise.Record, name string) bool {
	layers, _ := n.filesOf(r)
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

// members returns the components of the instance's waveform. The node knows its own
// better than the domain does, and while the domain is away may know no others.
func (in *instance) members() []model.Member {
	n, self := in.node, in.record()
	if self.Status.IOR == "" {
		n.awaitPeers(self)
	}
	members := in.view().membersFromDomain(n, self)
	for _, r := range n.componentsOf(self.Waveform) {
		if !r.Launched {
			continue
		}
		i := slices.IndexFunc(members, func(m model.Member) bool { return m.ID == r.Launch.ID })
		if i < 0 {
			i, members = len(members), append(members, model.Member{ID: r.Launch.ID, NameBinding: r.Launch.NameBinding, Profile: r.Launch.Profile})
		}
		m := &members[i]
		m.Node, m.PID, m.Started = n.Name, cmp.Or(r.HostProcess.PID, r.Process.PID), r.Status.Started
		m.IOR = cmp.Or(r.Status.IOR, n.sca.Registered(r.ID))
	}
	slices.SortFunc(members, func(a, b model.Member) int { return strings.Compare(a.ID, b.ID) })
	return members
}

// componentsOf returns the records of a waveform's REDHAWK components on this node.
func (n *Node) componentsOf(waveform string) (records []supervise.Record) {
	for _, in := range n.allInstances() {
		if r := in.record(); r.Waveform == waveform && r.Launch != nil && !r.IsHost() {
			records = append(records, r)
		}
	}
	return records
}

// awaitPeers waits until those in their first launch have registered. REDHAWK initializes none
// before all have registered. Here only one that asks for the others while it is initialized has to wait.
func (n *Node) awaitPeers(self supervise.Record) {
	ctx, cancel := context.WithTimeout(n.corba.Context(), registrationPatience)
	defer cancel()
	awaited := func(r supervise.Record) bool {
		launching := r.Goal == model.GoalRun && !r.Ending && !r.Status.State.Over() && r.Status.Restarts == 0
		return launching && r.ID != self.ID && r.SpeaksCORBA() && r.Status.IOR == "" && n.sca.Registered(r.ID) == ""
	}
	for ctx.Err() == nil && slices.ContainsFunc(n.componentsOf(self.Waveform), awaited) {
		wait.For(ctx, registrationPoll)
	}
}

func (v *applicationView) membersFromDomain(n *Node, r supervise.Record) []model.Member {
	v.mu.Lock()
	defer v.mu.Unlock()
	if time.Since(v.asked) > membersLifetime {
		ctx, cancel := context.WithTimeout(context.Background(), domainPatience)
		defer cancel()
		members, err := nodeclient.Members(ctx, n.Domain, r.Waveform, r.ID)
		if err == nil {
			v.members = members
		}
		v.asked = time.Now()
	}
	return slices.Clone(v.members)
}
