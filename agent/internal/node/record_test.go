package node

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/agent/internal/store/storetest"
	"terraform-provider-rh/internal/api"
)

func TestValuesAreHiddenOnlyInWhatACauseQuotes(t *testing.T) {
	r := record{Assignment: api.Assignment{Env: map[string]string{"MODE": "launch", "SHOW": "status", "KEY": "a: secret"}}}
	assert.Equal(t, "could not be launched: bad key $KEY", r.showable("could not be launched: bad key a: secret"))
	assert.Equal(t, "exited with status 3", r.showable("exited with status 3"))
}

func TestAHostsOutputHidesTheValuesOfAllItsGuests(t *testing.T) {
	n := &Node{environments: &environments{}, logs: logfile.NewDir(t.TempDir()), owners: map[string]*owner{}}
	host := redhawkRecord(api.Launch{})
	host.ID, host.Launch.IsHost, host.Env = "host", true, map[string]string{"TOKEN": "from env"}
	for name, key := range map[string]string{"a": `"first key"`, "b": `"second key"`} {
		guest := redhawkRecord(api.Launch{Host: host.ID})
		guest.Component, guest.Launch.Properties = name, []api.Property{{ID: "key", Shape: api.ShapeSimple, Type: "string", Value: json.RawMessage(key)}}
		n.owners[name] = newOwner(n, guest)
	}
	output, _, err := n.logs.Of(host.Waveform, host.Component).Open(os.Getuid())
	require.NoError(t, err)
	defer output.Close()
	_, err = output.WriteString("saw from env, first key, second key\n")
	require.NoError(t, err)
	assert.Regexp(t, `^saw \$TOKEN, (\$key, \$b\.key|\$a\.key, \$key)\s*$`, n.lastOutput(host))
}

func TestReleasedRecordsOpenWhole(t *testing.T) {
	storetest.ReleasedOpenWhole(t, "node.db", map[string]reflect.Type{
		instancesTable: reflect.TypeFor[record](), slotsTable: reflect.TypeFor[slotRecord](), eventsTable: reflect.TypeFor[api.Event](),
	})
}
