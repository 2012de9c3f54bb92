package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
)

var startedByDefault = map[string]attr.Value{"started": types.BoolValue(true)}

func waveformResource() domainResource {
	return define(domainResource{
		kind: api.KindWaveform, computed: waveformComputed, defaults: startedByDefault,
		description: "A group of connected processes. The plan shows the node of each component, or why there is none. " +
			"The apply does what was shown, or leaves the waveform as it was.",
		attributes: map[string]schema.Attribute{
			"name":  nameAttribute("Unique among the domain's waveforms."),
			"nodes": candidateNodes(),
			"started": schema.BoolAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "With `false`, files are staged and capacity is reserved, and nothing is launched. Defaults to `true`.",
			},
			"strategy": choice("How nodes are chosen for what is not running yet; see [Capacity and placement](../guides/capacity.md#choice).", api.Strategies),
			"rebalance": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "With `true` and `strategy = \"spread\"`, a plan moves the fewest running replicas that even them out over the nodes, " +
					"as after a drain; see [Spreading back](../guides/availability.md#spreading-back). Defaults to `false`.",
			},
			"node_labels": stringMap("Pairs that must be among the `labels` of every component's node."),
			"on_node_loss": choice("With `wait`, nothing on a node that is down is started elsewhere until that is `fenced`. With `replace` the domain does so "+
				"by itself, which can overlap with a copy that is only cut off.", api.LossPolicies),
			"settle_time": optionalString(fmt.Sprintf("How long a component must stay up before the next `start_order` is launched "+
				"and the apply succeeds. Defaults to `\"%s\"`, or to no time for a component whose `health` says when it is ready.", api.DefaultSettleTime)),
			"update": updateAttribute(),
			"components": schema.MapNestedAttribute{
				Optional: true, NestedObject: componentObject(),
				MarkdownDescription: fmt.Sprintf("The processes, up to %d, by names that are HCL identifiers. "+
					"Beside `sad_file`, an entry with the name of an instance adds settings to it.", api.MaxComponents),
			},
			"collocations": schema.MapNestedAttribute{
				Optional: true, NestedObject: collocationObject(),
				MarkdownDescription: "Groups of components that share a node, by name. Beside `sad_file`, an entry with the id of a `hostcollocation` adds settings to it.",
			},
			"connections": schema.MapNestedAttribute{
				Optional: true, NestedObject: connectionObject(),
				MarkdownDescription: "Connections, by name. Between components with a `command` they are TCP or UDP, and each end gets the address as `RH_PORT_<PORT>`, " +
					"after its own port's name. Those of a REDHAWK component are CORBA's.",
			},
			"external_ports": schema.MapNestedAttribute{
				Optional: true, NestedObject: externalPortObject(),
				MarkdownDescription: "Ports on which components with a `command` listen for what is outside the waveform, by name. " +
					"Another waveform connects to one as `waveform/port`.",
			},
			"cpu_reservations": schema.MapAttribute{
				Optional: true, ElementType: types.Float64Type,
				MarkdownDescription: "Floors by component or collocation, in place of their `cpu_cores`, as REDHAWK's `SPECIALIZED_CPU_RESERVATION`. " +
					"The key `\"\"` is the only collocation.",
			},
			"properties": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "Values by component and property, as in `{ demod = { gain = 3 } }`. Each arrives as `RH_PROP_<NAME>`: " +
					"a string as it is, and anything else as JSON. For a REDHAWK component it is checked against the PRF, and changes without a restart where the property allows.",
			},
			"sad_file": optionalString("A REDHAWK waveform, under `$SDRROOT/dom` as in `/waveforms/rx/rx.sad.xml`, or at an ordinary path."),
			"external_properties": schema.DynamicAttribute{
				Optional: true, MarkdownDescription: "Values by the name of one of the SAD's external properties, or of a property of its assembly controller.",
			},
			"operator_properties": schema.MapAttribute{
				Optional: true, ElementType: types.ListType{ElemType: types.StringType},
				MarkdownDescription: "By instance, the properties that are left to `rh-agent set`. A value in the configuration only sets their first value, and a later change is not drift.",
			},
			"uses_devices": usesDevicesAttribute(),
			"bindings":     stringMap("A reference for a `usesdevice`, `findby` or event channel of the SAD, by its name: an IOR, a corbaname, `WAVEFORM/PORT` or `channel:NAME`. An event channel that has none is served by the agents."),
			"skip":         stringList("The names of the SAD's `usesdevice`, `findby` and event channels that the waveform is to run without. Their connections are left out too."),
			"allow_env_loss": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "With `true`, a change may start an imported component without [the environment that it was found with](../guides/import.md#the-environment), " +
					"as on another node. Defaults to `false`, which refuses such a change.",
			},
			"managed": schema.BoolAttribute{
				Computed: true,
				MarkdownDescription: "`false` from the import of running processes until the apply that takes them over. " +
					"Until then no change forces a replacement, and a destroy only forgets them.",
			},
			"profile_hash":    profileHashAttribute("sad_file"),
			"implementations": computedMap("The implementation of each REDHAWK component, chosen at plan."),
			"placement":       computedMap("The node of each component or replica, chosen at plan."),
			"tuner_placement": computedMap("The radio or device of each request, by `COMPONENT.TUNER`, or null if there are none. " +
				"A `usesdevice` of a SAD goes by its id, and one of an SPD by `COMPONENT.ID`."),
			"tuner_allocations": tunerAllocationsAttribute(),
			"allocations": schema.MapAttribute{
				Computed: true, ElementType: holdingType,
				MarkdownDescription: "What each component holds for its `resources`, chosen at plan: `class`, `provider`, `amount`, `units` as in `0-3,8`, and `devices`. " +
					"`slot` and `accelerator` are set where the provider is programmed into a slot.",
			},
			"revisions": computedMap("For each component, a hash of everything that restarts it when it changes. " +
				"An update restarts just the components whose entry changes. One that an apply would repair has the reason here, such as `failed`."),
			"source_hashes": computedMap("The hash of the files of each component that has a `source`, and of each implementation of a REDHAWK component."),
			"status": schema.StringAttribute{
				Computed: true,
				MarkdownDescription: "`running`, `stopped`, `finished` once every component has exited with 0, or [`degraded`](../guides/monitoring.md#status). " +
					"It is known only after an apply that changes the waveform. The plan of one that is degraded is never empty, and its apply repairs what it can.",
			},
		},
	})
}

