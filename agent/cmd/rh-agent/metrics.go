package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func metricsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "metrics [WAVEFORM]", Short: "Show what components use, in one waveform or all", Args: cobra.MaximumNArgs(1)}
	var filter api.MetricsFilter
	cmd.Flags().StringSliceVarP(&filter.Components, "component", "c", nil, "`NAME` of a component, or \""+api.ApplicationUtilization+"\" for their sum (default all)")
	cmd.Flags().StringSliceVarP(&filter.Metrics, "metric", "m", nil, "`NAME` of a metric: "+strings.Join(api.MetricNames, ", ")+" (default all)")
	out := withJSON(cmd)
	cmd.Flag("json").Usage = "print JSON: an object for one waveform, and a list for all"
	cmd.ValidArgsFunction = completing(waveformNames)
	completeFlag(cmd, "component", completingFlag(componentNames))
	completeFlag(cmd, "metric", oneOf(api.MetricNames...))
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		filters := map[string]api.MetricsFilter{}
		if len(args) == 1 {
			filters[args[0]] = filter
		} else {
			status, err := c.Status(cmd.Context())
			if err != nil {
				return err
			}
			filters = filtersForAll(status, filter)
		}
		all := []api.WaveformMetrics{}
		for name, filter := range api.Sorted(filters) {
			metrics, err := c.Metrics(cmd.Context(), name, filter)
			if err != nil {
				return err
			}
			all = append(all, metrics)
		}
		var value any = all
		if len(args) == 1 {
			value = all[0]
		}
		return out.tables(value, "There is no component to measure. Run 'rh-agent status' to see what there is.", metricRows(all, filter))
	})
}

// filtersForAll narrows the filter to the components that each waveform has.
func filtersForAll(status api.Status, filter api.MetricsFilter) map[string]api.MetricsFilter {
	filters := map[string]api.MetricsFilter{}
	for _, w := range status.Waveforms {
		own := filter
		own.Components = slices.DeleteFunc(slices.Clone(filter.Components), func(name string) bool {
			return name != api.ApplicationUtilization && !slices.ContainsFunc(w.Components, func(c api.ComponentStatus) bool { return c.Name == name })
		})
		if len(own.Components) > 0 || len(filter.Components) == 0 {
			filters[w.Name] = own
		}
	}
	return filters
}

func metricRows(all []api.WaveformMetrics, filter api.MetricsFilter) [][]string {
	columns := filter.Metrics
	if len(columns) == 0 {
		columns = api.MetricNames
	}
	rows := [][]string{append([]string{"WAVEFORM", "COMPONENT", "NODE"}, strings.Fields(strings.ToUpper(strings.Join(columns, " ")))...)}
	add := func(waveform, component, node string, m api.Metrics) {
		cells := map[string]string{
			"cores": cell("%.2f", m.Cores), "memory": cell("%.1f MB", m.Memory), "processes": cell("%d", m.Processes), "threads": cell("%d", m.Threads),
			"files": cell("%d", m.Files), "valid": cell("%t", m.Valid), "shared": cell("%t", m.Shared), "componenthost": cell("%s", m.ComponentHost),
		}
		row := []string{waveform, component, node}
		for _, column := range columns {
			row = append(row, cells[column])
		}
		rows = append(rows, row)
	}
	for _, w := range all {
		for name, c := range api.Sorted(w.Components) {
			add(w.Name, name, c.Node, c.Metrics)
		}
		if w.ApplicationUtilization != nil {
			add(w.Name, api.ApplicationUtilization, "-", *w.ApplicationUtilization)
		}
	}
	return rows
}

func cell[T any](format string, value *T) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value)
}
