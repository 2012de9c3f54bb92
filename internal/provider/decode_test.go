package provider

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"github.com/zclconf/go-cty/cty/msgpack"

	"terraform-provider-rh/internal/api"
)

// value evaluates an HCL expression, and hands it over as Terraform does a dynamic attribute.
func value(t *testing.T, expression string) tftypes.Value {
	t.Helper()
	parsed, diags := hclsyntax.ParseExpression([]byte(expression), "test", hcl.InitialPos)
	require.Empty(t, diags)
	evaluated, diags := parsed.Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{
			"unknown":        cty.DynamicVal,
			"typed_variable": cty.UnknownVal(cty.Map(cty.Object(map[string]cty.Type{"command": cty.List(cty.String), "replica": cty.Number}))),
		},
		Functions: map[string]function.Function{
			"tomap":  stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
			"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
			"toset":  stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		},
	})
	require.Empty(t, diags)
	encoded, err := msgpack.Marshal(evaluated, cty.DynamicPseudoType)
	require.NoError(t, err)
	decoded, err := (&tfprotov6.DynamicValue{MsgPack: encoded}).Unmarshal(tftypes.DynamicPseudoType)
	require.NoError(t, err)
	return decoded
}

// configured returns a resource named "it" with those attributes.
func configured(t *testing.T, r *domainResource, attributes string) tftypes.Value {
	t.Helper()
	var served resource.SchemaResponse
	r.Schema(context.Background(), resource.SchemaRequest{}, &served)
	typ := served.Schema.Type().TerraformType(context.Background())
	all := maps.Clone(as[map[string]tftypes.Value](inflate(map[string]any{"name": "it"}, typ)))
	maps.Copy(all, as[map[string]tftypes.Value](value(t, "{"+attributes+"}")))
	return tftypes.NewValue(typ, all)
}

// validate returns the errors of a configuration, one on each line.
func validate(t *testing.T, r domainResource, attributes string) string {
	t.Helper()
	var response resource.ValidateConfigResponse
	r.ValidateConfig(context.Background(), resource.ValidateConfigRequest{Config: tfsdk.Config{Raw: configured(t, &r, attributes)}}, &response)
	return errorLines(response.Diagnostics)
}

func errorLines(diags diag.Diagnostics) string {
	var lines []string
	for _, d := range diags.Errors() {
		lines = append(lines, d.Summary()+": "+d.Detail())
	}
	return strings.Join(lines, "\n")
}

func component(attributes string) string {
	return `components = { rx = { command = ["rx"], ` + attributes + " } }"
}

func TestAnUnknownKeyIsRefusedWithItsPathAndTheNearestName(t *testing.T) {
	for _, c := range []struct {
		resource               domainResource
		written, path, nearest string
	}{
		{waveformResource(), component(`restart_policy = "never"`), "components.rx.restart_policy", "restart"},
		{waveformResource(), component(`require_mounts = ["/iq"]`), "components.rx.require_mounts", "requires_mounts"},
		{waveformResource(), component(`cpu_core = unknown`), "components.rx.cpu_core", "cpu_cores"},
		{waveformResource(), component(`replica = null`), "components.rx.replica", "replicas"},
		{waveformResource(), component(`role = tomap({ atmost = 1 })`), "components.rx.role.atmost", "at_most"},
		{waveformResource(), component(`affinity = { klass = "cpu", value = 1 }`), "components.rx.affinity.klass", "class"},
		{waveformResource(), `components = typed_variable`, "components.*.replica", "replicas"},
		{waveformResource(), `collocations = { g = { reservations = "r" } }`, "collocations.g.reservations", "reservation"},
		{waveformResource(), `connections = { c = { form = "a.b", to = "c.d" } }`, "connections.c.form", "from"},
		{nodeResource(), `thresholds = { cpu_idel = 1 }`, "thresholds.cpu_idel", "cpu_idle"},
		{nodeResource(), `resource_providers = { p = { accelerators = { a = { command = ["x"], inventories = { VF = { total = 1, device = [] } } } } } }`,
			"resource_providers.p.accelerators.a.inventories.VF.device", "devices"},
		{nodeResource(), `timeouts = { creat = "1m" }`, "timeouts.creat", "create"},
	} {
		key := c.path[strings.LastIndex(c.path, ".")+1:]
		assert.Equal(t, "Invalid "+c.path+`: There is no attribute named "`+key+`" here. Did you mean "`+c.nearest+`"?`, validate(t, c.resource, c.written))
	}
	assert.Contains(t, validate(t, waveformResource(), component(`role = { colour = 1 }`)), "The attributes are at_most, group, per.")
	// This is a field of the wire type, but nothing that a user may write.
	assert.Contains(t, validate(t, waveformResource(), component(`implementations = []`)), `no attribute named "implementations"`)
}

