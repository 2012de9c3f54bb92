package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

func TestTheCommandLineOfAREDHAWKComponentIsMeasured(t *testing.T) {
	check := func(count, length int, dirs ...string) error {
		launch := &model.Launch{Code: api.Code{Paths: map[string][]string{"PYTHONPATH": dirs}}}
		for i := range count {
			launch.Properties = append(launch.Properties, api.Property{
				ID: fmt.Sprint("p", i), Shape: api.ShapeSimple, Type: "string", OnCommandLine: true, Value: state.Encode(strings.Repeat("s", length)),
			})
		}
		return checkProcess((&state.NodeInfo{Name: "a"}), "w", "c", 0, launch)
	}
	require.NoError(t, check(30, 65_000, "lib"))
	require.ErrorContains(t, check(40, 65_000), "limit on a is 2097152")
	require.ErrorContains(t, check(1, 140_000), "property p0 of c is 140000 bytes")
	require.ErrorContains(t, check(0, 0, slices.Repeat([]string{"lib"}, 5000)...), "variable PYTHONPATH of c")
}
