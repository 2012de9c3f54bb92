package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
)

func newWaveformDataSource() datasource.DataSource {
	component := metricReadings()
	maps.Copy(component, map[string]schema.Attribute{
		"node":           readString("Where it is."),
		"state":          readString("`running`, `staged`, `queued`, `suspended`, `settling`, `restarting`, `crash_loop`, `unhealthy`, `waiting`, `paused`, `faulted`, `unconnected`, `node_down`, `finished` or `failed`; early in a roll-out, `pending` or `fetched`."),
		"pid":            readNumber("Its first process, or null."),
		"ior":            readString("The reference of a REDHAWK component, or null. It changes with every restart."),
		"work_dir":       readString("Its working directory on the node."),
		"crashes":        readNumber("How often it has ended other than with status 0."),
		"restarts":       readNumber("How often its node has restarted it, since it was last changed or repaired."),
		"started_at":     readString("When its process began, in RFC 3339, or null."),
		"uptime_seconds": readNumber("The age of its process. Null without one, and while its node is down."),
		"cause":          readString("What last went wrong, or null."),
		"tuners":         readList("What it holds of radios and devices, or null.", grantReadings()),
		"shared":         readBool("Whether it shares a process with other components."),
		"componenthost":  readString("The component whose process it runs in: itself, unless `shared`."),
	})
	return &domainDataSource{
		typeName: "rh_waveform", description: "The state and the metrics of a waveform's components, and on request what its connections carry, at this moment.", read: readWaveform,
		attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{Required: true, MarkdownDescription: "The name of the waveform."},
			"component_filter": schema.ListAttribute{
				Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues()},
				MarkdownDescription: "The components to report, with `" + api.ApplicationUtilization + "` for their sum. Empty means all.",
			},
			"metric_filter": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				Validators:          []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(stringvalidator.OneOf(api.MetricNames...))},
				MarkdownDescription: "The metrics to report, of " + codeList(api.MetricNames) + ". The others are null. Empty means all.",
			},
			"id":     readString("The `id` of the resource."),
			"status": readString("`running`, `stopped`, `finished` or `degraded`."),
			"troubles": schema.ListNestedAttribute{
				Computed: true, MarkdownDescription: "Why it is degraded, with an entry for each component that is. Null otherwise.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"component":  readString("The component or replica."),
					"node":       readString("Where it is."),
					"reason":     readString("One of [a few fixed words](../guides/monitoring.md#status), such as `crash_loop`."),
					"cause":      readString("What happened, as in `exited with status 3`."),
					"repairable": readBool("Whether an apply would start it afresh."),
				}},
			},
			"components": schema.MapNestedAttribute{
				Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: component}, MarkdownDescription: "The components by name.",
			},
			"measure_flows": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "Whether to fill in `flows`, which takes a second if the waveform has connections. Defaults to `false`.",
			},
			"flows": schema.MapNestedAttribute{
				Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: flowReadings()},
				MarkdownDescription: "[What each connection and external port carries](../guides/flows.md), by its name. It is null unless you set `measure_flows = true`.",
			},
			"external_ports": readStringMap("The reference of each external port of the SAD."),
			"application_utilization": schema.SingleNestedAttribute{
				Computed: true, Attributes: metricReadings(), MarkdownDescription: "The sum over all components. It is valid if they all are.",
			},
		},
	}
}

func metricReadings() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"valid":     readBool("False if a process is missing or the node does not answer. The other metrics are then null."),
		"cores":     readNumber("The load over the last half second."),
		"memory":    readNumber("The resident memory, in MB."),
		"processes": readNumber("The number of processes."),
		"threads":   readNumber("The number of threads."),
		"files":     readNumber("The number of open files."),
	}
}

func flowReadings() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"protocol":            readString("`tcp`, `udp` or `corba`."),
		"from":                readString("The port that sends."),
		"to":                  readString("The port that receives."),
		"state":               readString("`flowing`, `idle`, `blocked`, `unconnected` or `unknown`."),
		"bytes_per_second":    readNumber("The rate, or null if it cannot be measured."),
		"backlog_bytes":       readNumber("What was sent over TCP or UDP and is not yet read, or null."),
		"drops":               readNumber("The datagrams that the receivers' sockets have dropped, or null."),
		"queue_depth":         readNumber("How full the queue of a BulkIO input port is, from 0 to 1, or null."),
		"seconds_since_flush": readNumber("The time since that queue last overflowed, or null."),
		"note":                readString("Why something was not measured, or null."),
	}
}

func readWaveform(ctx context.Context, s *session, config tfsdk.Config, diags *diag.Diagnostics) (map[string]any, error) {
	filter := api.MetricsFilter{References: true}
	diags.Append(config.GetAttribute(ctx, path.Root("component_filter"), &filter.Components)...)
	diags.Append(config.GetAttribute(ctx, path.Root("metric_filter"), &filter.Metrics)...)
	var measureFlows *bool
	diags.Append(config.GetAttribute(ctx, path.Root("measure_flows"), &measureFlows)...)
	name := stringAttribute(config.Raw, "name")
	metrics, err := s.domain.Metrics(ctx, name, filter)
	if err != nil || !api.Value(measureFlows, false) {
		return plain(metrics), err
	}
	flows, err := s.domain.Flows(ctx, name)
	if err != nil { // A domain of an earlier release lacks them, and the rest is still of use.
		diags.AddWarning("Cannot measure the flows of "+name, err.Error())
		return plain(metrics), nil
	}
	values, byConnection := plain(metrics), map[string]any{}
	for _, flow := range flows {
		byConnection[flow.Connection] = plain(flow)
	}
	values["flows"] = byConnection
	return values, nil
}
