package metrics

import (
	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/api"
)

var (
	waveformStatus   = gauge("rh_waveform_status", "1 for the waveform's status; none is 1 until it has been created.", "waveform", "status")
	waveformChanging = gauge("rh_waveform_changing", "1 during a roll-out.", "waveform")

	componentState    = gauge("rh_component_state", "Always 1, with the component's present state.", "waveform", "component", "node", "state")
	componentCrashes  = counter("rh_component_crashes_total", "Exits other than with status 0, since the component last changed.", "waveform", "component", "node")
	componentRestarts = counter("rh_component_restarts_total", "Restarts by its node, since the component last changed.", "waveform", "component", "node")
	componentStart    = gauge("rh_component_start_time_seconds", "When its process began, in seconds since 1970.", "waveform", "component", "node")
	componentDegraded = gauge("rh_component_degraded", "Always 1, for a component that makes its waveform degraded, with the reason.", "waveform", "component", "node", "reason")
	componentCPU      = gauge("rh_component_cpu_cores", "Load of the component's processes.", "waveform", "component", "node")
	componentMemory   = gauge("rh_component_memory_bytes", "Resident memory of the component's processes.", "waveform", "component", "node")
)

func (s scrape) waveform(w api.WaveformSummary) {
	oneOf(s, waveformStatus, w.Name, w.Status, api.StatusRunning, api.StatusStopped, api.StatusFinished, api.StatusDegraded)
	s.add(waveformChanging, oneIf(w.Rollout != ""), w.Name)
	for _, t := range w.Troubles {
		s.add(componentDegraded, 1, w.Name, t.Component, t.Node, string(t.Reason))
	}
}

func (s scrape) component(c domain.Vitals) {
	// Components are many and so are their states, so only the present one has a series.
	s.add(componentState, 1, c.Waveform, c.Name, c.Node, string(c.State))
	s.add(componentCrashes, float64(c.Crashes), c.Waveform, c.Name, c.Node)
	s.add(componentRestarts, float64(c.Restarts), c.Waveform, c.Name, c.Node)
	if c.UptimeSeconds != nil {
		s.add(componentStart, float64(c.StartedAt.Unix()), c.Waveform, c.Name, c.Node)
	}
	if c.Usage != nil {
		s.add(componentCPU, c.Usage.Cores, c.Waveform, c.Name, c.Node)
		s.add(componentMemory, c.Usage.MemoryMB*bytesPerMB, c.Waveform, c.Name, c.Node)
	}
}
