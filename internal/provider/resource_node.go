package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
)

func nodeResource() domainResource {
	return define(domainResource{
		kind: api.KindNode, computed: nodeComputed,
		description: "Admits a joined agent to placement. An agent with no `rh_node` gets no work.\n\n" +
			"A node that is destroyed while in use is retired: what runs there stays, it takes nothing new, and it goes with its last user.",
		attributes: map[string]schema.Attribute{
			"name": nameAttribute("The `--name` of the agent. A create waits for that agent to join."),
			"deployer_requires": stringMap("The node takes only components whose `device_requires` is exactly this set. " +
				"Without it, the node takes only those that have none."),
			"labels":             stringMap("Labels of the node. `node_labels` selects nodes by them, and `role` counts components by them."),
			"resource_providers": resourceProvidersAttribute(),
			"source_hashes":      computedMap("The hash of the files of each accelerator that has a `source`, by `SLOT ACCELERATOR`."),
			"cordon":             schema.BoolAttribute{Optional: true, MarkdownDescription: "Keeps new work off the node. What is there stays, and can be updated."},
			"drain":              schema.BoolAttribute{Optional: true, MarkdownDescription: "As `cordon`, and the plan of each waveform and reservation also moves it off."},
			"fenced": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "Set this only when you are sure that the machine is off. Plans then move its components without waiting for it to confirm their end.",
			},
			"env": stringMap("Variables for every component on the node. A change restarts them, when their own waveforms are applied."),
			"thresholds": schema.SingleNestedAttribute{
				Optional: true,
				MarkdownDescription: "When the node is BUSY and takes no new work. For each, `-1` is off and `0` is always BUSY. " +
					"With `cpu_idle = -1` all cores can be subscribed, and other processes' load is not counted.",
				Attributes: thresholdAttributes(),
			},
			"dcd_file": optionalString("A DCD, under `$SDRROOT/dev` or at an ordinary path. Its GPP gives the node `deployerrequires`, " +
				"overrides of thresholds and the like, and allocation properties. Attributes set here win."),
			"profile_hash": profileHashAttribute("dcd_file"),
			"corba_address": optionalString("The host name or address that the node's REDHAWK components listen on. Without it they listen on loopback, " +
				"and are connected only within the node. CORBA has no authentication: whoever reaches the address controls them."),
			"allow_unisolated": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "Whether the node takes components with `isolated = false`, which can read the files and secrets of all its other waveforms.",
			},
			"allow_exposed_secrets": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "Whether the node takes components with secrets although its [isolation is incomplete](../guides/security.md#where-isolation-is-incomplete).",
			},
			"blacklist_cpus": optionalString("CPUs that no component may use, in libnuma's syntax, as in `\"0-1\"`. " +
				"A change restarts the node's components, when their own waveforms are applied."),
			"reserved_capacity_per_component": schema.Float64Attribute{
				Optional: true,
				MarkdownDescription: fmt.Sprintf("The cores charged for a component that has no `cpu_cores`, until it has been started and measured. "+
					"Defaults to `%v`.", api.DefaultComponentForecast),
			},
			"cpu_cores": schema.Float64Attribute{Optional: true, Computed: true, MarkdownDescription: "The number of cores. Detected unless set."},
			"memory_mb": schema.Int64Attribute{Optional: true, Computed: true, MarkdownDescription: "The memory, in MB of 2²⁰ bytes. Detected unless set."},
			"disk_mb":   schema.Int64Attribute{Optional: true, Computed: true, MarkdownDescription: "The disk space, in MB. Unless set, the size of the file system under `--data-dir`."},
			"network_mbps": schema.Int64Attribute{
				Optional: true, Computed: true, MarkdownDescription: "The bandwidth, in Mbit/s. Unless set, the speed of the fastest interface, or 0 if none tells.",
			},
			"os_name":        schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "As `uname -s` prints it. Detected unless set."},
			"processor_name": schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "As `uname -m` prints it. Detected unless set."},
		},
	})
}

func thresholdAttributes() map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{
		"ignore": schema.BoolAttribute{Optional: true, MarkdownDescription: "With `true`, the node is never BUSY, and work is placed on it however many of its cores are in use."},
	}
	for _, g := range api.Gauges {
		bound := "least"
		if g.Ceiling {
			bound = "most"
		}
		attributes[g.Name] = schema.Float64Attribute{
			Optional: true, MarkdownDescription: fmt.Sprintf("The %s %s, in %s. Defaults to `%v`.", bound, g.Meaning, g.Unit, g.Default),
		}
	}
	return attributes
}

func nodeComputed(_ string, c api.Computed) map[string]attr.Value {
	if c.Hardware == nil {
		return map[string]attr.Value{
			"cpu_cores": types.Float64Unknown(), "memory_mb": types.Int64Unknown(), "disk_mb": types.Int64Unknown(), "network_mbps": types.Int64Unknown(),
			"os_name": types.StringUnknown(), "processor_name": types.StringUnknown(),
		}
	}
	return map[string]attr.Value{
		"cpu_cores": types.Float64Value(c.Hardware.CPUCores), "memory_mb": types.Int64Value(c.Hardware.MemoryMB),
		"disk_mb": types.Int64Value(c.Hardware.DiskMB), "network_mbps": types.Int64Value(c.Hardware.NetworkMbps),
		"os_name": types.StringValue(c.Hardware.OSName), "processor_name": types.StringValue(c.Hardware.ProcessorName),
	}
}
