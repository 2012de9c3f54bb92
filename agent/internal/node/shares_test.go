package node

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestChargedMemoryRisesAtOnceAndFallsLate(t *testing.T) {
	var steady steadyMemory
	for _, step := range []struct{ second, sample, want int64 }{
		{0, 50, 50}, {1, 908, 908}, {2, 915, 908}, {3, 100, 908}, {9, 900, 908}, {18, 100, 908}, {19, 100, 100},
	} {
		assert.Equal(t, step.want, steady.add(time.Unix(step.second, 0), step.sample), "at second %d", step.second)
	}
}
