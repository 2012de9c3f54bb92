// Package sca is the driver for REDHAWK components. It launches them as a GPP
// would, and controls them over CORBA as a DomainManager would.
package sca

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/driver/exec"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// How long a component has to answer a call, and to let go.
const (
	callTimeout    = 30 * time.Second
	releaseTimeout = 3 * time.Second
)

// Driver runs executables through the exec driver, and shared libraries in a ComponentHost.
type Driver struct {
	driver.Node
	exec exec.Driver
	// registered holds, by instance, the reference of each launch that has registered.
	registered sync.Map
	// arrivals holds, by instance, the *arrival of each device or service that has yet to register.
	arrivals sync.Map
}

// New returns a driver.
func New(node driver.Node) *Driver { return &Driver{Node: node, exec: exec.Driver{Node: node}} }

// component is a copy of a record, in which the calls to a component note what they have done.
type component struct{ supervise.Record }

// run adds to a process or a guest what CORBA needs.
type run struct {
	driver.Run
	driver *Driver
	// registration is nil unless this agent launched a component that registers.
	registration registration
}

// registration waits for the object of one launch, until its Cancel.
type registration interface {
	// Context is the object that the launch is to register with.
	Context() cf.Object
	Done() <-chan cf.Object
	Cancel()
}

// Prepare makes a shared library wait for its host, and a part of a composite device for its parent.
func (d *Driver) Prepare(r supervise.Record) supervise.Done {
	if r.Hosted() {
		return d.findHost(r)
	}
	if r.Parent() != (api.End{}) {
		return d.findParent(r)
	}
	return d.exec.Prepare(r)
}

// Launch starts an executable. A shared library is loaded by SetUp, which can be cancelled.
func (d *Driver) Launch(r supervise.Record) (driver.Run, error) {
	launched := &run{driver: d}
	var registrar cf.Object
	var err error
	if r.SpeaksCORBA() || r.Hosted() {
		launched.registration, err = d.expect(r)
		if err != nil {
			return nil, err
		}
		registrar = launched.registration.Context()
	}
	if r.Hosted() {
		launched.Run = d.guestRun(r)
		return launched, nil
	}
	launched.Run, err = d.start(component{r}, registrar)
	if err != nil {
		launched.cancelRegistration()
		return nil, err
	}
	launched.Run = d.withParent(r, launched.Run)
	return launched, nil
}

// expect prepares for the registration of one launch.
func (d *Driver) expect(r supervise.Record) (registration, error) {
	at, err := d.CORBA.At(r.Launch.Address)
	if err != nil {
		return nil, err
	}
	if r.IsDevice() {
		return d.expectDevice(at, r.ID), nil
	}
	var domainManager giop.IOR
	if !r.Application.Unaware && !isFileWriter(r) {
		domainManager = at.Reference(face.DomainKind, r.ID, face.DomainManagerID)
	}
	return cf.Expect(at, r.ID, at.Reference(face.ApplicationKind, r.ID, face.ApplicationID), domainManager), nil
}

// isFileWriter reports whether a component is rh.FileWriter, which must get no DomainManager. With one, it
// sends its recordings to whichever domain omniNames lists last, and loses them when that is switched off.
// Without, it writes them on its own node.
func isFileWriter(r supervise.Record) bool {
	return path.Base(r.Launch.Profile) == "FileWriter.spd.xml"
}

// Registered returns an instance's reference, which its record has only once it is initialized, or "".
func (d *Driver) Registered(id string) string {
	stored, _ := d.registered.Load(id)
	object, _ := stored.(cf.Object)
	return string(object)
}

func (d *Driver) start(r component, registrar cf.Object) (driver.Run, error) {
	spec, err := d.exec.Spec(r.Record)
	if err != nil {
		return nil, err
	}
	err = d.configureORB(spec, r)
	if err != nil {
		return nil, err
	}
	addRedhawkEnv(spec.Env, r)
	spec.Command = []string{filepath.Join(r.Status.WorkDir, r.Launch.Code.EntryPoint)}
	parameters := component.parameters
	if r.IsDevice() {
		parameters = d.deviceParameters
	}
	for _, pair := range parameters(r, registrar, d.locator(r, spec.Env["SDRROOT"])) {
		spec.Command = append(spec.Command, pair[:]...)
	}
	return d.exec.Start(r.Record, spec)
}

// Environment adds the component's installation of REDHAWK.
func (d *Driver) Environment(r supervise.Record) process.Spec {
	spec := d.exec.Environment(r)
	addRedhawkEnv(spec.Env, component{r})
	return spec
}

// Attach makes no call to the component, and serves again the objects that an earlier agent gave it.
func (d *Driver) Attach(r supervise.Record) (driver.Run, error) {
	_, _ = d.CORBA.At(r.Launch.Address) // It logs the loss of the earlier port, and the component runs on without it.
	if r.Hosted() {
		return &run{Run: d.guestRun(r), driver: d}, nil
	}
	attached, err := d.exec.Attach(r)
	if err != nil {
		return nil, err
	}
	return &run{Run: d.withParent(r, attached), driver: d}, nil
}

// Control returns what it has done to the component, even if it failed halfway.
func (d *Driver) Control(ctx context.Context, action supervise.Action, record supervise.Record, current driver.Run) supervise.Done {
	r := &component{record}
	r.Connections, r.Session.Values = maps.Clone(r.Connections), maps.Clone(r.Session.Values)
	var done supervise.Done
	switch action {
	case supervise.SetUp:
		done = d.setUp(ctx, r, current.(*run))
	case supervise.Connect:
		done = d.connect(ctx, r)
	case supervise.Configure:
		done = r.configureAndStart(ctx)
	case supervise.Check:
		done = r.check(ctx)
	case supervise.Inspect:
		done = r.inspect(ctx)
	case supervise.Allocate, supervise.Deallocate:
		done = r.callDevice(ctx)
	case supervise.Release:
		d.release(ctx, r, current)
	case supervise.Disconnect:
		r.disconnectOthers(ctx)
	}
	done.Component = r.ComponentState()
	return done
}

// Query gives an empty reference for a port that the component does not hand out.
func (d *Driver) Query(ctx context.Context, record supervise.Record, properties, ports []string) (driver.Reading, error) {
	reading := driver.Reading{Ports: map[string]string{}}
	portsCtx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	for _, name := range ports {
		reference, _ := port(portsCtx, model.Plug{Reference: record.Status.IOR, Port: name})
		reading.Ports[name] = string(reference)
	}
	var err error
	reading.Values, err = (&component{record}).query(ctx, properties)
	return reading, err
}

func (r *run) Stop(ctx context.Context, record supervise.Record, signalled bool) (killed bool, err error) {
	r.cancelRegistration()
	r.driver.registered.Delete(record.ID)
	// A guest that was never set up, or has failed its checks, has had no release, which would have unloaded it.
	if record.Hosted() && (record.Status.IOR == "" || !record.Ending) {
		r.driver.unload(ctx, record)
	}
	killed, err = r.Run.Stop(ctx, record, signalled)
	if err == nil && record.SpeaksCORBA() && !record.Hosted() {
		r.driver.removeHeap(record.Process.PID)
	}
	return killed, err
}

func (r *run) cancelRegistration() {
	if r.registration != nil {
		r.registration.Cancel()
	}
}

// within makes a call with a time limit, which its error then names.
func within(ctx context.Context, timeout time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := call(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w after %s", err, timeout)
	}
	return err
}
