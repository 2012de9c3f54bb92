package provider

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests fail for each feature of the plugin framework that the server would silently ignore.

// assertSetsOnly lists what is served, so that a field of a later framework is refused too.
func assertSetsOnly(t *testing.T, where string, description any, served ...string) {
	t.Helper()
	for field, value := range reflect.ValueOf(description).Fields() {
		if !value.IsZero() && !slices.Contains(served, field.Name) {
			t.Errorf("%s sets %s, which server.go does not serve. Do that work in ValidateConfig or ModifyPlan.", where, field.Name)
		}
	}
}

func assertServed(t *testing.T, where string, attribute schema.Attribute, topLevel bool) {
	t.Helper()
	served := []string{"MarkdownDescription", "Optional", "ElementType", "Attributes", "NestedObject"}
	var nested map[string]schema.Attribute
	switch attribute := attribute.(type) {
	case schema.SingleNestedAttribute:
		nested = attribute.Attributes
	case schema.MapNestedAttribute:
		nested = attribute.NestedObject.Attributes
		assertSetsOnly(t, where, attribute.NestedObject, "Attributes")
	case schema.ListNestedAttribute:
		nested = attribute.NestedObject.Attributes
		assertSetsOnly(t, where, attribute.NestedObject, "Attributes")
	case schema.SetNestedAttribute:
		t.Errorf("%s is a set of objects, which the decoder does not read.", where)
	}
	// Terraform sees objects only as optional dynamic values, so it could neither hide nor omit a part of one.
	switch {
	case !topLevel:
		served = append(served, "Required")
	case nested == nil:
		served = append(served, "Required", "Computed", "Sensitive")
		if _, isString := attribute.(schema.StringAttribute); isString {
			served = append(served, "WriteOnly")
		}
	}
	assertSetsOnly(t, where, attribute, served...)
	for name, inner := range nested {
		assertServed(t, where+"."+name, inner, false)
	}
}

func TestSchemasUseOnlyWhatTheServerServes(t *testing.T) {
	for _, r := range allResources() {
		assertSetsOnly(t, r.kind.TypeName(), r.served, "Version", "MarkdownDescription", "Attributes")
		for name, attribute := range r.attributes {
			assertServed(t, r.kind.TypeName()+"."+name, attribute, true)
		}
	}
	assert.NotImplements(t, (*resource.ResourceWithConfigValidators)(nil), new(domainResource))
}

func TestResourcesUseOnlyWhatTheServerPassesOn(t *testing.T) {
	unserved := regexp.MustCompile(`\.(Deferred|ProviderMeta|ClientCapabilities|ResourceBehavior)\b|\breq\.Identity\b`)
	privateKey := regexp.MustCompile(`\.[GS]etKey\([\w.]+, ([^,)]+)`)
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, file := range files {
		if file == "server.go" || strings.HasSuffix(file, "_test.go") {
			continue
		}
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Empty(t, unserved.FindAllString(string(source), -1), "%s uses fields that server.go neither fills in nor reads.", file)
		for _, match := range privateKey.FindAllStringSubmatch(string(source), -1) {
			assert.Equal(t, "seenKey", match[1], "%s uses a key of the private state that call.go does not keep. Add a field to seen.", file)
		}
	}
}
