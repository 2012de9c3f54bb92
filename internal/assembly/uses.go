package assembly

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
	"terraform-provider-rh/internal/property"
)

// tunerEnd begins an end of a connection that is the device of a request, as in "tuner:rx.main".
const tunerEnd = "tuner:"

// request is a usesdevice that is to be allocated.
type request struct {
	profile.Request
	key string
	// holder names the component that it is planned with.
	holder string
	use    api.DeviceUse
	// given is what the user has written for it under uses_devices, at a path.
	given api.UsesDevice
	at    api.Path
	// writtenID is the profile's id for its tuner.
	writtenID string
}

// addUses gives the components their usesdevices, but for those that are skipped or only bound.
func (a *assembler) addUses() {
	keyed := map[string]bool{}
	for _, r := range a.sad.Requests {
		keyed[a.requestKey(r.Component, r.ID)] = true
	}
	for key := range api.Sorted(a.written.UsesDevices) {
		if !keyed[key] {
			a.fail(api.Path{"uses_devices", key}, "the profiles have no usesdevice %.80q; they have %q", key, keys(keyed))
		}
	}
	for _, r := range a.chooseImplementations(a.readRequests()) {
		if other := a.request(r.key); other != nil {
			a.fail(api.Path{"sad_file"}, "%s:%d: the usesdevice %q is also on line %d", r.File, r.Line, r.ID, other.Line)
		}
		a.requests = append(a.requests, r)
	}
	a.collocateRequests()
	a.nameAllocations()
	for _, r := range a.requests {
		if reference, bound := a.written.Bindings[r.ID]; bound {
			a.addBoundUse(r, reference)
			continue
		}
		c := a.spec.Components[r.holder]
		c.Uses = append(c.Uses, r.use)
		a.spec.Components[r.holder] = c
	}
}

func (a *assembler) requestKey(component, id string) string {
	return api.RequestKey(a.names[component], api.DeviceUse{ID: id, OfAssembly: component == ""})
}

func (a *assembler) request(key string) *request {
	if i := slices.IndexFunc(a.requests, func(r *request) bool { return r.key == key }); i >= 0 {
		return a.requests[i]
	}
	return nil
}

func (a *assembler) readRequests() (requests []*request) {
	for _, written := range a.sad.Requests {
		key := a.requestKey(written.Component, written.ID)
		r := &request{Request: written, key: key, holder: a.holderOf(written), given: a.written.UsesDevices[key], at: api.Path{"uses_devices", key}}
		if !a.isAllocated(r) {
			continue
		}
		drawsOn := api.Value(a.instances[a.names[cmp.Or(r.Component, a.sad.Controller)]], profile.Component{})
		wants, err := r.Wants(drawsOn.Properties)
		if err != nil && !a.unknown.Touch(api.Path{"properties"}) && !a.unknown.Touch(api.Path{"external_properties"}) {
			a.fail(api.Path{"sad_file"}, "%v", err)
		}
		r.use = api.DeviceUse{ID: r.ID, OfAssembly: r.Component == "", Calculated: r.Calculated, Wants: wants, Radio: api.Value(r.given.Radio, "")}
		a.override(r)
		requests = append(requests, r)
	}
	return requests
}

// isAllocated also refuses the settings that do not go with its answer.
func (a *assembler) isAllocated(r *request) bool {
	_, bound := a.written.Bindings[r.ID]
	_, set := a.written.UsesDevices[r.key]
	skipped, allocate := slices.Contains(a.written.Skip, r.ID), api.Value(r.given.Allocate, !bound)
	switch {
	case a.unknown.Cover(api.Path{"bindings"}) || a.unknown.Cover(r.at.To("allocate")):
	case skipped && set:
		a.fail(r.at, "%.80q is skipped", r.ID)
	case !bound && (!allocate || r.given.SPDFile != nil):
		a.fail(r.at, "allocate and spd_file are for a device that is given by bindings. To do without the device, use skip")
	case bound && r.given.Radio != nil:
		a.fail(r.at.To("radio"), "%.80q is bound, so it has its device already", r.ID)
	case bound && !allocate && !reflect.DeepEqual(r.given, api.UsesDevice{Allocate: r.given.Allocate}):
		a.fail(r.at, "nothing is allocated on a bound device without allocate = true")
	case bound && !set:
		a.Remarks = append(a.Remarks, profile.Remark{File: r.File, Line: r.Line, Text: "nothing is allocated for the bound usesdevice " + r.key +
			". Set allocate = true for it in uses_devices, or allocate = false to say that you do it yourself"}.String())
	}
	return allocate && !skipped
}

