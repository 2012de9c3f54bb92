package core

import (
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// ProbePorts asks the nodes which of a waveform's ports other programs have. It comes before the waveform's Preview.
func (c *Core) ProbePorts(request api.PreviewRequest) Inquiry[struct{}] {
	return Inquiry[struct{}]{Queries: c.Scheduler.ProbePorts(request), Conclude: func(answers map[string]nodeapi.Answer) (struct{}, error) {
		c.Scheduler.NoteTakenPorts(answers)
		return struct{}{}, nil
	}}
}
