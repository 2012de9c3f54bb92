package attach

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
)

func TestAPropertyListenerHearsOnlyWhatHasChanged(t *testing.T) {
	script, heard := giop.NewServer(nil, nil), make(chan []any, 1)
	defer script.Close()
	at, err := script.Listen("127.0.0.1", 0)
	require.NoError(t, err)
	listener := at.Add("listener", &giop.Object{Types: []string{"IDL:CF/PropertyChangeListener:1.0"}, Serve: func(_ string, d *giop.Decoder, _ *giop.Encoder) error {
		d.Text()
		heard <- []any{d.Text(), d.Text(), sca.ReadValues(d)}
		return nil
	}})
	arguments, err := giop.Marshal(func(e *giop.Encoder) {
		e.IOR(listener)
		e.Length(0)
		e.Float(0)
	})
	require.NoError(t, err)

	var gain atomic.Int32
	long := func(id string, value int32) sca.Value {
		return sca.Value{ID: id, Any: giop.Any{Type: &giop.TypeCode{Kind: giop.Long}, Value: value}}
	}
	query := func([]string) ([]sca.Value, error) {
		return []sca.Value{long("rate", 1), long("gain", gain.Load())}, nil
	}
	s := &Server{ctx: t.Context()}
	result, err := giop.Marshal(func(e *giop.Encoder) {
		require.NoError(t, s.watchProperties("src:w_1", giop.NewDecoder(arguments), e, query))
	})
	require.NoError(t, err)
	id := giop.NewDecoder(result).Text()

	gain.Store(5)
	assert.Equal(t, []any{id, "src:w_1", []sca.Value{long("gain", 5)}}, <-heard)
	require.NoError(t, s.unwatchProperties(id))
	s.running.Wait()
	assert.EqualError(t, s.unwatchProperties(id), "InvalidIdentifier")
}
