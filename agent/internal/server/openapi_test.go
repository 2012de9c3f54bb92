package server

import (
	"bytes"
	"crypto/tls"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/token"
)

func loadDescription(t *testing.T) *openapi3.T {
	document, err := openapi3.NewLoader().LoadFromData([]byte(description))
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	return document
}

// describedRoles is by "METHOD PATTERN".
func describedRoles(t *testing.T) map[string][]any {
	roles := map[string][]any{}
	for pattern, item := range loadDescription(t).Paths.Map() {
		for method, operation := range item.Operations() {
			roles[method+" "+pattern] = operation.Extensions["x-roles"].([]any)
		}
	}
	return roles
}

// validating holds every response, and every request that succeeds, against the description.
// It notes the operations that have succeeded.
func validating(t *testing.T, router chi.Router, succeeded *sync.Map) http.Handler {
	document := loadDescription(t)
	for _, schema := range document.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.WithoutAdditionalProperties() // this agent must say no more than is described
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		response := httptest.NewRecorder()
		router.ServeHTTP(response, r)

		match := chi.NewRouteContext()
		item := document.Paths.Value(router.Find(match, r.Method, r.URL.Path))
		operation := item.GetOperation(r.Method)
		input := &openapi3filter.RequestValidationInput{
			Request: r, PathParams: map[string]string{}, Route: &routers.Route{Spec: document, PathItem: item, Operation: operation},
			Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true},
		}
		for i, key := range match.URLParams.Keys {
			input.PathParams[key] = match.URLParams.Values[i]
		}
		if response.Code == http.StatusOK {
			r.Body = io.NopCloser(bytes.NewReader(body))
			if operation.RequestBody != nil {
				for mediaType := range operation.RequestBody.Value.Content {
					r.Header.Set("Content-Type", mediaType) // the agent does not ask for it
				}
			}
			assert.NoError(t, openapi3filter.ValidateRequest(t.Context(), input), operation.OperationID)
			succeeded.Store(operation.OperationID, true)
		}
		assert.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Status: response.Code, Header: response.Header(), Options: input.Options,
			Body: io.NopCloser(bytes.NewReader(response.Body.Bytes())),
		}), operation.OperationID)

		maps.Copy(w.Header(), response.Header())
		w.WriteHeader(response.Code)
		_, _ = response.Body.WriteTo(w)
	})
}

func TestRealTrafficMatchesTheDescription(t *testing.T) {
	s, ctx := serve(t), t.Context()
	var succeeded sync.Map
	server := httptest.NewUnstartedServer(validating(t, Routes(s.domain, quiet), &succeeded))
	server.TLS = s.domain.ServerTLS()
	server.StartTLS()
	defer server.Close()
	s.address = server.Listener.Addr().String()

	node, spare := s.node("a"), s.join("b")
	source := s.deploy()
	work, err := nodeclient.Assignments(ctx, node, "")
	require.NoError(t, err)
	running := nodeapi.InstanceReport{ID: work.Instances[0].ID, Waveform: "w", Component: "c", InstanceStatus: api.InstanceStatus{State: api.StateFetched}}
	_, err = nodeclient.Report(ctx, node, nodeapi.Report{Facts: &facts, Instances: []nodeapi.InstanceReport{running}})
	require.NoError(t, err)
	stream, err := node.Download(ctx, source.Hash(), bundle.Hashes(source.Files))
	require.NoError(t, err)
	require.NoError(t, stream.Close())
	_, err = node.Manifest(ctx, source.Hash())
	require.NoError(t, err)
	_, err = nodeclient.Secrets(ctx, node, "w", running.ID)
	require.NoError(t, err)
	_, err = nodeclient.Allocations(ctx, node, "w", running.ID)
	require.NoError(t, err)
	require.NoError(t, nodeclient.Deallocate(ctx, node, nodeapi.AllocationRef{Waveform: "w", Instance: running.ID, ID: "none"}))
	_, err = nodeclient.Members(ctx, node, nodeapi.MembersRequest{Waveform: "w", Instance: running.ID})
	require.NoError(t, err)

	call := func(request string, certificates ...tls.Certificate) int {
		parts := strings.SplitN(request+" ", " ", 3)
		status, err := s.request(parts[0], parts[1], s.token(token.Operator).Text(), strings.NewReader(strings.TrimSpace(parts[2])), certificates...)
		assert.NoError(t, err, request)
		return status
	}
	for _, request := range []string{"GET /metrics", "GET /v1/metrics/w?metric=cores", `POST /v1/logs {"waveform": "w", "component": "c", "lines": 1}`} {
		var answering sync.WaitGroup
		answering.Go(func() {
			queries, err := nodeclient.Queries(ctx, node)
			if assert.NoError(t, err) && assert.Len(t, queries, 1) {
				answer := nodeapi.Answer{Usage: map[string]api.Usage{running.ID: {Cores: 1}}, Log: api.LogChunk{Text: []byte("hello")}}
				assert.NoError(t, nodeclient.Answer(ctx, node, queries[0].ID, answer))
			}
		})
		assert.Equal(t, http.StatusOK, call(request), request)
		answering.Wait()
	}
	for _, request := range []string{
		"GET /healthz", "GET /v1/openapi.json", "GET /v1/ca", "GET /v1/deployments", "GET /v1/status", "GET /v1/flows?waveform=w", "GET /v1/resources/node/a", "GET /v1/events?after=1", "GET /v1/imports",
		"GET /v1/backup", "DELETE /v1/agents/b?force=true", `PUT /v1/tokens/viewer {"secret": "` + strings.Repeat("x", 26) + `"}`,
		"POST /v1/questions {}", `PUT /v1/named-tokens/t {"role": "viewer", "ttl": 1000000000, "secret": "` + strings.Repeat("y", 26) + `"}`,
		"DELETE /v1/named-tokens/t", "GET /v1/tokens", "DELETE /v1/ca/former", "PUT /v1/files/" + token.Fingerprint([]byte("x")) + " x",
	} {
		assert.Equal(t, http.StatusOK, call(request), request)
	}
	for _, request := range []string{
		`POST /v1/channels/send {"session": "a", "subscribed": ["news"]}`, "GET /v1/channels",
		`POST /v1/channels/receive {"session": "b", "muted": ["news"]}`, // It is told at once that news has a subscriber.
	} {
		assert.Equal(t, http.StatusOK, call(request), request)
	}
	assert.Equal(t, http.StatusNotFound, call("GET /v1/resources/node/none"))
	assert.Equal(t, http.StatusUnauthorized, call("GET /v1/node/assignments", spare))

	identity, err := pki.NewIdentity()
	require.NoError(t, err)
	csr, err := identity.Request()
	require.NoError(t, err)
	_, err = nodeclient.Renew(ctx, node, nodeapi.RenewRequest{CSR: csr})
	require.NoError(t, err)

	assert.Equal(t, http.StatusOK, call(`PUT /v1/ca {"grace": 0, "secret": "`+strings.Repeat("z", 26)+`"}`))

	// These succeed only with live processes or etcd, or after a roll-out's wait.
	var untried []string
	for _, o := range operations {
		if _, ok := succeeded.Load(o.id); !ok && !o.isStream() {
			untried = append(untried, o.id)
		}
	}
	assert.ElementsMatch(t, []string{"allocate", "findImport", "callComponent", "getProfiles", "getOperation", "getProperties", "setProperties", "endUnmanaged", "restart", "getDomainKey"}, untried,
		"a new operation needs a call here")
}
