package metrics

import (
	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/api"
)

var (
	waveformStatus   = gauge("rh_waveform_status", "1 for the waveform's status; none is 1 until it has been created.", "waveform", "status")
	waveformChanging = gauge("rh_waveform_changing", "1 during a roll-out.", "waveform")

	componentState   = gauge("rh_component_state", "Always 1, with the component's present state.", "waveform", "component", "node", "state")
	componentCrashes = counter("rh_component_crashes_total", "Exits other than with status 0, since the component last changed.", "waveform", "component", "node")
	componentCPU     = gauge("rh_component_cpu_cores", "Load of the component's processes.", "waveform", "component", "node")
	componentMemory  = gauge("rh_component_memory_bytes", "Resident memory of the component's processes.", "waveform", "component", "node")
)

func (s scrape) waveform(w api.WaveformSummary) {
	oneOf(s, waveformStatus, w.Name, w.Status, api.StatusRunning, api.StatusStopped, api.StatusFinished, api.StatusDegraded)
	s.add(waveformChanging, oneIf(w.Rollout != ""), w.Name)
}

func (s scrape) component(c domain.Vitals) {
	// Components are many and so are their states, so only the present one has a series.
	s.add(componentState, 1, c.Waveform, c.Name, c.Node, string(c.State))
	s.add(componentCrashes, float64(c.Crashes), c.Waveform, c.Name, c.Node)
	if c.Usage != nil {
		s.add(componentCPU, c.Usage.Cores, c.Waveform, c.Name, c.Node)
		s.add(componentMemory, c.Usage.MemoryMB*bytesPerMB, c.Waveform, c.Name, c.Node)
	}
}
