package provider

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func newNodeDataSource() datasource.DataSource {
	attributes := nodeReadings()
	attributes["name"] = schema.StringAttribute{Required: true, MarkdownDescription: "The name of a joined agent, with or without an `rh_node`."}
	return &domainDataSource{
		typeName: "rh_node", description: "The usage state and the measurements of one node, at this moment.", attributes: attributes,
		read: func(ctx context.Context, s *session, config tfsdk.Config, _ *diag.Diagnostics) (map[string]any, error) {
			name := stringAttribute(config.Raw, "name")
			nodes, err := readNodes(ctx, s.domain, name)
			if node, joined := nodes[name].(map[string]any); joined || err != nil {
				return node, err
			}
			nodes, err = readNodes(ctx, s.domain, "")
			if err != nil {
				return nil, err
			}
			return nil, api.Errorf(api.CodeNotFound, "No agent named %q has joined. Joined agents: %s.", name, strings.Join(slices.Sorted(maps.Keys(nodes)), ", "))
		},
	}
}

func newNodesDataSource() datasource.DataSource {
	return &domainDataSource{
		typeName: "rh_nodes", description: "Every joined agent, with or without an `rh_node`, at this moment.",
		attributes: map[string]schema.Attribute{
			"names": schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "Their names, in order."},
			"nodes": schema.MapNestedAttribute{
				Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: nodeReadings()}, MarkdownDescription: "The nodes by name.",
			},
		},
		read: func(ctx context.Context, s *session, _ tfsdk.Config, _ *diag.Diagnostics) (map[string]any, error) {
			nodes, err := readNodes(ctx, s.domain, "")
			names := []any{}
			for _, name := range slices.Sorted(maps.Keys(nodes)) {
				names = append(names, name)
			}
			return map[string]any{"names": names, "nodes": nodes}, err
		},
	}
}

// readNodes reads one node, or with "" all. It gives empty values for absent ones, so that expressions need no null test.
func readNodes(ctx context.Context, domain *client.Client, name string) (map[string]any, error) {
	status, err := domain.StatusAbout(ctx, api.KindNode, name)
	nodes := map[string]any{}
	for _, node := range status.Nodes {
		none := map[string]any{}
		values := map[string]any{"busy_reason": "", "labels": none, "deployer_requires": none, "measurements": none, "measurement_errors": none}
		maps.Copy(values, plain(node))
		providers := map[string]any{}
		for _, provider := range node.Providers {
			providers[provider.Name] = plain(provider)
		}
		values["radios"], values["devices"] = radiosOn(status, node.Name), devicesOn(status, node.Name)
		values["resource_providers"], nodes[node.Name] = providers, values
	}
	return nodes, err
}

func nodeReadings() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name":              readString("The node's name."),
		"address":           readString("The `HOST:PORT` that it advertises."),
		"connected":         readBool("Whether it reports. If not, the rest is as last heard."),
		"down":              readBool("Whether the domain has marked it down."),
		"cordon":            readBool("The value of this attribute in the node's `rh_node`."),
		"drain":             readBool("The value of this attribute in the node's `rh_node`."),
		"fenced":            readBool("The value of this attribute in the node's `rh_node`."),
		"admitted":          readBool("Whether it has an `rh_node`."),
		"os_name":           readString("The value that placement uses: the one in its `rh_node`, or else the detected one."),
		"processor_name":    readString("The value that placement uses: the one in its `rh_node`, or else the detected one."),
		"cpu_cores":         readNumber("The value that placement uses: the one in its `rh_node`, or else the detected one."),
		"memory_mb":         readNumber("The value that placement uses: the one in its `rh_node`, or else the detected one."),
		"disk_mb":           readNumber("The value that placement uses: the one in its `rh_node`, or else the detected one."),
		"network_mbps":      readNumber("The value that placement uses: the one in its `rh_node`, or else the detected one."),
		"deployer_requires": readStringMap("The value of this attribute in the node's `rh_node`."),
		"labels":            readStringMap("The value of this attribute in the node's `rh_node`."),
		"usage_state":       readString("`IDLE`, `ACTIVE` or `BUSY`."),
		"busy_reason":       readString("Why it is BUSY, or empty."),
		"utilization": schema.SingleNestedAttribute{
			Computed: true, MarkdownDescription: "The use of its CPU, in cores.",
			Attributes: map[string]schema.Attribute{
				"description":    readString("`CPU cores`."),
				"component_load": readNumber("The load of its components."),
				"system_load":    readNumber("The load of all processes."),
				"subscribed":     readNumber("The cores that are charged to the node: those of its components and reservations, and the load of other processes."),
				"maximum":        readNumber("The most cores that may be charged to the node."),
			},
		},
		"reserved_memory_mb":    readNumber("The memory that is charged: for each component, the greater of its `memory_mb` and what it uses."),
		"reserved_disk_mb":      readNumber("The sum of their `disk_mb`."),
		"reserved_network_mbps": readNumber("The sum of their `network_mbps`."),
		"measurements": schema.MapAttribute{
			Computed: true, ElementType: types.NumberType,
			MarkdownDescription: "The measurement that each threshold is compared with, under the threshold's name and in its unit. Bursts are taken out, so it lags behind `utilization`.",
		},
		"resource_providers": providerReadings(),
		"radios":             radioReadings(),
		"devices":            readStringMap("The `status` of each `rh_device` on it. The data source `rh_waveform` takes such a name too."),
		"measurement_errors": readStringMap("Why a measurement is missing."),
	}
}
