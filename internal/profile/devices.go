package profile

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// The repository ids of the interfaces that decide which calls a service gets.
const (
	resourceID    = "IDL:CF/Resource:1.0"
	propertySetID = "IDL:CF/PropertySet:1.0"
	emitterID     = "IDL:CF/PropertyEmitter:1.0"
)

// Device is what the files say of a component that is a device or a service.
type Device struct {
	Service bool `json:"service,omitempty"`
	// Interfaces are the repository ids that it supports.
	Interfaces []string `json:"interfaces,omitempty"`
	// Actions has the action of each property of the kind allocation, by id.
	Actions map[string]string `json:"actions,omitempty"`
	// Parent is the id of the composite device that it is a part of.
	Parent string `json:"parent,omitempty"`
}

// Allocates reports whether a property is of the kind allocation. d is nil for a waveform's component.
func (d *Device) Allocates(id string) bool { return d != nil && d.Actions[id] != "" }

// IsGPP tells REDHAWK's own executable device by the path of its SPD.
func IsGPP(spd string) bool { return strings.Contains(strings.ToUpper(path.Base(spd)), "GPP") }

// startDevices is start for the files of devices, whose soft packages are under dom.
func startDevices(sdrroot, file, rootName string) (*assembly, *element, error) {
	r, name, root, err := start(sdrroot, "dev", file)
	if err != nil {
		return nil, nil, err
	}
	r.libraries = newReader("dom", "")
	r.libraries.documents = r.documents
	if r.root != "" {
		r.libraries.root = realPath(filepath.Join(cmp.Or(sdrroot, filepath.Dir(r.root)), "dom"))
	}
	a := newAssembly(r, name, root)
	return a, root, root.mustBe(rootName)
}

func (a *assembly) finishDevices() *Waveform {
	a.remarks = append(a.remarks, a.libraries.remarks...)
	a.Remarks = a.finalRemarks()
	return &a.Waveform
}

// ReadDevice reads the SPD of a device or a service, which is found as by ReadDCD. The result
// has one component, whose id is api.LoneDevice or api.LoneService.
func ReadDevice(sdrroot, file string) (*Waveform, error) {
	a, root, err := startDevices(sdrroot, file, "softpkg")
	if err != nil {
		return nil, err
	}
	if IsGPP(a.name) {
		return nil, root.errorf("the GPP is never run, as the agent does its work. Give its DCD to the rh_node as dcd_file")
	}
	// One that is not installed has its files beside it.
	installed, err := a.locate(a.name)
	if err != nil || installed.info == nil || realPath(installed.disk) != realPath(root.file) {
		a.root = realPath(filepath.Dir(root.file))
	}
	// It is read as if a DCD had named it.
	local := &element{name: "localfile", attributes: []attribute{{name: "name", value: a.Path}}, file: root.file, line: root.line}
	c, err := a.readDeviceInstance(&element{children: []*element{local}}, nil)
	if err != nil {
		return nil, err
	}
	c.ID, c.Line = api.LoneDevice, root.line
	if c.Device.Service {
		c.ID = api.LoneService
	}
	a.Components, a.Controller = []Component{c}, c.ID
	return a.finishDevices(), nil
}

// ReadDevices reads the devices and services of a DCD, and their connections. It leaves out the
// GPP, and those whose id or usage name is in skip.
func ReadDevices(sdrroot, file string, skip []string) (*Waveform, error) {
	a, root, err := startDevices(sdrroot, file, dcdRoot)
	if err != nil {
		return nil, err
	}
	if a.files, err = componentFiles(root); err != nil {
		return nil, err
	}
	root.child("devicemanagersoftpkg").skip()
	root.child("domainmanager").skip()
	left, err := a.readDevicePlacements(root.child("partitioning").all("componentplacement"), skip)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(a.checkParents(), a.readConnections(root)); err != nil {
		return nil, err
	}
	a.Connections = slices.DeleteFunc(a.Connections, func(c Connection) bool {
		dropped := left[c.Uses.Outside] || left[c.Provides.Outside]
		if dropped {
			a.remarks = append(a.remarks, Remark{File: root.file, Line: c.Line, Text: "the connection " + c.ID + " is not made, as one of its ends is not run"})
		}
		return dropped
	})
	return a.finishDevices(), nil
}

