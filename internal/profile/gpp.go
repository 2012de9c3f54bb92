package profile

import (
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/cpulist"
)

// The ids are known here so that a DCD can be read without the GPP's PRF.
const (
	osNameID        = "DCE:4a23ad60-0b25-4121-a630-68803a498f75"
	processorNameID = "DCE:fefb9c66-d14a-438d-ad59-2cfd1adb272b"
)

// overrideSpec reports whether ref is one of the GPP's properties that a node has too.
func (r *reader) overrideSpec(spec *api.NodeSpec, ref *element) (applied bool, err error) {
	switch ref.name + " " + ref.attr("refid") {
	case "simpleref os_name", "simpleref " + osNameID:
		spec.OSName = unlessEmpty(ref.attr("value"))
	case "simpleref processor_name", "simpleref " + processorNameID:
		spec.ProcessorName = unlessEmpty(ref.attr("value"))
	case "simpleref reserved_capacity_per_component":
		var cores float64
		cores, err = amount(ref, ref.attr("value"))
		spec.ReservedCapacityPerComponent = &cores
	case "structref thresholds":
		err = r.overrideThresholds(spec, ref)
	case "structref affinity":
		err = r.overrideAffinity(spec, ref)
	default:
		return false, nil
	}
	return true, err
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (r *reader) overrideThresholds(spec *api.NodeSpec, ref *element) error {
	t := api.Value(spec.Thresholds, api.Thresholds{})
	limits := map[string]**float64{
		api.CPUIdle: &t.CPUIdle, api.MemFree: &t.MemFree, api.NICUsage: &t.NICUsage, api.Threads: &t.Threads,
		api.FilesAvailable: &t.FilesAvailable, api.LoadAvg: &t.LoadAvg, api.ShmFree: &t.ShmFree,
	}
	for _, field := range ref.all("simpleref") {
		name := strings.TrimPrefix(field.attr("refid"), "thresholds::")
		switch {
		case name == "ignore":
			value, err := r.simpleValue(api.Property{ID: name, Type: "boolean"}, field, field.value())
			if err != nil {
				return err
			}
			t.Ignore = new(string(value) == "true")
		case limits[name] == nil:
			r.dismiss(field, "the threshold %q has no effect here", name)
		default:
			limit, err := field.number()
			if err != nil {
				return err
			}
			if limit < 0 {
				limit = api.ThresholdOff
			} else if limit == 0 && !api.GaugeNamed(name).Ceiling {
				r.remark(field, "a threshold of 0 makes the node BUSY here, unlike in REDHAWK's GPP; -1 switches %s off", name)
			}
			*limits[name] = &limit
		}
	}
	spec.Thresholds = &t
	return nil
}

func (r *reader) overrideAffinity(spec *api.NodeSpec, ref *element) error {
	for _, field := range ref.all("simpleref") {
		id, value := field.attr("refid"), field.attr("value")
		if strings.TrimPrefix(id, "affinity::") != "blacklist_cpus" {
			r.remark(field, "the affinity setting %q has no effect here", id)
		} else {
			spec.BlacklistCPUs = unlessEmpty(value)
			if _, err := cpulist.Parse(value); err != nil && value != "" {
				return field.errorf("%q: %v", id, err)
			}
		}
	}
	return nil
}
