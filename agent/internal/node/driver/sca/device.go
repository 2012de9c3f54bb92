package sca

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// A device or a service is a component that gets other arguments, and that registers with a DeviceManager.

// managerKind is the kind of the DeviceManagers on the node's server. Each is named after the instance that it was given to.
const managerKind = "devicemanager"

// RouteDeviceManagers serves each device and service its DeviceManager.
func (d *Driver) RouteDeviceManagers() { d.CORBA.Route(managerKind, d.manager) }

// arrival is the registration of one launch of a device or a service.
type arrival struct {
	manager cf.Object
	object  chan cf.Object
	// over is closed when the set-up has ended, however it did.
	over   chan struct{}
	cancel func()
}

func (a *arrival) Context() cf.Object     { return a.manager }
func (a *arrival) Done() <-chan cf.Object { return a.object }
func (a *arrival) Cancel()                { a.cancel() }

// expectDevice prepares for the registration of one launch.
func (d *Driver) expectDevice(at *giop.Listener, id string) *arrival {
	a := &arrival{manager: cf.Object(at.Reference(managerKind, id, cf.DeviceManagerID).String()), object: make(chan cf.Object), over: make(chan struct{})}
	a.cancel = sync.OnceFunc(func() {
		d.arrivals.CompareAndDelete(id, a)
		close(a.over)
	})
	d.arrivals.Store(id, a)
	return a
}

// admit answers a registration only after the set-up, as REDHAWK does: a C++ device takes
// the values that its allocation properties then have for its full capacity.
func (d *Driver) admit(id string, object cf.Object) bool {
	expected, found := d.arrivals.LoadAndDelete(id)
	if !found {
		// It may repeat its registration.
		r, _ := d.Record(id)
		return object.Same(cf.Object(cmp.Or(r.Status.IOR, d.Registered(id))))
	}
	a := expected.(*arrival)
	select {
	case a.object <- object:
		<-a.over
		return true
	case <-a.over:
		return false
	}
}

// manager returns the DeviceManager of an instance, or nil. It lists only the devices of the same rh_device.
func (d *Driver) manager(at *giop.Listener, id string) *giop.Object {
	r, exists := d.Record(id)
	if !exists || !r.IsDevice() {
		return nil
	}
	return cf.DeviceManager{
		Identifier: cmp.Or(r.Application.ID, r.Waveform), Label: r.Waveform, Profile: r.Application.Profile,
		Domain: at.Reference(face.DomainKind, id, face.DomainManagerID), Files: at.Reference(face.FilesKind, id, face.FileSystemID),
		Register: func(object cf.Object) bool { return d.admit(id, object) },
		Members: func() (members []cf.Registered) {
			for _, sibling := range d.registeredDevices(r.Waveform) {
				member := cf.Registered{Reference: cf.Object(sibling.Status.IOR)}
				if sibling.Launch.Device.Service {
					member.Name = sibling.Launch.NameBinding
				}
				members = append(members, member)
			}
			return members
		},
	}.Object(id)
}

// registeredDevices returns the devices and services of an rh_device that are up on this node.
func (d *Driver) registeredDevices(name string) []supervise.Record {
	records := slices.DeleteFunc(d.Records(), func(r supervise.Record) bool {
		return r.Waveform != name || !r.IsDevice() || r.Ending || r.Status.IOR == "" || !process.Identity(r.Process).Alive()
	})
	slices.SortFunc(records, func(a, b supervise.Record) int { return cmp.Compare(a.Component, b.Component) })
	return records
}

// parentOf returns the composite device that r is a part of, if that is up.
func (d *Driver) parentOf(r supervise.Record) (supervise.Record, bool) {
	parent := r.Parent()
	for _, candidate := range d.registeredDevices(cmp.Or(parent.Waveform, r.Waveform)) {
		if candidate.Component == cmp.Or(parent.Component, parent.Port) {
			return candidate, true
		}
	}
	return supervise.Record{}, false
}

// findParent is Prepare for a part of a composite device.
func (d *Driver) findParent(r supervise.Record) supervise.Done {
	parent, up := d.parentOf(r)
	if !up {
		return supervise.Done{Outcome: supervise.Later, Cause: "is waiting for its parent, the device " + cmp.Or(r.Parent().Waveform, r.Parent().Component)}
	}
	done := d.exec.Prepare(r)
	done.Site.Host = parent.Process
	return done
}

// deviceParameters are the ID VALUE pairs that a DeviceManager gives a device or a service.
func (d *Driver) deviceParameters(r component, manager cf.Object, locate locator) [][2]string {
	var p pairs
	l := r.Launch
	if l.Device.Service {
		p.add("SERVICE_NAME", l.NameBinding)
	} else {
		p.add("PROFILE_NAME", l.Profile)
		p.add("DEVICE_ID", l.ID)
		p.add("DEVICE_LABEL", l.NameBinding)
		parent, _ := d.parentOf(r.Record) // If it has just ended, this run ends with it.
		p.add("COMPOSITE_DEVICE_IOR", parent.Status.IOR)
		channel, _ := d.CORBA.ReferenceOf(r.Record, model.Plug{Channel: api.IDMChannel}) // The listener that it needs has made the manager's reference.
		p.add("IDM_CHANNEL_IOR", channel)
	}
	p.addLogging(r, locate)
	p.add("DOM_PATH", face.DomainName+"/"+r.Waveform)
	p.addProperties(r)
	p.add("DEVICE_MGR_IOR", string(manager))
	return p
}

// initializeDevice follows initializeProperties. Unlike a component, a device is configured before it is
// connected, and a service gets only the calls that it supports.
func initializeDevice(ctx context.Context, object cf.Object, r *component, given map[string]json.RawMessage) error {
	err := within(ctx, callTimeout, object.Initialize)
	if err != nil && (!r.Launch.Device.Service || !errors.Is(err, cf.ErrUnsupported)) {
		return err
	}
	configured := slices.DeleteFunc(r.Properties(), func(p api.Property) bool { return !p.Configured || p.Value == nil })
	for _, p := range configured {
		given[p.ID] = p.Value
	}
	r.Session.Configured = true
	if len(configured) == 0 {
		return nil
	}
	return within(ctx, callTimeout, func(ctx context.Context) error { return object.Configure(ctx, configured) })
}

// withParent makes the run of a part of a composite device end with its parent's process,
// since the part holds that one's reference and only a new launch adds it to another.
func (d *Driver) withParent(r supervise.Record, own driver.Run) driver.Run {
	if !r.IsDevice() || r.HostProcess.PID == 0 {
		return own
	}
	return &partRun{own, d.guestRun(r)}
}

type partRun struct {
	driver.Run
	parent guestRun
}

var errParentEnded = errors.New("was stopped, as its parent device had ended")

func (p *partRun) Wait(ctx context.Context) (supervise.Exit, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		_, _ = p.parent.Wait(ctx)
		cancel(errParentEnded) // If ctx has ended already, its cause stays.
	}()
	exit, err := p.Run.Wait(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errParentEnded) {
		return supervise.Exit{Cause: errParentEnded.Error()}, nil
	}
	return exit, err
}
