package profile

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

const dcdRoot = "deviceconfiguration"

// device is what is installed of a DCD's componentfile.
type device struct {
	spd place
	// root is nil if the SPD is not installed.
	root                *element
	executable, service bool
}

// ReadDCD reads a node, which is found as by ReadSAD but under dev.
func ReadDCD(sdrroot, file string) (*Node, error) {
	r, name, root, err := start(sdrroot, "dev", file)
	if err != nil {
		return nil, err
	}
	if err := root.mustBe(dcdRoot); err != nil {
		return nil, err
	}
	files, err := componentFiles(root)
	if err != nil {
		return nil, err
	}
	// Every DCD must name the managers, which the agents replace.
	root.child("devicemanagersoftpkg").skip()
	root.child("domainmanager").skip()
	n := &Node{Name: root.attr("name"), Path: "/" + name}
	for _, placement := range root.child("partitioning").all("componentplacement") {
		holder, err := placedFile(files, placement)
		if err != nil {
			return nil, err
		}
		d, err := r.readDevice(holder, name)
		if err != nil {
			return nil, err
		}
		for _, instance := range placement.all("componentinstantiation") {
			label := cmp.Or(instance.child("usagename").content(), instance.attr("id"))
			switch {
			case !d.executable || n.Device != "" && !IsGPP(d.spd.name):
				placement.child("compositepartofdevice").skip()
				r.dismiss(instance, "the device or service %q is not run by an rh_node; an rh_device with this dcd_file runs it", label)
			case n.Device != "":
				r.dismiss(instance, "the executable device %q has no effect here: only the first counts", label)
			default:
				if err := r.readExecutable(n, d, instance); err != nil {
					return nil, err
				}
			}
		}
	}
	if connections := root.child("connections"); connections != nil {
		r.dismiss(connections, "the connections are not made by an rh_node; an rh_device with this dcd_file makes them")
	}
	if n.Device == "" {
		r.remark(root, "there is no executable device, so the file says nothing of the node")
	}
	n.Remarks = r.finalRemarks()
	return n, nil
}

func (r *reader) readDevice(holder *element, from string) (d device, err error) {
	if d.spd, err = r.localFile(holder, from); err != nil {
		return d, err
	}
	d.executable = IsGPP(d.spd.name)
	if d.spd.info == nil {
		return d, nil
	}
	if _, d.root, err = r.follow(holder, from, "softpkg"); err != nil {
		return d, err
	}
	// The device's own code never runs.
	d.root.skip()
	if descriptor := d.root.child("descriptor"); descriptor != nil {
		_, scd, err := r.follow(descriptor, d.spd.name, "softwarecomponent")
		if err != nil {
			return d, err
		}
		scd.skip()
		interfaces := append(scd.child("componentfeatures").all("supportsinterface"), scd.child("componentrepid"))
		d.service = scd.child("componenttype").content() == "service"
		d.executable = scd.child("componenttype").content() == "executabledevice" || slices.ContainsFunc(interfaces, canExecute)
	}
	return d, nil
}

func canExecute(supported *element) bool {
	return strings.Contains(repositoryID(supported), "ExecutableDevice:")
}

func (r *reader) readExecutable(n *Node, d device, instance *element) (err error) {
	if n.Device, err = instance.required("id"); err != nil {
		return err
	}
	if n.Spec.DeployerRequires, err = readRequires(instance.child("deployerrequires")); err != nil {
		return err
	}
	if d.root == nil {
		r.remark(instance, "%s, so the node has none of its allocation properties", notInstalled(d.spd))
	}
	definitions, err := r.readPRF(d.root, d.spd.name)
	if err != nil {
		return err
	}
	definitions = withMulticastSettings(slices.DeleteFunc(definitions, func(d definition) bool {
		return d.Shape != api.ShapeSimple || !d.is("allocation") && !isMulticastSetting(d)
	}))
	for _, ref := range instance.child("componentproperties").all(referenceElements...) {
		id := ref.attr("refid")
		applied, err := r.overrideSpec(&n.Spec, ref)
		if err != nil {
			return err
		}
		i := indexOf(definitions, id)
		if i < 0 {
			i = slices.IndexFunc(definitions, func(d definition) bool { return d.Name == id })
		}
		if i >= 0 {
			if definitions[i].Value, err = r.referencedValue(definitions[i].Property, ref); err != nil {
				return err
			}
		} else if !applied {
			r.dismiss(ref, "the property %q has no effect here", id)
		}
	}
	n.Properties = map[string]api.DeviceProperty{}
	for _, d := range definitions {
		if d.Value != nil && d.is("allocation") {
			n.Properties[d.ID] = api.DeviceProperty{Name: d.Name, Value: matchText(d.Property), Action: d.action, Numeric: property.Numeric(d.Type) && !d.Complex}
		}
	}
	r.deriveMulticastCapacities(n, instance, definitions)
	return nil
}