func componentObject() schema.NestedAttributeObject {
	return schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
		"source": optionalString("A file, or a folder whose content appears read-only and executable in the working directory. " +
			"Secrets, saved plans and editors' files are [left out](../guides/components.md#files-that-are-left-out) of a folder."),
		"source_exclude": stringList("More files to leave out of `source`, written as the lines of a `.gitignore`. " +
			"A pattern that begins with `!` brings a file back, as in `[\"*.log\", \"!.env\"]`."),
		"command":      stringList("**Required**, but for an instance of a SAD. The program and its arguments, run with no shell. `$(RH_…)` is replaced by that variable, and `$$(RH_…)` gives the text itself."),
		"env":          stringMap("Environment variables. They override those of the node."),
		"secrets":      stringMap("Variables that hold [secrets](../guides/secrets.md), each given as the `ref` of an `rh_secret`."),
		"secret_files": stringMap("Like `secrets`, but each variable holds the path of a file with the value."),
		"working_dir": optionalString("An existing folder on the node to run in, in place of the component's own. " +
			"Shipped files still appear in its own, which is `$(RH_WORK_DIR)`."),
		"start_order": optionalInt("Lower numbers start first and stop last. Equal ones go together, and components without one start after all others."),
		"restart":     choice("When the component is launched again after an exit. Use `never` for a one-shot job. An instance of a SAD has `always` unless this is set.", api.RestartPolicies),
		"max_restarts": optionalInt(fmt.Sprintf("How many [restarts in a row](../guides/health.md#restarts) it gets before it has failed for good. "+
			"Defaults to no limit, and to `%d` for a job that is queued.", api.DefaultJobRestarts)),
		"health":      healthAttribute(),
		"stop_signal": choice("The signal that asks the component to [stop](../guides/components.md#stopping). Changing it restarts nothing.", api.StopSignals),
		"stop_timeout": optionalString(fmt.Sprintf("The time from `stop_signal` to SIGKILL, with SIGTERM halfway. Defaults to `\"%s\"`.",
			api.DefaultStopTimeout)),
		"register_timeout": optionalString("How long a REDHAWK component may take from its launch until it has registered. Defaults to `\"1m\"`."),
		"implementation":   optionalString("The id of the one implementation in its SPD that an instance of a SAD is to run. Defaults to the first that is installed and suits the node."),
		"os":               optionalString("The `os_name` that the node must have."),
		"processors":       stringList("The node's `processor_name` must be one of these."),
		"device_requires":  stringMap("Must equal the node's `deployer_requires`. A member of a collocation without a set takes the collocation's."),
		"cpu_cores": schema.Float64Attribute{
			Optional: true, MarkdownDescription: "A floor: the component is charged this or its measured load, whichever is greater. " +
				"With cgroup v2 it [keeps this much](../guides/capacity.md#floors-and-limits) under load. It is not a limit.",
		},
		"cpu_limit": schema.Float64Attribute{
			Optional: true, MarkdownDescription: "The most cores that it may use, on a node with [cgroup v2](../guides/capacity.md#floors-and-limits). Changing it restarts nothing.",
		},
		"memory_limit_mb": optionalInt("The memory at which it is [killed](../guides/capacity.md#floors-and-limits), on any node. Changing it restarts nothing."),
		"memory_mb":       optionalInt("A floor: the component is charged this or its measured memory, whichever is greater. It is not a limit, but one that is over it is killed first when memory runs out."),
		"disk_mb":         optionalInt("The disk space charged to the node. It is not a limit."),
		"network_mbps":    optionalInt("The bandwidth charged to the node, in Mbit/s. It is not a limit."),
		"replicas":        optionalInt("Runs that many copies, named `NAME[0]` and so on. Each is placed by itself, and told `RH_REPLICA_INDEX`."),
		"per_node": schema.BoolAttribute{
			Optional: true,
			MarkdownDescription: "With `true`, in place of `replicas`, runs one copy named `NAME[NODE]` on each node that suits it; " +
				"see [One on each node](../guides/capacity.md#one-on-each-node).",
		},
		"node_labels": stringMap("Pairs that must be among the node's `labels`, over those of the waveform."),
		"not_with":    stringList("Components that never share its node, as `component` or `waveform/component`. The rule applies to those components too, without a setting of their own. Its own name keeps its replicas apart."),
		"role": schema.SingleNestedAttribute{
			Optional: true, MarkdownDescription: "Limits how many of a group share a value of a label, such as one master per pod.",
			Attributes: map[string]schema.Attribute{
				"group":   optionalString("A name that counts across all waveforms. Defaults to a group of just this component's replicas."),
				"per":     optionalString("The node label by whose values the group is counted. A node without it is ruled out. Defaults to counting on each node."),
				"at_most": optionalInt("How many members of the group may share one value of the label. Defaults to `1`."),
			},
		},
		"resources": schema.MapAttribute{
			Optional: true, ElementType: types.NumberType, MarkdownDescription: "Units of its node's `resource_providers`, by class. It is told which it holds.",
		},
		"resource_traits": schema.MapAttribute{
			Optional: true, ElementType: types.ListType{ElemType: types.StringType}, MarkdownDescription: "By class, the traits that the provider or its ancestors must have.",
		},
		"resource_span": stringList("The classes whose units may come from several providers, if no one has enough."),
		"filers":        stringList("The `rh_filer` resources that it loads. It is then a job, which runs once each has a slot for it."),
		"licenses": schema.MapAttribute{
			Optional: true, ElementType: types.NumberType, MarkdownDescription: "How many it needs of each `rh_license`. It runs once they are free.",
		},
		"tuners":         tunerRequestsAttribute(),
		"queue_priority": optionalInt("Higher numbers leave the queue first, and are suspended last. Defaults to `0`."),
		"throttle": schema.BoolAttribute{
			Optional: true, MarkdownDescription: "With `false` the job is counted, but never queued or suspended, as a live recorder needs. Defaults to `true`, except in a SAD.",
		},
		"affinity": schema.SingleNestedAttribute{
			Optional: true, MarkdownDescription: "The CPUs to run on. A node that lacks them is ruled out.",
			Attributes: map[string]schema.Attribute{
				"class": requiredString("One of " + codeList(api.AffinityClasses) + ". `socket` also binds the memory."),
				"value": requiredString("A list in libnuma's syntax, as in `\"4-7\"`, or for `nic` the name of an interface."),
			},
		},
		"rtprio":          optionalInt("The highest real-time priority that its threads may take, as in `limits.conf`. Defaults to the agent's own limit."),
		"memlock":         optionalInt("The MB of memory that it may lock, or `-1` for no limit. Defaults to the agent's own limit."),
		"requires_mounts": stringList("Mount points that the node must have, both at placement and before every launch."),
		"isolated": schema.BoolAttribute{
			Optional: true, MarkdownDescription: "Set it to `false` to run without [isolation](../guides/security.md#components), on a node with `allow_unisolated`. " +
				"The component can then reach all that its user can, other waveforms included.",
		},
		"valgrind": schema.BoolAttribute{
			Optional: true, MarkdownDescription: "Whether to run under valgrind. Defaults to whether the agent has `VALGRIND` in its environment.",
		},
		"collocation": optionalString("The entry of `collocations` that the component belongs to."),
	}}
}

