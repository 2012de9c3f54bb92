package tap

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

func TestOnlyAPortThatTheConnectionTableRoutesIsRefused(t *testing.T) {
	table := api.Property{
		ID: "connectionTable", Shape: api.ShapeStructSequence,
		Value: json.RawMessage(`[{"connectionTable::connection_id": "left", "connectionTable::stream_id": "s", "connectionTable::port_name": "routed"}]`),
	}
	for _, field := range []string{"connection_id", "stream_id", "port_name"} {
		table.Fields = append(table.Fields, api.Property{ID: "connectionTable::" + field, Shape: api.ShapeSimple, Type: "string"})
	}
	values, err := sca.ValuesOf([]api.Property{table})
	require.NoError(t, err)
	server := giop.NewServer([]byte("secret"), func(giop.Unserved) {})
	defer server.Close()
	at, err := server.Listen("127.0.0.1", 0)
	require.NoError(t, err)
	component := at.Add("component", &giop.Object{Types: []string{"IDL:CF/Resource:1.0"}, Serve: func(_ string, _ *giop.Decoder, e *giop.Encoder) error {
		sca.WriteValues(e, values)
		return nil
	}})

	c := connection{Component: sca.Object(component.String())}
	require.ErrorContains(t, c.checkUnrouted(t.Context(), api.Tap{Component: "split", Port: "routed"}), `only to the connections ["left"]`)
	require.NoError(t, c.checkUnrouted(t.Context(), api.Tap{Component: "split", Port: "other"}))
}
