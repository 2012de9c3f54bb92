package supervise_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "terraform-provider-rh/agent/internal/node/supervise" //nolint:revive,staticcheck // the tests are about nothing else
)

// These have the fields of release 0.1.0, in each state that it stored. An upgrade must lose
// none of them, and leave a process that runs alone.
func TestRecordsOfTheFirstReleaseAreTakenUp(t *testing.T) {
	const (
		head     = `{"id":"id","waveform":"w","component":"c","goal":3,"command":["run"],"policy":{"restart":"on_failure","settle_time":1,"stop_timeout":1,"start_order":0},`
		launched = `"launched":true,"boot":"boot","cgroup":"/c","log_offset":9,"process":{"pid":7,"start":0},`
		began    = `"stop_began":"2027-01-01T00:00:00Z",`
		order    = `{"patience":60000000000,"licenses":[{"pool":"p","count":1}]}`
		plug     = `{"reference":"IOR:1","label":"l"}`
		redhawk  = `"launch":{"id":"c","name_binding":"c","profile":"p","registers":true,"code":{"entry_point":"e"}},"was_started":true,` +
			`"session":{"values":{"gain":1},"configured":true,"audit":"a","fault":"f","unconnected":true,"stop_failed":true,"adopted":true,"presumed":["k"],"handle":2},` +
			`"host_process":{"pid":8,"start":1},"wired":{"k":{"key":"k","id":"i","uses":` + plug + `,"provides":` + plug + `,"live_id":"x"}},`
	)
	for _, test := range []struct {
		fields, status string
		alive          bool
		want           Phase
		launches       int
	}{
		{"", `"state":"pending"`, false, Running, 1},
		{"", `"state":"fetched"`, false, Running, 1},
		{"", `"state":"staged"`, false, Running, 1},
		{"", `"state":"waiting","cause":"is waiting"`, false, Running, 1},
		{`"boot":"boot",`, `"state":"restarting"`, false, Running, 1},
		{`"boot":"boot",`, `"state":"failed","cause":"c","log":"l"`, false, Failed, 0},
		{`"boot":"boot","ended_with_agent":true,`, `"state":"finished"`, false, Finished, 0},
		{`"launched":true,"boot":"boot",`, `"state":"settling"`, true, Running, 0},
		{launched, `"state":"settling"`, true, Running, 0},
		{launched, `"state":"running"`, true, Running, 0},
		{launched + redhawk, `"state":"running","ior":"IOR:0","applied":"v","started":true`, true, Running, 0},
		{launched + `"suspension":` + order + `,"frost":{"order":` + order + `,"told":["p"],"released":["p"],"trouble":"t"},`, `"state":"running"`, true, Running, 0},
		{launched + began + `"exit":{"success":true,"cause":"c"},`, `"state":"running"`, false, Finished, 0},
		{launched + began + `"ending":true,`, `"state":"running"`, true, Removed, 0},
	} {
		stored := head + test.fields + `"status":{"crashes":0,` + test.status + `}}`
		w := newWorld(t)
		w.disk = []byte(stored)
		again, err := json.Marshal(w.stored())
		require.NoError(t, err)
		assert.JSONEq(t, stored, strings.Replace(string(again), `,"restarts":0`, "", 1))

		w.assignment, w.tombstone = w.stored().Assignment, w.stored().Ending
		if test.alive {
			w.process = ProcessID{PID: 7}
		}
		w.startAgent()
		w.deliver()
		w.run(5*time.Second, faults{})
		assert.Equal(t, test.want, w.machine.Phase(), stored)
		assert.Equal(t, test.launches, w.launches, stored)
	}
}
