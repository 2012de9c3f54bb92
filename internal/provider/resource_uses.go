package provider

import "github.com/hashicorp/terraform-plugin-framework/resource/schema"

func usesDevicesAttribute() schema.MapNestedAttribute {
	hertz := func(field string) schema.Attribute {
		return optionalNumber("Takes the place of `" + field + "` in its `FRONTEND::tuner_allocation`, in hertz.")
	}
	return nestedMap("Changes to a [`usesdevice`](../guides/usesdevice.md), by its id, or for one in an SPD by `INSTANCE.ID`. A change restarts no component.", map[string]schema.Attribute{
		"center_frequency": hertz("center_frequency"),
		"sample_rate":      hertz("sample_rate"),
		"bandwidth":        hertz("bandwidth"),
		"properties":       stringMap("Other values, by the id of a simple or of a struct's field, written as in the XML."),
		"radio":            optionalString("The name of the one `rh_device` that will do."),
		"allocation_id":    optionalString("The id of its tuner's allocation and of that one's connection. Defaults to the profile's, followed by `@` and the waveform's name."),
		"allocate": schema.BoolAttribute{
			Optional: true, MarkdownDescription: "For a device in `bindings`: with `true` the request is allocated on it. Otherwise it is only connected.",
		},
		"spd_file": optionalString("For a device in `bindings`: its SPD, under `$SDRROOT/dev`. It is needed to allocate anything but FRONTEND's structs."),
	})
}
