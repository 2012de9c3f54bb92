package sigmf

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// requireValid checks metadata against the rules of SigMF 1.2. It reads the JSON without the types that wrote it.
func requireValid(t *testing.T, encoded []byte) {
	t.Helper()
	var top map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(encoded, &top))
	require.Len(t, top, 3)
	var global map[string]any
	require.NoError(t, json.Unmarshal(top["global"], &global))
	require.Regexp(t, `^[rc]((f32|f64|i32|i16|u32|u16)_[lb]e|i8|u8)$`, global["core:datatype"])
	require.Regexp(t, `^1\.2\.\d+$`, global["core:version"])
	requireWithin(t, global, "core:sample_rate", 1, 1e12)

	namespaces := []any{"core"}
	for _, declared := range global["core:extensions"].([]any) {
		extension := declared.(map[string]any)
		require.Len(t, extension, 3)
		require.IsType(t, "", extension["version"])
		require.IsType(t, true, extension["optional"])
		namespaces = append(namespaces, extension["name"])
	}
	objects := []map[string]any{global}
	for _, list := range []string{"captures", "annotations"} {
		var segments []map[string]any
		require.NoError(t, json.Unmarshal(top[list], &segments))
		require.NotNil(t, segments, "%s must be an array", list)
		var previous float64
		for _, segment := range segments {
			require.Contains(t, segment, "core:sample_start")
			requireWithin(t, segment, "core:sample_start", previous, math.MaxInt64)
			previous = segment["core:sample_start"].(float64)
			requireWithin(t, segment, "core:sample_count", 0, math.MaxInt64)
			requireWithin(t, segment, "core:global_index", 0, math.MaxInt64)
			requireWithin(t, segment, "core:frequency", -1e12, 1e12)
			if datetime, given := segment["core:datetime"]; given {
				_, err := time.Parse("2006-01-02T15:04:05Z", datetime.(string))
				require.NoError(t, err)
			}
		}
		objects = append(objects, segments...)
	}
	for _, object := range objects {
		for field := range object {
			namespace, _, _ := strings.Cut(field, ":")
			require.Contains(t, namespaces, namespace, "%s needs a declared extension", field)
		}
	}
}

// requireWithin checks a number, if the object has it.
func requireWithin(t *testing.T, object map[string]any, field string, least, most float64) {
	t.Helper()
	if value, given := object[field]; given {
		require.GreaterOrEqual(t, value, least, field)
		require.LessOrEqual(t, value, most, field)
	}
}
