package node

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/store/storetest"
	"terraform-provider-rh/internal/api"
)

func TestAHostsOutputHidesTheValuesOfAllItsGuests(t *testing.T) {
	dir := t.TempDir()
	n := &Node{environments: &environments{}, logs: logfile.NewDir(dir), instances: map[string]*instance{}}
	host := supervise.NewRecord(model.Assignment{ID: "host", Waveform: "w", Component: "host", Env: map[string]string{"TOKEN": "from env"}, Launch: &model.Launch{IsHost: true}})
	for name, key := range map[string]string{"a": `"first key"`, "b": `"second key"`} {
		launch := &model.Launch{Host: host.ID}
		launch.Properties = []api.Property{{ID: "key", Shape: api.ShapeSimple, Type: "string", Value: json.RawMessage(key)}}
		n.instances[name] = n.newInstance(supervise.NewRecord(model.Assignment{Waveform: "w", Component: name, Launch: launch}), 0)
	}
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "logs", "w"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "logs", "w", "host.log"), []byte("saw from env, first key, second key\n"), 0o600))
	assert.Regexp(t, `^saw \$TOKEN, (\$key, \$b\.key|\$a\.key, \$key)\s*$`, n.lastOutput(host))
}

func TestReleasedRecordsOpenWhole(t *testing.T) {
	storetest.ReleasedOpenWhole(t, "node.db", map[string]reflect.Type{
		instancesTable: reflect.TypeFor[supervise.Record](), slotsTable: reflect.TypeFor[slotRecord](), eventsTable: reflect.TypeFor[api.Event](),
	})
}
