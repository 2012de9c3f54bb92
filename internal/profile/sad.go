package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	sadRoot = "softwareassembly"
	hostSPD = "/mgr/rh/ComponentHost/ComponentHost.spd.xml"
)

// assembly is a SAD while it is read.
type assembly struct {
	*reader
	Waveform
	// name is the SAD's under the root, and files its componentfiles by id.
	name  string
	files map[string]*element
}

func newAssembly(r *reader, name string, root *element) *assembly {
	return &assembly{reader: r, name: name, Waveform: Waveform{
		ID: root.attr("id"), Name: root.attr("name"), Path: "/" + name, File: root.file, Profiles: r.profiles, LoggingFiles: r.loggingFiles,
	}}
}

// ReadSAD reads a waveform. The file is looked for under sdrroot/dom, and is
// otherwise an ordinary path. Without sdrroot, references lead into the nearest
// folder named dom above the file.
func ReadSAD(sdrroot, file string) (*Waveform, error) {
	r, name, root, err := start(sdrroot, "dom", file)
	if err != nil {
		return nil, err
	}
	if err := root.mustBe(sadRoot); err != nil {
		return nil, err
	}
	a := newAssembly(r, name, root)
	if a.files, err = componentFiles(root); err != nil {
		return nil, err
	}
	for _, step := range []func(*element) error{
		a.readPartitioning, a.readController, a.readConnections, a.readExternalPorts, a.readExternalProperties, a.readOptions, a.readHost,
	} {
		if err := step(root); err != nil {
			return nil, err
		}
	}
	if err := a.readUsesDevices(root.child("usesdevicedependencies"), Request{}); err != nil {
		return nil, err
	}
	a.Remarks = r.finalRemarks()
	return &a.Waveform, nil
}

func componentFiles(root *element) (map[string]*element, error) {
	files := map[string]*element{}
	for _, e := range root.child("componentfiles").all("componentfile") {
		id, err := e.required("id")
		if err != nil {
			return nil, err
		}
		e.skip()
		if earlier := files[id]; earlier != nil && earlier.child("localfile").attr("name") != e.child("localfile").attr("name") {
			return nil, e.errorf("the componentfile %q is also on line %d, with another file", id, earlier.line)
		}
		files[id] = e
	}
	return files, nil
}

func placedFile(files map[string]*element, placement *element) (*element, error) {
	ref := placement.child("componentfileref")
	if file := files[ref.attr("refid")]; file != nil {
		return file, nil
	}
	return nil, cmp.Or(ref, placement).errorf("the componentfileref %q names no componentfile", ref.attr("refid"))
}

func (a *assembly) component(id string) *Component {
	if i := slices.IndexFunc(a.Components, func(c Component) bool { return c.ID == id }); i >= 0 {
		return &a.Components[i]
	}
	return nil
}

func (a *assembly) readPartitioning(root *element) error {
	for _, e := range root.child("partitioning").all("componentplacement", "hostcollocation") {
		read := a.readPlacement
		if e.name == "hostcollocation" {
			read = a.readCollocation
		}
		if err := read(e); err != nil {
			return err
		}
	}
	if a.Components == nil {
		return root.errorf("the waveform has no componentinstantiation")
	}
	return nil
}

func (a *assembly) readPlacement(e *element) error {
	file, err := placedFile(a.files, e)
	if err != nil {
		return err
	}
	pkg, err := a.readPackage(file, a.name, nil)
	if err != nil {
		return err
	}
	for _, instance := range e.all("componentinstantiation") {
		c, err := a.readComponent(pkg, instance)
		if err != nil {
			return err
		}
		if earlier := a.component(c.ID); earlier != nil {
			return instance.errorf("the componentinstantiation %q is also on line %d", c.ID, earlier.Line)
		}
		a.Components = append(a.Components, c)
		if err := a.readPackageRequests(pkg, c.ID); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembly) readCollocation(e *element) error {
	group, first := Collocation{ID: e.attr("id"), Name: e.attr("name")}, len(a.Components)
	for _, placement := range e.all("componentplacement") {
		if err := a.readPlacement(placement); err != nil {
			return err
		}
	}
	var demanding Component
	for _, c := range a.Components[first:] {
		group.Members = append(group.Members, c.ID)
		if demanding.DeviceRequires == nil {
			demanding = c
		} else if c.DeviceRequires != nil && !maps.Equal(c.DeviceRequires, demanding.DeviceRequires) {
			return &Error{e.file, c.Line, "the collocated components " + demanding.ID + " and " + c.ID + " have different devicerequires"}
		}
	}
	for _, reservation := range e.all("reservation") {
		if kind := reservation.attr("kind"); kind != "cpucores" || group.Cores != nil {
			a.dismiss(reservation, "this reservation of %q has no effect here: only the first of cpucores counts", kind)
			continue
		}
		cores, err := amount(reservation, reservation.attr("value"))
		if err != nil {
			return reservation.errorf("%.80q is not a number of cores", reservation.attr("value"))
		}
		group.Cores = &cores
	}
	for _, ref := range e.all("usesdeviceref") {
		group.Devices = append(group.Devices, UsesDevice{ref.attr("refid"), ref.file, ref.line})
	}
	if group.Members == nil {
		a.remark(e, "the collocation has no members, and so no effect")
	} else {
		a.Collocations = append(a.Collocations, group)
	}
	return nil
}

func (a *assembly) readController(root *element) error {
	e := root.child("assemblycontroller")
	if e == nil {
		a.remark(root, "the waveform has no assembly controller")
		return nil
	}
	a.Controller = e.child("componentinstantiationref").attr("refid")
	if a.component(a.Controller) == nil {
		return e.errorf("the assembly controller %q is not a componentinstantiation", a.Controller)
	}
	return nil
}

func (a *assembly) readOptions(root *element) error {
	for _, option := range root.child("options").all("option") {
		name := option.attr("name")
		if name == "AWARE_APPLICATION" {
			a.Unaware = slices.Contains([]string{"false", "False", "FALSE", "0"}, option.attr("value"))
			continue
		}
		if name != "STOP_TIMEOUT" {
			a.dismiss(option, "the option %q has no effect here", name)
			continue
		}
		seconds, err := option.number()
		if err != nil {
			return err
		}
		// A year is as good as forever, and fits a Duration.
		const year = 365 * 24 * 60 * 60
		a.StopTimeout = new(time.Duration(min(max(seconds, 0), year) * float64(time.Second)))
	}
	return nil
}

func (a *assembly) readHost(root *element) error {
	if !slices.ContainsFunc(a.Components, func(c Component) bool {
		return slices.ContainsFunc(c.Builds, func(b Build) bool { return b.Shared })
	}) {
		return nil
	}
	// The host is read as if the SAD had named it.
	local := &element{name: "localfile", attributes: []attribute{{name: "name", value: hostSPD}}, file: root.file, line: root.line}
	file := &element{children: []*element{local}}
	found, err := a.localFile(file, a.name)
	if err != nil {
		return err
	}
	if found.info == nil {
		a.remark(root, "components that are shared libraries need a ComponentHost, but %s", notInstalled(found))
		return nil
	}
	pkg, err := a.readPackage(file, a.name, nil)
	if err != nil {
		return err
	}
	host, err := a.readComponent(pkg, nil)
	host.ID, host.UsageName, host.NameBinding = "ComponentHost", "ComponentHost", "ComponentHost"
	a.Host = &host
	return err
}
