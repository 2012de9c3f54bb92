package provider

import (
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
)

func radioResource() domainResource {
	return define(domainResource{
		kind: api.KindRadio, computed: nothingComputed,
		description: "A radio that programs open themselves, as through SoapySDR or UHD. Components get it through their `tuners`, " +
			"and one process holds it at a time. See [Radios](../guides/radios.md).\n\n" +
			"A radio that is destroyed while in use takes no new holder, and goes with the one that it has.",
		attributes: map[string]schema.Attribute{
			"name": nameAttribute("Unique among the domain's radios and devices."),
			"node": requiredString("The node that it is attached to. Write `rh_node.NAME.name`, so that the node is planned first."),
			"args": requiredString("What identifies it to its driver, as in `\"driver=rtlsdr,serial=0001\"`. Its holder gets this as `RH_TUNER_<NAME>_ARGS`. " +
				"The args of two radios on one node must tell them apart."),
			"tuners": nestedMap("What each of its channels can do, by names that are HCL identifiers. If omitted, the node probes the radio. "+
				"A limit that is not set refuses nothing.", tunerAttributes(map[string]schema.Attribute{
				"channel": optionalInt("Its number within the radio. Defaults to the lowest that no other tuner of its type has, in the order of their names."),
			})),
		},
	})
}

// tunerAttributes adds what the tuners of radios and of devices have in common.
func tunerAttributes(own map[string]schema.Attribute) map[string]schema.Attribute {
	gaps := func(description string) schema.Attribute {
		return nestedList(description, map[string]schema.Attribute{
			"from": schema.NumberAttribute{Required: true, MarkdownDescription: "The last value below the gap."},
			"to":   schema.NumberAttribute{Required: true, MarkdownDescription: "The first value above it."},
		})
	}
	maps.Copy(own, map[string]schema.Attribute{
		"type":             optionalString("A FRONTEND tuner type, such as `TX`. Defaults to `" + api.DefaultTunerType + "`."),
		"min_frequency":    optionalNumber("The lowest center frequency, in Hz."),
		"max_frequency":    optionalNumber("The highest center frequency, in Hz."),
		"frequency_gaps":   gaps("The frequencies between those that it cannot tune to."),
		"min_sample_rate":  optionalNumber("The lowest rate, in samples a second."),
		"max_sample_rate":  optionalNumber("The highest rate, in samples a second."),
		"sample_rate_gaps": gaps("The rates between those that it does not have."),
		"sample_rates":     schema.ListAttribute{Optional: true, ElementType: types.NumberType, MarkdownDescription: "Its rates, if it has only certain ones."},
		"max_bandwidth":    optionalNumber("The widest band, in Hz. Defaults to the highest rate."),
	})
	return own
}

func optionalNumber(description string) schema.NumberAttribute {
	return schema.NumberAttribute{Optional: true, MarkdownDescription: description}
}

func tunerRequestsAttribute() schema.MapNestedAttribute {
	return nestedMap("The tuners that it needs, by names that are HCL identifiers; see [Radios](../guides/radios.md). It runs on their radios' node, and is told what it got "+
		"in `RH_TUNER_<NAME>_ARGS`, `_CHANNEL`, `_CENTER_FREQUENCY`, `_SAMPLE_RATE`, `_BANDWIDTH` and `_RADIO`. A value that is omitted accepts anything, and its variable is empty.",
		map[string]schema.Attribute{
			"center_frequency": optionalNumber("In Hz, as in `101.1e6`."),
			"sample_rate":      optionalNumber("In samples a second."),
			"bandwidth":        optionalNumber("In Hz."),
			"sample_rate_tolerance": optionalNumber(fmt.Sprintf("The percentage by which the rate may be higher than `sample_rate`. "+
				"Defaults to `0` on an `rh_radio`, and to `%d` on an `rh_device`, as in REDHAWK.", api.DefaultTolerance)),
			"bandwidth_tolerance": optionalNumber(fmt.Sprintf("The percentage by which an `rh_device` may exceed `bandwidth`. Defaults to `%d`.", api.DefaultTolerance)),
			"type":                optionalString("The tuner's type, such as `TX`. Defaults to `" + api.DefaultTunerType + "`."),
			"radio": optionalString("The name of the one `rh_radio` or `rh_device` that will do. Defaults to the free `rh_radio` with the narrowest range that suits. " +
				"A device is taken without being named only by a request that listens or has a `group_id` or an `rf_flow_id`, or if the domain has no `rh_radio`."),
			"listen": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "With `true` it sets no tuner, and shares one of an `rh_device` that another request has tuned to a band which contains its own. Defaults to `false`.",
			},
			"group_id":   optionalString("The group that the tuner of an `rh_device` must be in."),
			"rf_flow_id": optionalString("The RF flow, such as an antenna, that the tuner of an `rh_device` must be fed by."),
		})
}

var tunerGrantsType = types.ListType{ElemType: types.ObjectType{AttrTypes: map[string]attr.Type{
	"request": types.StringType, "uses": types.BoolType, "of_assembly": types.BoolType, "radio": types.StringType, "device": types.BoolType, "node": types.StringType,
	"args": types.StringType, "tuner": types.StringType, "channel": types.NumberType, "listens": types.BoolType,
	"center_frequency": types.NumberType, "sample_rate": types.NumberType, "bandwidth": types.NumberType,
}}}

func tunerAllocationsAttribute() schema.MapAttribute {
	return schema.MapAttribute{
		Computed: true, ElementType: tunerGrantsType,
		MarkdownDescription: "By component, what each `request` gets: the `radio` with its `node` and `args`, the `tuner` with its `channel`, and the `center_frequency`, `sample_rate` and `bandwidth`. " +
			"`device` is true for an `rh_device`, `listens` for a listener, `uses` for a `usesdevice`, and `of_assembly` for one of the SAD itself. It is null if there are no requests.",
	}
}
