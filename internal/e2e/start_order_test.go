package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANodeStartsRedhawkComponentsInTurnAndNoneAfterAFailure(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	sad := r.sad("w", []string{"src Proc 1", "last Proc 5", "third Proc 3", "fourth Proc 4", "sink Proc 2"}, pairLinked())
	r.write(r.node("a", 4), waveform("w", "a", sad, `properties = { third = { FAIL_ON = "start" } }`))
	assert.Contains(t, r.fails("apply", "-auto-approve"), "third on a could not be started")
	calls := r.calls()
	assertInOrder(t, calls, "src start", "sink start", "sink stop", "src stop")
	assert.NotContains(t, calls, "fourth start")
	assert.NotContains(t, calls, "last start")

	r.write(r.node("a", 4), waveform("w", "a", sad)).apply()
	assertInOrder(t, r.calls(), "src start", "sink start", "third start", "fourth start", "last start")
}