func collocationObject() schema.NestedAttributeObject {
	return schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
		"cpu_cores":   schema.Float64Attribute{Optional: true, MarkdownDescription: "A floor for all the members together."},
		"reservation": optionalString("In place of `cpu_cores`, the name of an `rh_hostcollocation_reservation` whose node and cores to use."),
	}}
}

func connectionObject() schema.NestedAttributeObject {
	return schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
		"from": requiredString("The sending end, as `component.port`, or another waveform's external port, as `waveform/port`. " +
			"The peer of a REDHAWK component may also be an IOR, a corbaname, [`channel:NAME`](../guides/channels.md), or [`tuner:KEY`](../guides/usesdevice.md#connections)."),
		"to":        requiredString("The receiving end, written in the same way."),
		"from_port": optionalString("If `from` is a tuner, or an IOR or a corbaname of a device or component, the port of it."),
		"to_port":   optionalString("If `to` is a tuner, or an IOR or a corbaname of a device or component, the port of it."),
		"id": optionalString("The id of a CORBA connection, by which a tuner or a `connectionTable` routes. Defaults to the name, " +
			"with `@` and this waveform's name after it if `from` is another waveform. One from a tuner defaults to the id of its allocation."),
		"listen":   choice("The end that listens, while the other dials. Another waveform's external port always listens.", api.ListeningEnds),
		"protocol": choice("What the programs speak. A connection to an external port has that port's.", api.Protocols),
		"port":     optionalInt(fixedPortDescription),
	}}
}

