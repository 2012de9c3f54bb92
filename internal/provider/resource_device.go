package provider

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

func deviceResource() domainResource {
	attributes := map[string]schema.Attribute{
		"name": nameAttribute("Unique among the domain's devices, radios and waveforms."),
		"node": requiredString("The node that has the hardware. Write `rh_node.NAME.name`, so that the node is planned first."),
		"spd_file": optionalString("A REDHAWK device or service, under `$SDRROOT/dev` as in `/devices/rh/USRP_UHD/USRP_UHD.spd.xml`, or at an ordinary path. " +
			"Set this or `dcd_file`."),
		"dcd_file":   optionalString("A REDHAWK node, all of whose devices, services and connections are brought up, except for its GPP. The other settings apply to each of them."),
		"label":      optionalString("Beside `spd_file`, the device's label or the service's name. Defaults to `name`."),
		"identifier": optionalString("Beside `spd_file`, the device's identifier. Defaults to `name`."),
		"parent":     optionalString("Beside `spd_file`, the composite device that this is a part of: the name of an `rh_device` on the same node, or `NAME/DEVICE` for one of a DCD."),
		"started": schema.BoolAttribute{
			Optional: true, Computed: true,
			MarkdownDescription: "With `false`, it is launched, configured and connected, and not started. Defaults to `true`.",
		},
		"start_order": optionalInt("After a reboot, a node's devices with lower numbers are launched first. Beside `dcd_file` it replaces the `startorder` of each device."),
		"restart":     optionalString("When it is launched again after an exit: " + codeList(api.RestartPolicies) + ". Defaults to `always`."),
		"stop_signal": optionalString("The signal that follows its release. One of " + codeList(api.StopSignals) + ". Defaults to `SIGTERM`."),
		"properties": schema.DynamicAttribute{
			Optional: true,
			MarkdownDescription: "Values by property, as in `{ gain = 3 }`, or beside `dcd_file` by device and property. " +
				"Each is checked against the PRF, and changes without a restart where the property allows.",
		},
		"operator_properties": stringList("The properties that are left to `rh-agent set`, written `DEVICE.property` beside `dcd_file`. A later change to one is not drift."),
		"connections": nestedMap("Connections to or from its ports, by name.", map[string]schema.Attribute{
			"from": requiredString("The sending end: the name of one of its ports, which beside `dcd_file` is `DEVICE.port`; " +
				"a port of another device or an external port of a waveform, as `NAME/port`; an event channel, as `channel:NAME`; an IOR; or a corbaname."),
			"to":        requiredString("The receiving end, written in the same way. A whole device or service is `NAME/device` or `NAME/service`."),
			"from_port": connectionObject().Attributes["from_port"],
			"to_port":   connectionObject().Attributes["to_port"],
			"id":        connectionObject().Attributes["id"],
		}),
		"tuners": nestedList("The tuners of a FRONTEND device, in the order of its `frontend_tuner_status`. With these, the plan that creates it can already "+
			"[place its users](../guides/usesdevice.md#declaring-tuners). If omitted, they are known once it runs.", tunerAttributes(map[string]schema.Attribute{
			"device":     optionalString("Beside `dcd_file`, the device that has it."),
			"group_id":   optionalString("The group that it will report."),
			"rf_flow_id": optionalString("The RF flow that it will report."),
		})),
		"bindings":        stringMap("A reference for each end of the DCD's connections that is outside it, by its name: an IOR, a corbaname, or `NAME/port`."),
		"skip":            stringList("The DCD's devices and services that are not to be run, and the ends outside it that are not to be connected."),
		"profile_hash":    profileHashAttribute("spd_file` or `dcd_file"),
		"placement":       computedMap("The node of each of its processes, by the name that `rh-agent` shows."),
		"implementations": computedMap("The implementation of each device or service, chosen at plan."),
		"source_hashes":   computedMap("The hash of the files of each implementation."),
	}
	ofWaveform, ofComponent := waveformResource().attributes, componentObject().Attributes
	for _, name := range []string{"settle_time", "allow_env_loss", "managed", "revisions", "status"} {
		attributes[name] = ofWaveform[name]
	}
	for _, name := range []string{
		"env", "secrets", "secret_files", "working_dir", "max_restarts", "health", "stop_timeout", "register_timeout", "cpu_cores", "cpu_limit", "memory_mb", "memory_limit_mb",
		"affinity", "rtprio", "memlock", "requires_mounts", "isolated", "valgrind",
	} {
		attributes[name] = ofComponent[name]
	}
	return define(domainResource{
		kind: api.KindDevice, attributes: attributes, defaults: startedByDefault,
		description: "An unmodified REDHAWK device or service, or all those of a DCD, run by the agent of one node with no DeviceManager. " +
			"See [REDHAWK devices and services](../guides/redhawk-devices.md).",
		computed: func(name string, c api.Computed) map[string]attr.Value {
			values := waveformComputed(name, c)
			maps.DeleteFunc(values, func(attribute string, _ attr.Value) bool { return attributes[attribute] == nil })
			return values
		},
	})
}

func computedMap(description string) schema.MapAttribute {
	return schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: description}
}

// domainKind returns the kind under which the domain keeps the resource.
func (r *domainResource) domainKind() api.Kind {
	if r.kind == api.KindDevice {
		return api.KindWaveform
	}
	return r.kind
}

// runs reports whether the resource has processes, and so a roll-out and a status.
func (r *domainResource) runs() bool { return r.domainKind() == api.KindWaveform }

// inOwnTerms rewrites what the domain says of a device's workload, so that it speaks of the rh_device and its attributes.
func (r *domainResource) inOwnTerms(name string, err error, warnings []api.Warning) {
	if r.kind != api.KindDevice {
		return
	}
	byName := regexp.MustCompile(`\b[Ww]aveform ` + regexp.QuoteMeta(name) + `(?:$|[^\w-])`)
	asDevice := strings.NewReplacer("waveform ", "device ", "Waveform ", "Device ")
	otherTerms := strings.NewReplacer("The waveform was ", "The device was ", "components."+api.LoneDevice+".", "", "components."+api.LoneService+".", "")
	reword := func(text string) string {
		return otherTerms.Replace(byName.ReplaceAllStringFunc(text, asDevice.Replace))
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		refusal.Problem = api.Problem{Path: api.DevicePath(refusal.Path), Message: reword(refusal.Message)}
	}
	for i, w := range warnings {
		warnings[i] = api.Warning{Summary: reword(w.Summary), Problem: api.Problem{Path: api.DevicePath(w.Path), Message: reword(w.Message)}}
	}
}

// deviceAsWritten is asWritten for an rh_device.
func deviceAsWritten(written api.DeviceSpec, current api.Resource) api.Spec {
	written.Name = current.Waveform.Name // A takeover may have given it another.
	for _, drift := range current.Drift {
		device, name := drift.Path[1], drift.Path[2]
		if written.SPDFile != nil {
			written.Properties[name] = drift.Value
			continue
		}
		values := property.Fields(written.Properties[device])
		values[name] = drift.Value
		written.Properties[device] = property.Encode(values)
	}
	return api.Spec{Device: &written}
}

// checkKind refuses to read a waveform as an rh_device, or the reverse.
func (r *domainResource) checkKind(current api.Resource) error {
	if current.Waveform == nil || current.ReadOnly != "" || current.Waveform.Kind() == r.kind {
		return nil
	}
	return fmt.Errorf("the domain has that name as a %s. Import it as an %s", current.Waveform.Kind(), current.Waveform.Kind().TypeName())
}
