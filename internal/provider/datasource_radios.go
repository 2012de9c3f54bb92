package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
)

// grantReadings describe an api.TunerGrant.
func grantReadings() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"request":          readString("Its key in the component's `tuners`, or the id of a `usesdevice`."),
		"radio":            readString("The `rh_radio` or `rh_device`."),
		"tuner":            readString("The tuner, or null if none was asked for. A FRONTEND device may pick another of the same kind."),
		"listens":          readBool("True for a listener, which has the settings of its controller, and otherwise null."),
		"center_frequency": readNumber("In Hz, or null if none was asked for."),
		"sample_rate":      readNumber("In samples a second, or null if none was asked for."),
		"bandwidth":        readNumber("In Hz, or null if none was asked for."),
	}
}

func readList(description string, attributes map[string]schema.Attribute) schema.Attribute {
	return schema.ListNestedAttribute{Computed: true, MarkdownDescription: description, NestedObject: schema.NestedAttributeObject{Attributes: attributes}}
}

func readMap(description string, attributes map[string]schema.Attribute) schema.Attribute {
	return schema.MapNestedAttribute{Computed: true, MarkdownDescription: description, NestedObject: schema.NestedAttributeObject{Attributes: attributes}}
}

func radioReadings() schema.Attribute {
	holder := grantReadings()
	gap := map[string]schema.Attribute{"from": readNumber("The last value below the gap."), "to": readNumber("The first value above it.")}
	holder["holder"] = readString("`WAVEFORM/COMPONENT`, or a description of an allocation that the domain did not make.")
	return readMap("Its `rh_radio` resources, and its devices that have tuners or users, by name.", map[string]schema.Attribute{
		"device":  readBool("Whether it is an `rh_device`."),
		"args":    readString("Those of an `rh_radio`, or null."),
		"problem": readString("Why it takes no new holder, as in `is unplugged`, or empty."),
		"holders": readList("An entry for each request that it serves.", holder),
		"tuners": readMap("What each can do, as declared, probed or reported by the device. A limit that is not known is null.", map[string]schema.Attribute{
			"type":             readString("A FRONTEND tuner type, such as `" + api.DefaultTunerType + "`."),
			"channel":          readNumber("Its number within the radio."),
			"min_frequency":    readNumber("In Hz."),
			"max_frequency":    readNumber("In Hz."),
			"min_sample_rate":  readNumber("In samples a second."),
			"max_sample_rate":  readNumber("In samples a second."),
			"sample_rates":     schema.ListAttribute{Computed: true, ElementType: types.NumberType, MarkdownDescription: "Its rates, if it has only certain ones."},
			"frequency_gaps":   readList("The frequencies between its limits that it cannot tune to.", gap),
			"sample_rate_gaps": readList("The rates between its limits that it does not have.", gap),
			"max_bandwidth":    readNumber("In Hz."),
		}),
	})
}

// radiosOn returns the value of radioReadings, with the defaults filled in.
func radiosOn(status api.Status, node string) map[string]any {
	radios := map[string]any{}
	for _, radio := range status.Radios {
		if radio.Node != node {
			continue
		}
		tuners, channels := map[string]any{}, api.Channels(radio.Tuners)
		for name, tuner := range radio.Tuners {
			tuner.Type, tuner.Channel = new(tuner.TypeName()), new(channels[name])
			tuners[name] = plain(tuner)
		}
		values := plain(radio)
		values["device"], values["problem"], values["tuners"] = radio.Device, radio.Problem, tuners
		if radio.Holders == nil {
			values["holders"] = []any{}
		}
		radios[radio.Name] = values
	}
	return radios
}

// devicesOn returns the status of each rh_device on a node.
func devicesOn(status api.Status, node string) map[string]any {
	devices := map[string]any{}
	for _, w := range status.Waveforms {
		if w.Kind == api.KindDevice && w.Status != "" && len(w.Components) > 0 && w.Components[0].Node == node {
			devices[w.Name] = string(w.Status)
		}
	}
	return devices
}
