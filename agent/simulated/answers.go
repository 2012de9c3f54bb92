package simulated

import (
	"math/rand/v2"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// answer has made-up usage for each instance that runs. No connection is made, and nothing is logged.
func (n *node) answer(q nodeapi.Query) nodeapi.Answer {
	n.mu.Lock()
	defer n.mu.Unlock()
	answer := nodeapi.Answer{Usage: map[string]api.Usage{}, Flows: make([][]nodeapi.SocketReading, len(q.Flows)), NoLog: q.Log != nil}
	for id, in := range n.instances {
		if in.State == api.StateRunning && (q.UsageOf == in.Waveform || q.UsageOf == nodeapi.EveryWaveform) {
			answer.Usage[id] = api.Usage{Cores: 0.05 * rand.Float64(), MemoryMB: 32, Processes: 1, Threads: 1, Files: 3}
		}
	}
	return answer
}
