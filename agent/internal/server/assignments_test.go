package server

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
)

func TestANodeOfTheFirstReleaseGetsItsAssignmentsInFull(t *testing.T) {
	work := nodeapi.Assignments{Cursor: "c", Tombstones: []string{"gone"}, Instances: []model.Assignment{
		{ID: "a", Env: map[string]string{"OWN": "a"}, BaseEnv: []map[string]string{{"BOTH": "node", "NODE": "n"}, {"BOTH": "component"}}},
		{ID: "b", Command: []string{"run"}},
	}}
	var answer bytes.Buffer
	writeInFull(&answer, work)
	work.Instances[0].Env, work.Instances[0].BaseEnv = map[string]string{"OWN": "a", "NODE": "n", "BOTH": "component"}, nil
	want, err := json.Marshal(work)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), answer.String())
}