func TestAValueOfTheWrongShapeIsRefusedAndNotQuoted(t *testing.T) {
	for written, want := range map[string]string{
		`components = [{ command = ["rx"] }]`:              "Invalid components: this takes entries in { }, and was given a list in [ ]",
		`components = { rx = { command = "rx" } }`:         "Invalid components.rx.command: this takes a list in [ ], and was given a string",
		component(`env = { A = ["secret"] }`):              "Invalid components.rx.env.A: this takes a string, and was given a list in [ ]",
		component(`cpu_cores = "secret"`):                  "Invalid components.rx.cpu_cores: this takes a number, and was given a string",
		component(`cpu_cores = true`):                      "Invalid components.rx.cpu_cores: this takes a number, and was given true or false",
		component(`valgrind = 1`):                          "Invalid components.rx.valgrind: this takes true or false, and was given a number",
		component(`valgrind = "yes"`):                      "Invalid components.rx.valgrind: this takes true or false, and was given a string",
		component(`replicas = 1.5`):                        "Invalid components: replicas takes a whole number, and not the number 1.5",
		component(`memory_mb = "1e99999999"`):              "Invalid components.rx.memory_mb: the number is infinite, or too large or too small to be used",
		component(`not_with = [null]`):                     "Invalid components.rx.not_with.0: the element is null; compact() removes such",
		component(`affinity = { class = "cpu" }`):          `Invalid components.rx.affinity: the attribute "value" is required`,
		component("") + `, timeouts = { update = "soon" }`: `Invalid timeouts.update: A timeout must be above zero and at most 24h, such as "30s" or "5m", and "soon" is not.`,
	} {
		assert.Equal(t, want, validate(t, waveformResource(), written))
	}
}

func TestValuesAreConvertedAsForATypedAttribute(t *testing.T) {
	r := waveformResource()
	var d decoder
	spec := r.decodeSpec(&d, configured(t, &r, `components = {
		gone = null
		rx = {
			command = ["rx", 101.1e6, true], env = tomap({ A = 1, B = null }), cpu_cores = "0.5", replicas = "2", valgrind = "false"
			processors = toset(["x86_64", "arm"]), role = tomap({ per = "pod", at_most = 2 }), not_with = toset([unknown, "a"]), os = unknown
		}
	}`))
	require.Empty(t, d.problems)
	assert.Equal(t, api.Paths{{"components", "rx", "not_with"}, {"components", "rx", "os"}}, d.unknown)
	encoded, err := json.Marshal(spec.Waveform.Components)
	require.NoError(t, err)
	assert.JSONEq(t, `{"rx": {
		"command": ["rx", "101100000", "true"], "env": {"A": "1"}, "cpu_cores": 0.5, "replicas": 2, "valgrind": false,
		"processors": ["arm", "x86_64"], "role": {"per": "pod", "at_most": 2}
	}}`, string(encoded))
}

// An attribute with no field of its name in the spec would be dropped as silently as a misspelt one.
func TestEveryAttributeReachesTheSpec(t *testing.T) {
	var sample func(tftypes.Type) any
	sample = func(typ tftypes.Type) any {
		switch typ := typ.(type) {
		case tftypes.Object:
			entries := map[string]any{}
			for name, attribute := range typ.AttributeTypes {
				entries[name] = sample(attribute)
			}
			return entries
		case tftypes.Map:
			return map[string]any{"key": sample(typ.ElementType)}
		case tftypes.List:
			return []any{sample(typ.ElementType)}
		}
		return map[string]any{
			tftypes.String.String(): "text", tftypes.Number.String(): json.Number("1"), tftypes.Bool.String(): true,
			tftypes.DynamicPseudoType.String(): map[string]any{"key": map[string]any{"key": "text"}},
		}[typ.String()]
	}
	for _, newResource := range (rhProvider{}).Resources(context.Background()) {
		r := newResource().(*domainResource)
		everything := sample(r.described).(map[string]any)
		maps.DeleteFunc(everything, func(name string, _ any) bool { return !r.inSpec(name) })
		kept := r.attributesOf(r.specOf(inflate(everything, tftypes.DynamicPseudoType)))
		for _, name := range slices.Sorted(maps.Keys(everything)) {
			assert.True(t, reflect.DeepEqual(everything[name], kept[name]), "%s.%s: %v became %v", r.kind, name, everything[name], kept[name])
		}
	}
}

func TestASettingThatCanHaveNoEffectIsRefused(t *testing.T) {
	for written, want := range map[string]string{
		`queue_priority = 1`: "queue_priority can have no effect: rx has no filers and no licenses",
		`throttle = false`:   "throttle can have no effect: rx has no filers and no licenses",
		`queue_priority = 1, filers = ["fs"], throttle = false`: "is never queued or suspended",
		`source_exclude = ["*.log"]`:                            "source_exclude can have no effect: rx has no source",
		`role = { at_most = 1 }`:                                "role can have no effect",
		`not_with = ["rx"]`:                                     "not_with can have no effect",
	} {
		assert.Contains(t, validate(t, waveformResource(), component(written)), want)
	}
	for _, written := range []string{
		`queue_priority = 1, licenses = { l = 1 }`, `queue_priority = 1, filers = unknown`, `throttle = false, filers = [unknown]`,
		`source_exclude = ["*.log"], source = unknown`, `role = { at_most = 1 }, replicas = unknown`, `role = { per = "pod" }`,
		`role = { group = unknown }`, `not_with = ["rx"], replicas = 1`,
	} {
		assert.Empty(t, validate(t, waveformResource(), component(written)), written)
	}
}
