package state

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/store/storetest"
)

func TestReleasedRecordsOpenWhole(t *testing.T) {
	types := map[string]reflect.Type{}
	for name, table := range New(0, "").tables {
		types[name] = reflect.ValueOf(table).Elem().FieldByName("Rows").Type().Elem()
	}
	types[waveformsTable] = reflect.TypeFor[storedWaveform]()
	storetest.ReleasedOpenWhole(t, "domain/domain.db", types)
}

func TestARolloutThatTheFirstReleaseStoredOpensInItsPhase(t *testing.T) {
	const failure = `"failure": {"message": "crashed"}`
	for _, test := range []struct {
		stored string
		phase  Phase
	}{
		{`"next": {}`, Deploying},
		{`"next": {}, "found": {}`, Adopting},
		{`"next": {}, "settled": true`, CleaningUp},
		{`"next": {}, ` + failure, RollingBack},
		{`"next": {}, "found": {}, ` + failure, RollingBack},
		{`"next": {}, "automatic": true`, Replacing},
		{`"destroy": true`, Destroying},
		{`"next": {}, "automatic": true, "destroy": true`, Destroying},
		{`"next": {}, "settled": true, "destroy": true`, Destroying},
		{`"next": {}, "found": {}, "destroy": true`, Destroying},
	} {
		codec := &waveformCodec{}
		require.NoError(t, codec.open(noRecords{}))
		stored := []byte(`{"name": "w", "rollout": {` + test.stored + `}}`)
		for range 2 { // The second time, it is what this release has written.
			w, err := codec.decode("w", stored)
			require.NoError(t, err)
			assert.Equal(t, test.phase, w.Rollout.Phase, "%s", stored)
			stored, err = codec.encode("w", w)
			require.NoError(t, err)
		}
	}
}

type noRecords struct{}

func (noRecords) Each(string, func(string, []byte) error) error { return nil }
