package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status [WAVEFORM]", Short: "Show every joined agent and what runs, or one waveform", Args: cobra.MaximumNArgs(1)}
	cmd.ValidArgsFunction = completing(waveformNames)
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		status, err := statusFor(cmd.Context(), c, args)
		if err != nil {
			return err
		}
		if status.Problem != "" && (!*out.json || len(args) == 1) {
			cmd.PrintErrln("rh-agent:", status.Problem)
		}
		if len(args) == 1 {
			return showWaveform(out, status, args[0])
		}
		return out.tables(status, "No agent has joined. Start one with rh-agent serve --join.",
			nodeRows(status), storageRows(status), isolationRows(status), providerRows(status), radioRows(status),
			reservationRows(status), filerRows(status), licenseRows(status), rolloutRows(status), workloadRows(status, api.KindDevice), componentRows(status))
	})
}

// statusFor asks only about the waveform that the arguments name, if any. For one that is not
// there it returns the whole status, from which a like name can be suggested.
func statusFor(ctx context.Context, c *client.Client, args []string) (api.Status, error) {
	if len(args) == 1 {
		status, err := c.StatusAbout(ctx, api.KindWaveform, args[0])
		if err != nil || len(status.Waveforms)+len(status.Nodes) > 0 {
			return status, err
		}
	}
	return c.Status(ctx)
}

func nodeRows(status api.Status) [][]string {
	rows := [][]string{{"NODE", "STATE", "ADDRESS", "PLATFORM", "CORES", "SUBSCRIBED", "RESERVED MB", "REQUIRES", "NOTE"}}
	for _, n := range status.Nodes {
		state, note := string(n.UsageState), n.BusyReason
		switch {
		case n.Fenced:
			state, note = "FENCED", ""
		case n.Down:
			state, note = "DOWN", ""
		case !n.Connected:
			state, note = "UNKNOWN", "not connected"
		case n.Retired:
			note = "retired"
		case !n.Admitted:
			note = "no rh_node"
		case n.Drain:
			note = "being drained"
		case n.Cordon:
			note = "cordoned"
		}
		for name := range api.Sorted(n.MeasurementErrors) {
			note = strings.TrimPrefix(note+"; cannot measure "+name, "; ")
		}
		rows = append(rows, []string{
			n.Name, state, n.Address, n.OSName + "/" + n.ProcessorName, fmt.Sprint(n.CPUCores),
			fmt.Sprintf("%s of %s", gpp.FromCores(n.Utilization.Subscribed), gpp.FromCores(n.Utilization.Maximum)),
			fmt.Sprintf("%d of %d", n.ReservedMemoryMB, n.MemoryMB), cmp.Or(api.FormatPairs(n.DeployerRequires), "-"), note,
		})
	}
	return rows
}

// storageRows lists only the storage that is short of room.
func storageRows(status api.Status) [][]string {
	rows := [][]string{{"STORAGE OF", "NOTE"}}
	if status.Storage.Short() {
		rows = append(rows, []string{"the domain", status.Storage.String()})
	}
	for _, n := range status.Nodes {
		if n.Storage != nil && n.Storage.Short() {
			rows = append(rows, []string{n.Name, n.Storage.String()})
		}
	}
	return rows
}

// isolationRows has one row for all the nodes whose isolation lacks the same.
func isolationRows(status api.Status) [][]string {
	nodesByGaps := map[string][]string{}
	for _, n := range status.Nodes {
		if gaps := api.DescribeIsolationGaps(n.IsolationGaps); gaps != "" {
			nodesByGaps[gaps] = append(nodesByGaps[gaps], n.Name)
		}
	}
	rows := [][]string{{"INCOMPLETE ISOLATION", "NOTE"}}
	for gaps, names := range api.Sorted(nodesByGaps) {
		rows = append(rows, []string{placement.Abridge(names), gaps})
	}
	return rows
}

func reservationRows(status api.Status) [][]string {
	rows := [][]string{{"RESERVATION", "NODE", "CORES", "USED BY", "NOTE"}}
	for _, r := range status.Reservations {
		rows = append(rows, []string{r.Name, r.Node, gpp.FromCores(r.CPUCores).String(), holderList(r.Users), retiredNote(r.Retired)})
	}
	return rows
}
