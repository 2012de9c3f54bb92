package server

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/cpulist"
	"terraform-provider-rh/internal/token"
)

var update = flag.Bool("update", false, "write openapi.json from the routes and their types")

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

type object = map[string]any

func TestTheDescriptionIsCurrent(t *testing.T) {
	var routes []string
	table := routeTable()
	paths, components := map[string]object{}, schemas{}
	require.NoError(t, chi.Walk(Routes(serve(t).domain, quiet), func(method, pattern string, handler http.Handler, _ ...func(http.Handler) http.Handler) error {
		routes = append(routes, method+" "+pattern)
		if paths[pattern] == nil {
			paths[pattern] = object{}
		}
		types, _ := handler.(endpoint)
		paths[pattern][strings.ToLower(method)] = operations[method+" "+pattern].describe(pattern, table[method+" "+pattern], types, components)
		return nil
	}))
	require.ElementsMatch(t, slices.Collect(maps.Keys(operations)), routes, "every route needs its entry in operations")

	refusal := object{"description": "A refusal or failure.", "content": components.content(reflect.TypeFor[api.Error](), "")}
	encoded, err := json.MarshalIndent(object{
		"openapi": "3.0.3",
		"info": object{"title": "rh-agent", "version": "1", "description": "The API of a domain, through any of its agents. " +
			"x-roles lists who may call an operation, and x-prefix says what a token's prefix means for it. The role node has no token, but a client certificate."},
		"servers": []object{{"url": "https://" + client.DomainName + ":" + client.DefaultPort, "description": "The name in the certificate. Connect to any agent."}},
		"paths":   paths,
		"components": object{
			"schemas": components, "responses": object{"Refusal": refusal},
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer", "description": "The line in a .token file, or one that rh-agent token create printed."}},
		},
	}, "", "  ")
	require.NoError(t, err)
	encoded = append(bytes.ReplaceAll(encoded, []byte("#/$defs/"), []byte("#/components/schemas/")), '\n')
	if *update {
		require.NoError(t, os.WriteFile("openapi.json", encoded, 0o644))
		return
	}
	assert.True(t, string(encoded) == description, "openapi.json is out of date; run: go test ./agent/internal/server -run IsCurrent -update")
}

// routeTable returns the router's table by "METHOD PATTERN". Its handlers cannot be called.
func routeTable() map[string]route {
	table := map[string]route{}
	for _, rt := range new(handlers).routes(nil) {
		table[rt.pattern] = rt
	}
	return table
}

func (o operation) describe(pattern string, rt route, types endpoint, components schemas) object {
	success := components.content(types.out, o.returns)
	responses := object{"200": object{"description": "Success.", "content": success}}
	described := object{"operationId": o.id, "summary": o.summary, "responses": responses, "x-roles": append([]token.Role{}, rt.roles...), "security": []object{}}
	if rt.roles == nil {
		responses["503"] = object{"description": "The domain cannot write to its store.", "content": success}
	} else {
		responses["default"] = object{"$ref": "#/components/responses/Refusal"}
	}
	switch {
	case rt.roles == nil:
	case rt.roles[0] == roleNode:
		described["description"] = "Needs a node's client certificate, for which OpenAPI 3.0 has no scheme."
	default:
		described["security"], described["x-prefix"] = []object{{"token": []string{}}}, rt.prefix
	}
	if types.in != nil || o.sends != "" {
		described["requestBody"] = object{"required": true, "content": components.content(types.in, o.sends)}
	}

	var parameters []object
	for _, match := range pathParameter.FindAllStringSubmatch(pattern, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, p := range o.query {
		schema := object{"type": p.kind}
		if p.kind == "array" {
			schema["items"] = object{"type": "string"}
		}
		parameters = append(parameters, object{"name": p.name, "in": "query", "description": p.meaning, "schema": schema})
	}
	if parameters != nil {
		described["parameters"] = parameters
	}
	return described
}

// schemas collects those of named types.
type schemas jsonschema.Definitions

func (s schemas) content(t reflect.Type, otherMediaType string) object {
	if t == nil {
		return object{otherMediaType: object{}}
	}
	// A newer agent may say more.
	reflector := jsonschema.Reflector{Anonymous: true, AllowAdditionalProperties: true, Mapper: ownEncoding}
	schema := reflector.ReflectFromType(t)
	for name, definition := range schema.Definitions {
		s[name] = inOpenAPIDialect(definition)
	}
	schema.Version, schema.Definitions = "", nil
	return object{"application/json": object{"schema": inOpenAPIDialect(schema)}}
}

// ownEncoding describes the types whose JSON does not follow from their structure.
func ownEncoding(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[api.Units](), reflect.TypeFor[cpulist.Set]():
		return &jsonschema.Schema{Type: "string", Description: "Ranges, as in 0-3,8."}
	case reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Type: "integer", Format: "int64", Description: "Nanoseconds."}
	case reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{Description: "Any JSON value.", Extras: object{"nullable": true}}
	case reflect.TypeFor[[]byte]():
		return &jsonschema.Schema{Type: "string", Format: "byte", Extras: object{"nullable": true}}
	case reflect.TypeFor[nothing]():
		return &jsonschema.Schema{Type: "object"}
	}
	return nil
}

// inOpenAPIDialect allows the null that Go writes for an empty slice or map, and does
// without the patterns that OpenAPI 3.0 lacks for the keys of a map.
func inOpenAPIDialect(s *jsonschema.Schema) *jsonschema.Schema {
	for _, values := range s.PatternProperties {
		s.AdditionalProperties, s.PatternProperties = values, nil
	}
	for _, element := range []*jsonschema.Schema{s.Items, s.AdditionalProperties} {
		if element != nil {
			inOpenAPIDialect(element)
			s.Extras = object{"nullable": true}
		}
	}
	for field := s.Properties.Oldest(); field != nil; field = field.Next() {
		inOpenAPIDialect(field.Value)
	}
	return s
}