const fixedPortDescription = "The number of the port to listen on. The component is placed where that is free. Without it, the domain chooses one from the node's `--port-range`."

func externalPortObject() schema.NestedAttributeObject {
	return schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
		"from":     optionalString("The port, as `component.port`, if it sends. Set this or `to`."),
		"to":       optionalString("The port, if it receives."),
		"protocol": choice("What the program speaks.", api.Protocols),
		"port":     optionalInt(fixedPortDescription),
	}}
}

func waveformComputed(_ string, c api.Computed) map[string]attr.Value {
	values := map[string]attr.Value{
		"status": knownIfSet(string(c.Status)), "placement": types.MapUnknown(types.StringType), "revisions": types.MapUnknown(types.StringType),
		"implementations": types.MapUnknown(types.StringType), "managed": types.BoolValue(true), "allocations": allocationsValue(c),
		"tuner_placement": placedMap(c, c.Holdings.TunerPlacement(), types.StringType), "tuner_allocations": placedMap(c, heldBy(c.Holdings, api.Holding.Tuners), tunerGrantsType),
	}
	if c.Placement != nil {
		nodes, revisions := map[string]attr.Value{}, map[string]attr.Value{}
		for component, node := range c.Placement {
			nodes[component], revisions[component] = types.StringValue(node), knownIfSet(c.Revisions[component])
		}
		values["placement"], values["revisions"] = types.MapValueMust(types.StringType, nodes), types.MapValueMust(types.StringType, revisions)
		values["implementations"] = types.MapNull(types.StringType)
	}
	if len(c.Implementations) > 0 {
		ids := map[string]attr.Value{}
		for component, id := range c.Implementations {
			ids[component] = types.StringValue(id)
		}
		values["implementations"] = types.MapValueMust(types.StringType, ids)
	}
	return values
}
