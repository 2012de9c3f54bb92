package api

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// faultyPaths checks a spec given as JSON attributes, and lists those at fault.
func faultyPaths[S interface{ check(*checker) }](t *testing.T, attributes, unknown string) string {
	t.Helper()
	var spec S
	require.NoError(t, json.Unmarshal([]byte(`{"name":"a",`+attributes+`}`), &spec))
	c := newChecker(Paths{strings.Split(unknown, ".")})
	spec.check(c)
	var paths []string
	for _, problem := range c.problems {
		paths = append(paths, strings.Join(problem.Path, "."))
	}
	return strings.Join(paths, " ")
}

func TestFilerValidation(t *testing.T) {
	for _, test := range []struct{ attributes, unknown, want string }{
		{`"path":"/a","source":"nfs_stats","limits":[1,1.5,2],"max_jobs":3`, "", ""},
		{`"latency_command":["a"],"min_jobs":2000`, "", ""},
		{`"period":"1s"`, "", "path"},
		{`"period":"1s"`, "latency_command", ""},
		{`"path":"a"`, "", "path"},
		{`"path":"/a","latency_command":["a"]`, "", "latency_command"},
		{`"latency_command":[]`, "", "latency_command"},
		{`"latency_command":["a"],"source":"probe"`, "", "source"},
		{`"path":"/a","source":"guess"`, "", "source"},
		{`"path":"/a","limits":[]`, "", "limits"},
		{`"path":"/a","limits":[0.9,2,2]`, "", "limits.0 limits.2"},
		{`"path":"/a","limits":[5,0,6]`, "limits.1", ""},
		{`"path":"/a","limits":[5,0,4]`, "limits.1", "limits.2"},
		{`"path":"/a","min_jobs":0`, "", "min_jobs"},
		{`"path":"/a","min_jobs":5,"max_jobs":4`, "", "min_jobs"},
		{`"path":"/a","min_jobs":5,"max_jobs":0`, "max_jobs", ""},
		{`"path":"/a","period":"1ms"`, "", "period"},
		{`"path":"/a","period":"soon"`, "", "period"},
	} {
		assert.Equal(t, test.want, faultyPaths[FilerSpec](t, test.attributes, test.unknown), test.attributes)
	}
}

func TestLicenseValidation(t *testing.T) {
	assert.Empty(t, faultyPaths[LicenseSpec](t, `"free_command":["a"],"period":"2s","checkout_time":"1m"`, ""))
	assert.Equal(t, "free_command period checkout_time", faultyPaths[LicenseSpec](t, `"free_command":[],"period":"1s","checkout_time":"soon"`, ""))
	assert.Equal(t, "period checkout_time", faultyPaths[LicenseSpec](t, `"period":"2s","checkout_time":"1m"`, ""), "neither has an effect without free_command")
	assert.Empty(t, faultyPaths[LicenseSpec](t, `"total":0,"release_command":["a"]`, ""))
	assert.Equal(t, "total release_command acquire_command.0",
		faultyPaths[LicenseSpec](t, `"total":-1,"release_command":[],"acquire_command":[""]`, ""))
}

func TestFilerDefaults(t *testing.T) {
	var spec FilerSpec
	least, most := spec.JobRange()
	assert.Equal(t, []any{LatencyLimits{5, 10, 18}, 20, 1000, 30 * time.Second, false, true},
		[]any{spec.LatencyLimits(), least, most, spec.Interval(), spec.Preempts(), spec.Throttles()})
}
