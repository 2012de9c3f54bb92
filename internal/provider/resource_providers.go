package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

func resourceProvidersAttribute() schema.MapNestedAttribute {
	traits := stringList("Words that a request can require, of this provider and of all beneath it.")
	return nestedMap("Trees of devices and their parts, by name; see [FPGAs and other devices](../guides/devices.md). "+
		"Each NUMA cell is there as `numa0` and so on, and provides `"+api.ClassMemoryMB+"`.", map[string]schema.Attribute{
		"parent":      optionalString("The provider that it is a part of."),
		"traits":      traits,
		"inventories": inventoriesAttribute(),
		"programmed":  optionalString("The accelerator that the slot has when the machine starts."),
		"accelerators": nestedMap("What the provider, as a slot, can be programmed with, one at a time.", map[string]schema.Attribute{
			"traits":      traits,
			"inventories": inventoriesAttribute(),
			"command": schema.ListAttribute{
				Required: true, ElementType: types.StringType, MarkdownDescription: "The program that puts it into the slot, and its arguments. A change stops the accelerator's holders, programs their slots and starts them again.",
			},
			"source":  optionalString("A bitstream, or a folder, that is shipped to the node. `command` runs in a folder with these files, and a change to them counts as one to `command`."),
			"timeout": optionalString(fmt.Sprintf("How long the command may take. Defaults to `\"%.0fm\"`.", api.DefaultProgramTimeout.Minutes())),
		}),
	})
}

func inventoriesAttribute() schema.MapNestedAttribute {
	return nestedMap("What it provides, by any class name.", map[string]schema.Attribute{
		"total":            schema.NumberAttribute{Required: true, MarkdownDescription: "The number of units."},
		"reserved":         optionalInt("How many units, counted from the first, are never granted. Defaults to `0`."),
		"min_unit":         optionalInt("The least that one request can get. Defaults to `1`."),
		"max_unit":         optionalInt("The most that one request can get. Defaults to all."),
		"step_size":        optionalInt("Each grant is a multiple of this. Defaults to `1`."),
		"allocation_ratio": schema.Float64Attribute{Optional: true, MarkdownDescription: "How many times over the units are granted. Defaults to `1`."},
		"devices":          stringList("A path for each unit, which its holder is told and other components cannot open. A unit whose path does not exist is not offered, and its holder waits."),
		"exclusive": schema.BoolAttribute{
			Optional: true, MarkdownDescription: "Whether holding any of it and using anything beneath the provider rule each other out. Defaults to `true`, except for `" + api.ClassMemoryMB + "`.",
		},
	})
}

var holdingType = types.ListType{ElemType: types.ObjectType{AttrTypes: map[string]attr.Type{
	"class": types.StringType, "provider": types.StringType, "amount": types.NumberType, "units": types.StringType,
	"devices": types.ListType{ElemType: types.StringType}, "slot": types.StringType, "accelerator": types.StringType,
}}}

// allocationsValue is null where nothing is held.
func allocationsValue(c api.Computed) attr.Value {
	return placedMap(c, heldBy(c.Holdings, api.Holding.Resources), holdingType)
}

// heldBy returns what pick takes of each holding, for the parts that have any of it.
func heldBy[List ~[]T, T any](holdings api.Holdings, pick func(api.Holding) List) map[string]List {
	held := map[string]List{}
	for part, holding := range holdings {
		if picked := pick(holding); len(picked) > 0 {
			held[part] = picked
		}
	}
	return held
}

// placedMap is the value of a map that follows from the placement. It is unknown while that is, and null in place of empty.
func placedMap[T any](c api.Computed, entries map[string]T, element attr.Type) attr.Value {
	switch typ := (types.MapType{ElemType: element}); {
	case c.Placement == nil:
		return types.MapUnknown(element)
	case len(entries) == 0:
		return types.MapNull(element)
	default:
		value, _ := typ.ValueFromTerraform(context.Background(), inflate(plain(entries), typ.TerraformType(context.Background()))) // it is of that type
		return value
	}
}

// plannedHoldings reads back the allocations and the tuner_allocations of a plan.
func plannedHoldings(plan tftypes.Value) api.Holdings {
	read := func(attribute string, into any) {
		encoded, _ := json.Marshal(new(decoder).decode(as[map[string]tftypes.Value](plan)[attribute], tftypes.DynamicPseudoType, nil))
		_ = json.Unmarshal(encoded, into) // the domain refuses a change that lacks them
	}
	var resources api.Holdings
	var tuners map[string][]api.TunerGrant
	read("allocations", &resources)
	read("tuner_allocations", &tuners)
	holdings := api.Holdings{}
	maps.Copy(holdings, resources)
	for part, grants := range tuners {
		holdings[part] = holdings[part].WithTuners(grants)
	}
	return holdings
}

func providerReadings() dataschema.Attribute {
	return readMap("Its resource providers by name, with the accelerators that are programmed or held.", map[string]dataschema.Attribute{
		"parent":  readString("The provider that it is a part of, or null."),
		"traits":  dataschema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "Its own traits, or null."},
		"pending": readBool("True for an accelerator that is held but not programmed yet, and otherwise null."),
		"content": dataschema.SingleNestedAttribute{
			Computed: true, MarkdownDescription: "What a slot is programmed with. All are null if it is empty.",
			Attributes: map[string]dataschema.Attribute{"accelerator": readString("Its name."), "unknown": readBool("True if the slot's content is not known."), "failed": readBool("True if its last programming has failed.")},
		},
		"inventories": readMap("By class.", map[string]dataschema.Attribute{
			"capacity":       readNumber("(`total` − `reserved`) × `allocation_ratio`."),
			"used":           readNumber("The units that are held."),
			"available":      readNumber("The units that can still be granted."),
			"largest":        readNumber("The most that one request can get."),
			"excluded":       readString("Why units that nobody holds are not available, or null."),
			"absent_devices": dataschema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The `devices` that do not exist on the node, or null."},
			"holders":        readStringMap("The units of each `WAVEFORM/COMPONENT`, or null."),
		}),
	})
}
