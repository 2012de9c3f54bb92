package profile

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

const localDisk = "the file manager has only the waveform's own files, and rh.FileReader and rh.FileWriter take sca:// for the disk of their node"

// readComponent reads an SPD as a component. instance is nil for the ComponentHost.
func (r *reader) readComponent(pkg *softPackage, instance *element) (c Component, err error) {
	c = Component{SPD: "/" + pkg.name, Compliant: pkg.root.attr("type") != "sca_non_compliant"}
	if err = r.readSCD(&c, pkg); err != nil {
		return c, err
	}
	if c.definitions, err = r.readPRF(pkg.root, pkg.name); err != nil {
		return c, err
	}
	if c.recipes, err = r.readRecipes(pkg, c.definitions); err != nil {
		return c, err
	}
	if c.Device != nil {
		completeDevice(&c)
	}
	if instance != nil {
		if err = r.readInstance(&c, instance); err != nil {
			return c, err
		}
	}
	// A failure shows in Missing, since the user may yet give the value that is lacking.
	_ = c.SetProperties(c.deliver(c.definitions, nil))
	for i, b := range c.Builds {
		if b.Missing != "" {
			r.remarkRoutinely(c.recipes[i].at, "the implementation %q cannot be used: %s", b.ID, b.Missing)
		}
	}
	for _, list := range c.propertyLists() {
		r.remarkOnValues(*list)
	}
	return c, nil
}

func (r *reader) readSCD(c *Component, pkg *softPackage) error {
	holder := pkg.root.child("descriptor")
	if holder == nil {
		if c.Compliant {
			return pkg.root.errorf("a component needs a <descriptor>, unless its type is sca_non_compliant")
		}
		return nil
	}
	_, root, err := r.follow(holder, pkg.name, "softwarecomponent")
	if err != nil {
		return err
	}
	// The rest of an SCD lists interfaces, which the component itself answers for.
	root.skip()
	kind := root.child("componenttype").content()
	c.Resource = c.Compliant && kind == "resource"
	c.Configurable = c.Resource || c.Compliant && slices.Contains(
		[]string{"application", "device", "loadabledevice", "executabledevice", "devicemanager", "domainmanager"}, kind)
	if r.area == "dev" {
		describeDevice(c, root)
	}
	for _, e := range root.child("componentfeatures").child("ports").all("uses", "provides") {
		name, err := e.required(e.name + "name")
		if err != nil {
			return err
		}
		i := slices.IndexFunc(c.Ports, func(p Port) bool { return p.Name == name })
		if i < 0 {
			i, c.Ports = len(c.Ports), append(c.Ports, Port{Name: name})
		}
		if e.name == "uses" {
			c.Ports[i].Uses = true
		} else {
			c.Ports[i].Provides = true
		}
	}
	return nil
}

func (r *reader) readInstance(c *Component, e *element) (err error) {
	if c.ID, err = e.required("id"); err != nil {
		return err
	}
	c.Line, c.UsageName = e.line, e.child("usagename").content()
	c.NameBinding = cmp.Or(e.child("findcomponent").child("namingservice").attr("name"), c.UsageName, c.ID)
	if text := e.attr("startorder"); text != "" {
		order, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return e.errorf("the startorder %.80q is not a whole number", text)
		}
		c.StartOrder = &order
	}
	if c.DeviceRequires, err = readRequires(e.child("devicerequires")); err != nil {
		return err
	}
	c.Affinity = r.readAffinity(e.child("affinity"))
	logging := e.child("loggingconfig")
	c.LoggingURI, c.LoggingLevel = logging.content(), logging.attr("level")
	r.remarkOnLevel(logging, c.LoggingLevel)
	for _, ref := range e.child("componentproperties").all(referenceElements...) {
		r.override(c, ref)
	}
	if strings.HasPrefix(c.LoggingURI, "sca:") && !r.shipLogging(c.LoggingURI) {
		r.remark(cmp.Or(logging, e), "the logging configuration of %q is not under $SDRROOT/%s here, so it is looked for there on the component's node", c.ID, r.area)
	}
	return nil
}

// shipLogging adds the file of an sca: URI to the profiles, and reports whether there is one.
func (r *reader) shipLogging(uri string) bool {
	name, onDomain := strings.CutPrefix(uri, "sca:")
	found, err := r.locate(path.Clean("/" + name)[1:])
	if !onDomain || err != nil || found.info == nil || !found.info.Mode().IsRegular() {
		return false
	}
	r.profiles[found.name], r.loggingFiles[found.name] = found.disk, true
	return true
}

