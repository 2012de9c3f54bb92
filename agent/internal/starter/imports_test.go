package starter

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestWhatProcessesAreCalledStaysText(t *testing.T) {
	const id = `redhawk/${file("x")} %{if} \`
	odd := api.Importable{Kind: api.KindWaveform, ID: id, Name: "1.rx", Description: "a\n}\rresource \"x\" \"y\" {}"}
	text := Imports(api.Discovery{Importables: []api.Importable{odd, odd, {Description: "b", Refusal: "c\nd"}}})
	file, diags := hclsyntax.ParseConfig([]byte(text), "", hcl.InitialPos)
	require.Empty(t, diags)
	blocks := file.Body.(*hclsyntax.Body).Blocks
	require.Len(t, blocks, 2)
	value, _ := blocks[0].Body.Attributes["id"].Expr.Value(nil)
	assert.Equal(t, id, value.AsString())
	assert.Contains(t, text, "rh_waveform._1_rx_2")
}
