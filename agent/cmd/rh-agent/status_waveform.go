package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
)

// showWaveform is the command status for one waveform.
func showWaveform(out output, status api.Status, name string) error {
	w, err := findWaveform(status, name)
	if err != nil {
		return err
	}
	summary := [][]string{{strings.ToUpper(string(cmp.Or(w.Kind, api.KindWaveform))), "STATUS", "NOTE"}, {w.Name, shownStatus(w), waveformNote(w)}}
	components := [][]string{componentHeadings}
	for _, c := range w.Components {
		components = append(components, componentCells(c, w.Troubles))
	}
	return out.tables(w, "", summary, components, tunerRows(w))
}

// findWaveform also finds one that the domain has lost, and that nodes still run.
func findWaveform(status api.Status, name string) (api.WaveformSummary, error) {
	w := api.WaveformSummary{Name: name, Status: unmanaged}
	if i := slices.IndexFunc(status.Waveforms, func(w api.WaveformSummary) bool { return w.Name == name }); i >= 0 {
		w = status.Waveforms[i]
	}
	for _, n := range status.Nodes {
		for _, c := range n.Unmanaged {
			if c.Waveform == name {
				w.Components = append(w.Components, c)
			}
		}
	}
	if w.Status != unmanaged || len(w.Components) > 0 {
		return w, nil
	}
	err := api.Errorf(api.CodeNotFound, "the domain has no waveform named %.80q", name)
	if nearest := api.Nearest(name, waveformNames(status, nil)); nearest != "" {
		err.Message += fmt.Sprintf(". Did you mean %q?", nearest)
	}
	return w, err
}

// unmanaged is shown as the status of what the domain has no record of.
const unmanaged = "unmanaged"

func shownStatus(w api.WaveformSummary) string {
	if w.Rollout != "" {
		return "changing"
	}
	return string(w.Status)
}

func waveformNote(w api.WaveformSummary) string {
	switch {
	case w.Rollout != "":
		return "waiting for " + w.Rollout
	case len(w.Troubles) > 1:
		return fmt.Sprintf("%s, and %d more", w.Troubles[0], len(w.Troubles)-1)
	case len(w.Troubles) == 1:
		return w.Troubles[0].String()
	}
	return ""
}

func rolloutRows(status api.Status) [][]string {
	rows := [][]string{{"ROLL-OUT OF", "WAITS FOR"}}
	for _, w := range status.Waveforms {
		if w.Rollout != "" {
			rows = append(rows, []string{w.Name, w.Rollout})
		}
	}
	return rows
}

// workloadRows lists the components of the waveforms, or those of the devices.
func workloadRows(status api.Status, kind api.Kind) [][]string {
	rows := [][]string{append([]string{strings.ToUpper(string(kind)), "STATUS"}, componentHeadings...)}
	for _, w := range status.Waveforms {
		if cmp.Or(w.Kind, api.KindWaveform) != kind {
			continue
		}
		for _, c := range w.Components {
			rows = append(rows, append([]string{w.Name, shownStatus(w)}, componentCells(c, w.Troubles)...))
		}
	}
	return rows
}

func componentRows(status api.Status) [][]string {
	rows := workloadRows(status, api.KindWaveform)
	for _, n := range status.Nodes {
		for _, c := range n.Unmanaged {
			rows = append(rows, append([]string{c.Waveform, unmanaged}, componentCells(c, nil)...))
		}
	}
	return rows
}

var componentHeadings = []string{"COMPONENT", "NODE", "STATE", "PID", "RESTARTS", "UPTIME", "NOTE"}

func componentCells(c api.ComponentStatus, troubles []api.Trouble) []string {
	pid, uptime := "-", "-"
	if c.PID != 0 {
		pid = strconv.Itoa(c.PID)
	}
	if c.UptimeSeconds != nil {
		uptime = shortDuration(time.Duration(*c.UptimeSeconds) * time.Second)
	}
	note := strings.Join(append([]string{componentNote(c, troubles)}, c.Unenforced...), "; ")
	return []string{c.Name, c.Node, string(c.State), pid, strconv.Itoa(c.Restarts), uptime, strings.TrimPrefix(note, "; ")}
}

func componentNote(c api.ComponentStatus, troubles []api.Trouble) string {
	trouble := slices.IndexFunc(troubles, func(t api.Trouble) bool { return t.Component == c.Name && t.Node == c.Node })
	switch {
	case c.State.Degraded():
		return c.Cause
	case c.Outgoing:
		return "is to be ended by this change"
	case trouble >= 0:
		return troubles[trouble].Cause
	case c.Cause == "" || c.State == api.StateSuspended || c.State == api.StateQueued:
		return c.Cause
	}
	return "last failure: " + c.Cause
}

// shortDuration keeps the two largest units, as in "3d4h" or "2m5s".
func shortDuration(d time.Duration) string {
	hours, minutes := int(d.Hours()), int(d.Minutes())
	switch {
	case hours >= 24:
		return fmt.Sprintf("%dd%dh", hours/24, hours%24)
	case hours >= 1:
		return fmt.Sprintf("%dh%dm", hours, minutes%60)
	}
	return d.String()
}