// readDevicePlacements returns the ids and the usage names of the instances that it leaves out.
func (a *assembly) readDevicePlacements(placements []*element, skip []string) (left map[string]bool, err error) {
	parents := map[string]bool{}
	for _, placement := range placements {
		parents[placement.child("compositepartofdevice").attr("refid")] = true
	}
	left, hasGPP := map[string]bool{}, false
	for _, placement := range placements {
		holder, err := placedFile(a.files, placement)
		if err != nil {
			return nil, err
		}
		for _, instance := range placement.all("componentinstantiation") {
			names := []string{instance.attr("id"), cmp.Or(instance.child("usagename").content(), instance.attr("id"))}
			skipped := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(skip, name) })
			a.Skipped = append(a.Skipped, skipped...)
			d, err := a.classify(holder)
			if err != nil && len(skipped) == 0 {
				return nil, err
			}
			// An rh_node stands for the first executable device, whatever its name.
			executes := d.executable && !d.service
			isGPP := executes && (IsGPP(d.spd.name) || !hasGPP && !parents[names[0]])
			hasGPP = hasGPP || executes
			if isGPP || len(skipped) > 0 {
				instance.skip()
				left[names[0]], left[names[1]] = true, true
				a.remarkRoutinely(instance, "%q is not run, as it is skipped or the agent does its work", names[1])
				continue
			}
			c, err := a.readDeviceInstance(holder, instance)
			if err != nil {
				return nil, err
			}
			if earlier := a.component(c.ID); earlier != nil {
				return nil, instance.errorf("the componentinstantiation %q is also on line %d", c.ID, earlier.Line)
			}
			c.NameBinding, c.Device.Parent = names[1], placement.child("compositepartofdevice").attr("refid")
			a.Components = append(a.Components, c)
		}
	}
	delete(left, "")
	return left, nil
}

// classify uses a reader of its own, since readDevice spares the files that it reads from remarks.
func (a *assembly) classify(holder *element) (device, error) {
	return newReader(a.area, a.root).readDevice(holder, a.name)
}

// readDeviceInstance reads the SPD that holder names. instance is nil if there is no DCD.
func (a *assembly) readDeviceInstance(holder, instance *element) (Component, error) {
	pkg, err := a.readPackage(holder, a.name, nil)
	if err != nil {
		return Component{}, err
	}
	c, err := a.readComponent(pkg, instance)
	if err == nil && c.Device == nil {
		err = pkg.root.errorf("this is neither a device nor a service, by the componenttype of its SCD")
	}
	return c, err
}

// checkParents refuses a composite device that is not run, or that is a part of itself.
func (a *assembly) checkParents() error {
	for _, c := range a.Components {
		for depth, id := 0, c.Device.Parent; id != ""; depth, id = depth+1, a.component(id).Device.Parent {
			switch {
			case a.component(id) == nil:
				return &Error{a.File, c.Line, c.NameBinding + " is a part of the device " + id + ", which is not run. Skip both, or neither"}
			case depth == len(a.Components):
				return &Error{a.File, c.Line, c.NameBinding + " is a part of devices that are parts of each other"}
			}
		}
	}
	return nil
}

// describeDevice sets c.Device if the SCD is that of a device or a service.
func describeDevice(c *Component, scd *element) {
	kind := scd.child("componenttype").content()
	if !slices.Contains([]string{"device", "loadabledevice", "executabledevice", "service"}, kind) {
		return
	}
	d := &Device{Service: kind == "service", Interfaces: interfacesOf(scd)}
	supports := func(id string) bool { return slices.Contains(d.Interfaces, id) }
	c.Device, c.Compliant = d, true
	c.Resource = !d.Service || supports(resourceID)
	c.Configurable = c.Resource || supports(propertySetID) || supports(emitterID)
}

// interfacesOf returns the interfaces that an SCD's component supports, with those that they inherit from.
func interfacesOf(scd *element) (ids []string) {
	for _, e := range append(scd.all("componentrepid"), scd.child("componentfeatures").all("supportsinterface")...) {
		ids = appendNew(ids, repositoryID(e))
	}
	for i := 0; i < len(ids); i++ {
		for _, described := range scd.child("interfaces").all("interface") {
			if repositoryID(described) != ids[i] {
				continue
			}
			for _, base := range described.all("inheritsinterface") {
				ids = appendNew(ids, repositoryID(base))
			}
		}
	}
	return ids
}

func repositoryID(e *element) string { return e.attr("repid") } //nolint:misspell // The SCD's word for it.

// completeDevice adds what follows from a device's PRF and implementations.
func completeDevice(c *Component) {
	c.Device.Actions = map[string]string{}
	for _, list := range c.propertyLists() {
		for _, d := range *list {
			if d.is("allocation") {
				c.Device.Actions[d.ID] = d.action
			}
		}
	}
	for i := range c.recipes {
		b := &c.recipes[i].build
		if b.Shared {
			b.Shared, b.Missing = false, "it is a shared library, as a persona is, and only a program can be run as a device"
		}
	}
}

// ownService returns the service of a DCD that a domainfinder finds, or nil.
func (a *assembly) ownService(kind, name string) *Component {
	for i, c := range a.Components {
		isService := c.Device != nil && c.Device.Service
		if isService && (kind == "servicename" && c.NameBinding == name || kind == "servicetype" && slices.Contains(c.Device.Interfaces, name)) {
			return &a.Components[i]
		}
	}
	return nil
}

// IsSPD tells by its root element whether a file, which is looked for under dev, is one for ReadDevice.
func IsSPD(sdrroot, file string) bool {
	_, _, root, err := start(sdrroot, "dev", file)
	return err == nil && root.name == "softpkg"
}