// holderOf picks, for one of the SAD's own, a component that is connected to the device, since that must be able to reach it.
func (a *assembler) holderOf(r profile.Request) string {
	holder := r.Component
	for _, c := range a.sad.Connections {
		if c.Uses.Outside == r.ID || c.Provides.Outside == r.ID {
			holder = cmp.Or(holder, c.Uses.Component, c.Provides.Component)
		}
	}
	return a.names[cmp.Or(holder, a.sad.Controller, a.sad.Components[0].ID)]
}

// chooseImplementations keeps the requests of each component's first implementation, and
// takes from the component the implementations that ask for anything else.
func (a *assembler) chooseImplementations(requests []*request) []*request {
	usesOf := func(name, implementation string) (uses []api.DeviceUse) {
		for _, r := range requests {
			if r.holder == name && r.Implementation == implementation {
				uses = append(uses, r.use)
			}
		}
		return uses
	}
	first := map[string]string{}
	for name, c := range api.Sorted(a.spec.Components) {
		if len(c.Implementations) == 0 {
			continue
		}
		first[name] = c.Implementations[0].ID
		c.Implementations = slices.DeleteFunc(c.Implementations, func(i api.Implementation) bool {
			differs := !reflect.DeepEqual(usesOf(name, i.ID), usesOf(name, first[name]))
			if differs {
				a.Remarks = append(a.Remarks, api.Printable("Implementation "+i.ID+" of "+name+" is not used, as its usesdevices differ from those of "+first[name]+
					". To choose one, set implementation in its entry of components."))
			}
			return differs
		})
		a.spec.Components[name] = c
	}
	return slices.DeleteFunc(requests, func(r *request) bool { return r.Implementation != "" && r.Implementation != first[r.holder] })
}

// isBoundOrSkipped reports whether the user has taken a device or a service out of the domain's hands.
func (a *assembler) isBoundOrSkipped(name string) bool {
	_, bound := a.written.Bindings[name]
	return bound || slices.Contains(a.written.Skip, name)
}

// joinCollocations returns the SAD's, with those that name the same usesdevice made one, as they all go to its device's node.
// The one that they become has the name of the first, and the sum of their floors.
func (a *assembler) joinCollocations() (joined []profile.Collocation) {
	shareADevice := func(one, other profile.Collocation) bool {
		return slices.ContainsFunc(one.Devices, func(ref profile.UsesDevice) bool {
			return !a.isBoundOrSkipped(ref.ID) && slices.ContainsFunc(other.Devices, func(o profile.UsesDevice) bool { return o.ID == ref.ID })
		})
	}
	for _, c := range a.sad.Collocations {
		for i, earlier := range slices.Backward(joined) {
			if !shareADevice(earlier, c) {
				continue
			}
			earlier.Members, earlier.Devices = slices.Concat(earlier.Members, c.Members), slices.Concat(earlier.Devices, c.Devices)
			if c.Cores != nil {
				earlier.Cores = new(api.Value(earlier.Cores, 0) + *c.Cores)
			}
			c, joined = earlier, slices.Delete(joined, i, i+1)
		}
		joined = append(joined, c)
	}
	return joined
}

// collocateRequests puts each request that a usesdeviceref names with a member of that collocation.
func (a *assembler) collocateRequests() {
	for _, c := range a.sad.Collocations {
		for _, ref := range c.Devices {
			r := a.request(ref.ID)
			switch {
			case a.isBoundOrSkipped(ref.ID):
				a.Remarks = append(a.Remarks, profile.Remark{File: ref.File, Line: ref.Line, Text: "the collocation is not tied to a node, as " + ref.ID + " is bound or skipped"}.String())
			case r == nil:
				a.fail(api.Path{"sad_file"}, "%s:%d: the usesdeviceref %q names no usesdevice of the SAD", ref.File, ref.Line, ref.ID)
			default:
				r.holder, r.use.Collocated = a.names[c.Members[0]], true
			}
		}
	}
}

