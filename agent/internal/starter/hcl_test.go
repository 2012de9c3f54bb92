package starter

import (
	"encoding/json"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"pgregory.net/rapid"
)

func TestAnyTextComesBackAsItWas(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"$", "%", "{", "}", `"`, `\`, "\n", "\r", "\x1b", "\u009b", "#", "for", "null", "é", " ", "~"})
	rapid.Check(t, func(t *rapid.T) {
		text := ""
		for _, piece := range rapid.SliceOf(pieces).Draw(t, "pieces") {
			text += piece
		}
		want, _ := json.Marshal(map[string]any{text: []any{text, uint64(1<<64 - 1), true}})
		source := comment(text) + suggestion("b = "+quoted(text)) + "a = " + expression(decoded(want)) + "\n"
		file, diags := hclsyntax.ParseConfig([]byte(source), "", hcl.InitialPos)
		require.Empty(t, diags, source)
		attributes := file.Body.(*hclsyntax.Body).Attributes
		require.Len(t, attributes, 1)
		value, diags := attributes["a"].Expr.Value(nil)
		require.Empty(t, diags, source)
		got, err := ctyjson.Marshal(value, value.Type())
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got), source)
	})
}

func TestFilesOfOneNameGetDifferentResources(t *testing.T) {
	taken := map[string]bool{}
	for _, want := range [][2]string{{"rh_FM", "rh.FM"}, {"rh_FM_2", "rh_FM_2"}} {
		label, name := claim(taken, "rh.FM")
		assert.Equal(t, want, [2]string{label, name})
	}
}