func (r *reader) remarkOnLevel(at *element, level string) {
	if level != "" && property.DebugLevel(level) == property.NoDebugLevel {
		r.remark(at, "the logging level %.80q has no effect, as in REDHAWK; the levels are FATAL, ERROR, WARN, INFO, DEBUG, TRACE and ALL", level)
	}
}

func (r *reader) readAffinity(e *element) *api.Affinity {
	if e == nil {
		return nil
	}
	var a api.Affinity
	for _, ref := range e.all("simpleref") {
		switch id, value := ref.attr("refid"), ref.attr("value"); strings.TrimPrefix(id, "affinity::") {
		case "exec_directive_class":
			a.Class = value
		case "exec_directive_value":
			a.Value = value
		case api.AffinityNIC:
			a = api.Affinity{Class: api.AffinityNIC, Value: value}
		default:
			r.remark(ref, "the affinity setting %q has no effect here", id)
		}
	}
	if !slices.Contains(api.AffinityClasses, a.Class) || a.Value == "" {
		r.remark(e, "the affinity %q has no effect here: it takes a value and one of the classes %s", a, strings.Join(api.AffinityClasses, ", "))
		return nil
	}
	return &a
}

// propertyLists returns the component's definitions and those of each implementation with a PRF.
func (c *Component) propertyLists() []*[]definition {
	lists := []*[]definition{&c.definitions}
	for i := range c.recipes {
		if c.recipes[i].definitions != nil {
			lists = append(lists, &c.recipes[i].definitions)
		}
	}
	return lists
}

func (c *Component) defines(id string) bool {
	return slices.ContainsFunc(c.propertyLists(), func(list *[]definition) bool { return indexOf(*list, id) >= 0 })
}

func (r *reader) override(c *Component, ref *element) {
	id := ref.attr("refid")
	if id == property.LogLevelID {
		r.remarkOnLevel(ref, ref.attr("value"))
	}
	// REDHAWK passes on these two although the PRF lacks them.
	switch {
	case c.defines(id):
	case id == property.LoggingURIID:
		if c.LoggingURI != "" || c.LoggingLevel != "" {
			r.remark(ref, "as in REDHAWK, this replaces the <loggingconfig> of %q, with its level", c.ID)
		}
		c.LoggingURI, c.LoggingLevel = ref.attr("value"), ""
	case id == property.LogLevelID:
		level := api.Property{ID: id, Shape: api.ShapeSimple, Type: "string", Mode: api.ModeReadWrite}
		for _, list := range c.propertyLists() {
			*list = append(*list, definition{Property: level, kinds: []string{"execparam"}})
		}
	default:
		r.dismiss(ref, "%q has no property %q that can be set, so the value has no effect", c.ID, id)
	}
	for _, list := range c.propertyLists() {
		i := indexOf(*list, id)
		if i < 0 {
			continue
		}
		d := &(*list)[i]
		if d.Mode == api.ModeReadOnly && !d.is("property") && !c.Device.Allocates(id) {
			r.dismiss(ref, "%q is read-only, so the value has no effect", id)
			continue
		}
		d.at = ref
		d.Value, d.illegible = r.referencedValue(d.Property, ref)
		if d.illegible != nil {
			ref.skip()
		}
	}
}

func (r *reader) remarkOnValues(definitions []definition) {
	for _, d := range definitions {
		if illegible, ok := errors.AsType[*Error](d.illegible); ok {
			r.remarks = append(r.remarks, Remark{illegible.File, illegible.Line, illegible.Cause + ", so it must be given another value at plan", true})
		}
		p := d.delivered(true)
		if sent := p.OnCommandLine || p.Initialized || p.Configured; !sent || p.Value == nil {
			continue
		}
		if _, err := property.Check(p, p.Value); err != nil {
			r.remark(d.at, "the component may refuse the value of %q: %v", p.ID, err)
		}
		shipped := p.ID == property.LoggingURIID && r.shipLogging(property.Text(p))
		if !shipped && bytes.Contains(p.Value, []byte(`"sca:`)) {
			r.remark(d.at, "%q: %s", p.ID, localDisk)
		}
	}
}
