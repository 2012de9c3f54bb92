package domain

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestOnlyCreatesWaitForARushToPass(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		w.apply(w.proposal(sized("old", 1, "a")))
		w.d.lock()
		w.d.backlog.limiter.SetBurst(0)
		w.d.unlock()

		var creates []func() api.Operation
		var update func() api.Operation
		for i := range 40 {
			creates = append(creates, w.begin(w.plan(rand.Text(), w.proposal(sized(fmt.Sprint("new", i), 0.1, "b")))))
			if i == 20 {
				update = w.begin(w.plan(rand.Text(), w.proposal(running("another", "old", 1, "a"))))
			}
			time.Sleep(3 * backlogTick)
		}
		ended := time.Now()
		assert.Nil(w, update().Failure)
		assert.Equal(w, ended, time.Now(), "the update was through already")
		w.d.lock()
		assert.Equal(w, []string{"b"}, w.d.backlog.nodes)
		w.d.unlock()

		for _, create := range creates {
			require.Nil(w, create().Failure)
		}
		assert.Less(w, time.Since(ended), 2*quietTicks*backlogTick)
	})
}
