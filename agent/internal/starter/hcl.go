package starter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"terraform-provider-rh/internal/api"
)

func quoted(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// decoded keeps every digit of a number.
func decoded(value json.RawMessage) (out any) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	_ = decoder.Decode(&out) // the profile's reader wrote it
	return out
}

// expression writes a decoded JSON value. hclwrite's own objects begin a for
// expression if their first key is "for".
func expression(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return quoted(value)
	case []any:
		for _, element := range value {
			parts = append(parts, expression(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for key, member := range api.Sorted(value) {
			if key == "for" || !api.ValidComponentName(key) {
				key = quoted(key)
			}
			parts = append(parts, key+" = "+expression(member)+"\n")
		}
		return "{\n" + strings.Join(parts, "") + "}"
	}
	return fmt.Sprint(value)
}

// comment is one line, whatever the text holds.
func comment(text string) string {
	return "# " + strings.Join(strings.Fields(api.Printable(text)), " ") + "\n"
}

// suggestion comments out an attribute.
func suggestion(attribute string) string {
	var out strings.Builder
	for line := range strings.Lines(string(hclwrite.Format([]byte(attribute + "\n")))) {
		out.WriteString("# " + line)
	}
	return out.String()
}
