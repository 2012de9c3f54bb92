package domain

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
)

func TestHeartbeatsKeepANodeUpOnlyUntilItsReportIsDue(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		w.d.lock()
		for i := range 5000 {
			name := fmt.Sprint(i)
			w.d.core.State.Agents.Put(name, &state.Agent{Key: "key " + name, Down: true})
		}
		w.d.unlock()
		facts := w.joinRequest("any", 1).Facts
		// Node 0 keeps sending heartbeats, 1 stops after one, and 2 has another agent's certificate.
		var receipt nodeapi.Receipt
		for _, node := range []string{"0", "1", "2"} {
			var err error
			receipt, err = w.d.Report(node, nodeapi.Report{Facts: &facts, OnLine: true})
			require.NoError(w, err)
		}
		began, downAfter := time.Now(), map[string]time.Duration{}
		for tick := 1; tick < 90; tick++ {
			time.Sleep(gpp.SamplePeriod)
			if tick%6 == 0 {
				w.d.Heartbeat(&pki.NodeCert{Name: "0", Key: "key 0"})
				w.d.Heartbeat(&pki.NodeCert{Name: "2", Key: "another"})
			}
			if tick == 6 {
				w.d.Heartbeat(&pki.NodeCert{Name: "1", Key: "key 1"})
			}
			w.d.lock()
			for _, node := range []string{"0", "1", "2"} {
				if !w.d.core.State.Agents.Rows[node].Down {
					downAfter[node] = time.Since(began)
				}
			}
			w.d.unlock()
		}
		assert.Equal(w, 60, receipt.QuietEvery)
		for node, lastHeard := range map[string]time.Duration{"0": 27 * time.Second, "1": 3 * time.Second, "2": 0} {
			assert.InDelta(w, lastHeard+DefaultDownAfter, downAfter[node], float64(gpp.SamplePeriod), node)
		}
	})
}

func TestHeartbeatsDoNotPileUpAndCountWithoutUpkeep(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		w.d.lock()
		w.d.core.State.Agents.Put("a", &state.Agent{Key: "key"})
		w.d.unlock()
		_, err := w.d.Report("a", nodeapi.Report{Facts: new(w.joinRequest("any", 1).Facts), OnLine: true})
		require.NoError(w, err)
		time.Sleep(time.Millisecond)

		w.d.lock()
		nodeCert := &pki.NodeCert{Name: "a", Key: "key"}
		for range 1000 {
			w.d.Heartbeat(nodeCert)
		}
		assert.Len(w, w.d.heartbeats.heard, 1)
		w.d.unlock()

		w.d.lock()
		defer w.d.unlock()
		assert.Equal(w, time.Now(), w.d.core.State.Session("a").Heard)
	})
}