// addBoundUse matches the request here, as the domain knows nothing of its device.
func (a *assembler) addBoundUse(r *request, reference string) {
	if a.unknown.Cover(api.Path{"bindings", r.ID}) || a.unknown.Touch(r.at) {
		return
	}
	if !api.IsReference(reference) {
		a.fail(api.Path{"bindings", r.ID}, "a device that is to be allocated must be given by an IOR or a corbaname")
	}
	wants, offered, advice := r.use.Wants, property.FrontendAllocations(), ", as far as is known without its spd_file"
	if r.given.SPDFile == nil {
		// The binding has chosen the device, so what kind it is need not be asked.
		wants = slices.DeleteFunc(wants, func(w api.Want) bool { return w.ID == property.DeviceKindID || w.ID == property.DeviceModelID })
	} else {
		var err error
		if offered, err = profile.ReadAllocationProperties(a.sdrroot, *r.given.SPDFile); err != nil {
			a.fail(r.at.To("spd_file"), "%v", err)
			return
		}
		advice = ""
	}
	properties, err := property.Match(wants, offered)
	if err != nil {
		a.fail(r.at, "the device %v%s", err, advice)
	}
	a.spec.Assembly.BoundUses = append(a.spec.Assembly.BoundUses, api.BoundUse{Key: r.key, Component: r.holder, Reference: reference, Properties: properties})
}

// domainEnd returns the end for a device or a service that the domain is to find. It reports false for any other.
func (a *assembler) domainEnd(end profile.End) (api.End, bool) {
	key := a.requestKey(end.User, end.Outside)
	switch {
	case end.IsDevice() && a.request(key) != nil:
		return api.End{Request: key, Port: end.Port}, true
	case a.isBoundOrSkipped(end.Outside) || a.unknown.Cover(api.Path{"bindings"}) || a.unknown.Touch(api.Path{"skip"}):
	case end.IsManager():
		return api.End{Manager: end.Kind}, true
	case end.Kind == "servicename":
		return api.End{Service: end.Outside, Port: end.Port}, true
	case end.Kind == "servicetype":
		return api.End{ServiceType: end.Outside, Port: end.Port}, true
	case end.IsDevice() && a.Problems == nil:
		a.fail(api.Path{"sad_file"}, "%s: a connection names the usesdevice %q in <%s>, and there is no such usesdevice", a.sad.File, end.Outside, end.Kind)
	}
	return api.End{}, false
}

// writtenTunerEnd reads an end that begins with tunerEnd.
func (a *assembler) writtenTunerEnd(text string, port *string, at api.Path) api.End {
	key := strings.TrimPrefix(text, tunerEnd)
	if a.request(key) == nil && a.spec.HolderOf(key) == "" && !a.unknown.Touch(api.Path{"components"}) {
		a.fail(at, `%.80q is neither a usesdevice that is allocated, nor "COMPONENT.NAME" for one of a component's tuners`, key)
	}
	return api.End{Request: key, Port: api.Value(port, "")}
}

// connectionID gives a connection the id of its tuner's allocation, since a FRONTEND device sends a tuner's
// data only to the connection with that id. isTaken says whether the link's uses port has an id already.
func (a *assembler) connectionID(link api.Link, isTaken func(id string) bool) string {
	key := cmp.Or(link.Uses.Request, link.Provides.Request)
	allocationID, writtenID := api.QualifiedID(key, a.spec.Name), ""
	if r := a.request(key); r != nil {
		allocationID, writtenID = r.use.AllocationID, r.writtenID
	}
	// Where the SAD gives that id to no connection of the port, the first one gets it.
	unclaimed := !isTaken(allocationID) && !slices.ContainsFunc(a.sad.Connections, func(c profile.Connection) bool {
		return c.ID == writtenID && a.requestKey(c.Uses.User, c.Uses.Outside) == key && c.Uses.Port == link.Uses.Port
	})
	switch {
	case allocationID != "" && (link.ID == writtenID || link.Uses.Request != "" && unclaimed):
		return allocationID
	// Many waveforms may take from one port, and from one configuration.
	case link.Uses.Waveform != "" || link.Uses.Request != "" || link.Uses.IsService():
		return api.QualifiedID(link.ID, a.spec.Name)
	}
	return link.ID
}

// withRequests adds to what was read from the files the usesdevices that are allocated, which is all that can matter of them.
func (a *assembler) withRequests(read any) any {
	for _, r := range a.requests {
		read = []any{read, r.Text, r.use.Collocated, r.holder}
	}
	return read
}
