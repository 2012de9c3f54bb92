package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGoodAppliesWarnOfNothing(t *testing.T) {
	onEveryTerraform(t)
	w := newFleet(t, "a", "b").workspace()
	w.write(node("a", 4), node("b", 4), sized("w", "a b", 1)).save()
	assert.NotContains(t, w.write(node("a", 4, "cordon = true"), node("b", 4), sized("w", "a b", 1)).apply(), "other placements")
	assert.NotContains(t, w.write(node("a", 4), node("b", 4, "drain = true"), sized("w", "a b", 1)).apply(), "not empty yet")
}

func TestAPlacementQuestionWarnsOfAMisspeltNode(t *testing.T) {
	w := newFleet(t, "red").workspace()
	w.write(`data "rh_placement" "p" { waveforms = { w = { nodes = ["redd"], components = { c = {} } } } }`)
	assert.Contains(t, w.must("plan"), `No node is named "redd". Did you mean "red"?`)
}
