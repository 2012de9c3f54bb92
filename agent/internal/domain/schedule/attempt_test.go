package schedule

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
)

func TestTheSearchesOfARefusedRequestTakeLittleMoreThanOneBudget(t *testing.T) {
	var a Attempt
	assert.Equal(t, placement.DefaultBudget, a.budget())
	total := 0
	for ; a.exhausted < 5; a.exhausted++ {
		total += a.budget()
	}
	assert.Less(t, total, placement.DefaultBudget*3/2)
	a.exhausted = 100
	assert.Equal(t, placement.ShortBudget, a.budget())
}
