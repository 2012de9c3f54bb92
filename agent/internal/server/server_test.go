package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

var (
	quiet = slog.New(slog.DiscardHandler)
	facts = model.Facts{
		Hardware: api.Hardware{CPUCores: 4, OSName: "Linux", ProcessorName: "x86_64"}, Address: "127.0.0.1:1", Ports: model.PortRange{First: 1, Last: 2},
	}
)

type served struct {
	t       *testing.T
	domain  *domain.Domain
	records store.Records
	address string
}

func serve(t *testing.T) served {
	files, err := filestore.Open(t.TempDir())
	require.NoError(t, err)
	records, err := store.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	d, err := domain.Open(domain.Config{Records: records, Files: files, Publish: func(domain.Credentials) {}, DownAfter: time.Hour, Log: quiet})
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan error)
	go func() { done <- Serve(t.Context(), listener, d, quiet) }()
	t.Cleanup(func() {
		assert.NoError(t, <-done)
		assert.NoError(t, d.Close())
	})
	return served{t, d, records, listener.Addr().String()}
}

func (s served) token(role token.Role) token.Token { return s.domain.Credentials().Token(role) }

func (s served) as(role token.Role) *client.Client { return client.WithToken(s.address, s.token(role)) }

func (s served) join(name string) tls.Certificate {
	identity, err := pki.NewIdentity()
	require.NoError(s.t, err)
	csr, err := identity.Request()
	require.NoError(s.t, err)
	response, err := nodeclient.Join(s.t.Context(), s.as(token.Join), nodeapi.JoinRequest{Name: name, CSR: csr, Facts: facts})
	require.NoError(s.t, err)
	_, err = s.domain.Report(name, nodeapi.Report{Facts: &facts}) // a new domain would wait for that
	require.NoError(s.t, err)
	identity.Certificate = response.Certificate
	certificate, err := identity.TLS()
	require.NoError(s.t, err)
	return certificate
}

func (s served) node(name string) *client.Client {
	node := client.ForNode(client.NewEndpoints(s.address), s.token(token.Join).Authority)
	node.Present(s.join(name))
	return node
}

// request sends what the client package would not, and returns the status.
func (s served) request(method, path, bearer string, body io.Reader, certificates ...tls.Certificate) (int, error) {
	ca, err := x509.ParseCertificate(s.domain.Credentials().Authority.Certificate)
	require.NoError(s.t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: client.DomainName, Certificates: certificates}
	config.RootCAs.AddCert(ca)
	request, err := http.NewRequest(method, "https://"+s.address+path, body)
	require.NoError(s.t, err)
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	transport := &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestEveryRouteRefusesAllButItsDescribedRoles(t *testing.T) {
	allowed := describedRoles(t)
	s, other := serve(t), serve(t)
	node, foreignNode := s.join("a"), other.join("a")
	promoted := s.token(token.Viewer)
	promoted.Role = token.Operator

	var routes []string
	require.NoError(t, chi.Walk(Routes(s.domain, quiet), func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		route, path := method+" "+pattern, pathParameter.ReplaceAllString(pattern, "x")
		routes = append(routes, route)
		status := func(bearer string, certificates ...tls.Certificate) int {
			if route == "GET /v1/node/queries" && certificates != nil {
				go func() { _, _ = s.domain.Log(t.Context(), api.LogQuery{Waveform: "w", Component: "c", Node: "a"}) }() // ends the long poll
			}
			code, err := s.request(method, path, bearer, strings.NewReader("{}"), certificates...)
			require.NoError(t, err)
			return code
		}
		if len(allowed[route]) == 0 {
			assert.Equal(t, "GET /healthz", route, "no other route is open")
			assert.Equal(t, http.StatusOK, status(""))
			return nil
		}
		for _, bearer := range []string{"", "x", promoted.Text(), other.token(token.Operator).Text()} {
			assert.Equal(t, http.StatusUnauthorized, status(bearer), route)
		}
		codes := map[string]int{"node": status("", node)}
		for _, role := range token.Roles {
			codes[string(role)] = status(s.token(role).Text())
		}
		for role, code := range codes {
			assert.NotEqual(t, http.StatusUnauthorized, code, "%s as %s", route, role)
			// This node has not been assigned the bundle or the instance.
			unassigned := strings.HasPrefix(pattern, "/v1/node/bundles/") || strings.HasSuffix(pattern, "/{waveform}/{instance}") || pattern == "/v1/node/members"
			forbidden := !slices.Contains(allowed[route], any(role)) || unassigned
			assert.Equal(t, forbidden, code == http.StatusForbidden, "%s as %s", route, role)
		}
		_, err := s.request(method, path, "", nil, foreignNode)
		assert.Error(t, err, route)
		return nil
	}))
	assert.ElementsMatch(t, slices.Collect(maps.Keys(allowed)), routes)
}

func TestANodeCannotPassForTheDomain(t *testing.T) {
	s := serve(t)
	certificate := s.join(client.DomainName)
	certificate.Certificate = append(certificate.Certificate, s.domain.Credentials().Authority.Certificate)
	impostor := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token was sent") }))
	impostor.TLS, impostor.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, slog.NewLogLogger(quiet.Handler(), 0)
	impostor.StartTLS()
	defer impostor.Close()
	_, err := client.WithToken(impostor.Listener.Addr().String(), s.token(token.Operator)).Status(t.Context())
	assert.ErrorIs(t, err, client.ErrWrongAuthority)
}

// deploy begins a waveform with a secret on node a, and returns its files.
func (s served) deploy() bundle.Source {
	ctx, operator := s.t.Context(), s.as(token.Operator)
	secret := map[string]string{"PASSWORD": "hunter2"}
	_, err := operator.Apply(ctx, api.Change{Timeout: time.Minute, Proposal: api.Proposal{
		Kind: api.KindNode, Name: "a", Spec: api.Spec{Node: &api.NodeSpec{Name: "a", Env: secret}},
	}})
	require.NoError(s.t, err)

	source := s.upload("program")
	proposal := api.Proposal{Kind: api.KindWaveform, Name: "w", Spec: api.Spec{Waveform: &api.WaveformSpec{
		Name: "w", Components: map[string]api.Component{"c": {Command: []string{"x"}, Env: secret}}, SourceHashes: map[string]string{"c": source.Hash()},
	}}}
	preview, err := operator.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: "run"})
	require.NoError(s.t, err)
	_, err = s.domain.Submit(ctx, "key", api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: time.Hour})
	require.NoError(s.t, err)
	return source
}

func (s served) upload(content string) bundle.Source {
	path := filepath.Join(s.t.TempDir(), "file")
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	source, err := new(bundle.Scanner).Scan(path, nil)
	require.NoError(s.t, err)
	require.NoError(s.t, s.as(token.Operator).Upload(s.t.Context(), source))
	return source
}

func TestAManifestMayBeLongerThanOtherRequests(t *testing.T) {
	s := serve(t)
	source := s.upload("program")
	file := source.Files[0]
	source.Files = nil
	for i := range api.MaxBundleFiles {
		file.Name = fmt.Sprintf("%0200d/%0199d", 0, i)
		source.Files = append(source.Files, file)
	}
	require.Greater(t, len(source.Encode()), api.MaxRequestBytes)
	assert.NoError(t, s.as(token.Operator).Upload(t.Context(), source))
}

func TestANodeReadsAndSpeaksOnlyForItself(t *testing.T) {
	s, ctx := serve(t), t.Context()
	a, b := s.node("a"), s.node("b")
	source, unrelated := s.deploy(), s.upload("another program")

	work, err := nodeclient.Assignments(ctx, b, "")
	require.NoError(t, err)
	assert.Empty(t, work.Instances)
	_, err = b.Download(ctx, source.Hash(), bundle.Hashes(source.Files))
	assert.True(t, api.HasCode(err, api.CodeForbidden))
	_, err = a.Download(ctx, source.Hash(), bundle.Hashes(unrelated.Files))
	assert.True(t, api.HasCode(err, api.CodeForbidden))

	stream, err := a.Download(ctx, source.Hash(), bundle.Hashes(source.Files))
	require.NoError(t, err)
	defer stream.Close()
	content, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.Equal(t, "program", string(content))

	work, err = nodeclient.Assignments(ctx, a, "")
	require.NoError(t, err)
	failed := nodeapi.InstanceReport{ID: work.Instances[0].ID, Waveform: "w", InstanceStatus: api.InstanceStatus{State: api.StateFailed}}
	_, err = nodeclient.Report(ctx, b, nodeapi.Report{Facts: &facts, Instances: []nodeapi.InstanceReport{failed}})
	require.NoError(t, err)
	assert.Equal(t, api.StatePending, s.domain.Status(ctx).Waveforms[0].Components[0].State)
}

func TestAViewerSeesNoEnv(t *testing.T) {
	s := serve(t)
	s.join("a")
	s.deploy()
	// A request that has ended does not wait for the roll-out.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for role, sees := range map[token.Role]bool{token.Viewer: false, token.Planner: true} {
		for _, path := range []string{"/v1/resources/node/a", "/v1/resources/waveform/w", "/v1/status"} {
			request, response := httptest.NewRequestWithContext(ended, http.MethodGet, path, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer "+s.token(role).Text())
			Routes(s.domain, quiet).ServeHTTP(response, request)
			assert.Equal(t, http.StatusOK, response.Code)
			assert.Equal(t, sees && path != "/v1/status", strings.Contains(response.Body.String(), "hunter2"), "%s as %s", path, role)
		}
	}
}

// endless is a JSON string that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestBadRequestsAreRefused(t *testing.T) {
	s := serve(t)
	content := strings.Repeat("0", 64)
	manifest := func(name, size string) io.Reader {
		return strings.NewReader(`{"files": [{"name": "` + name + `", "hash": "` + content + `", "size": ` + size + `}]}`)
	}
	for name, test := range map[string]struct {
		method, path string
		body         io.Reader
		want         int
	}{
		"a body without end":      {"POST", "/v1/previews", io.MultiReader(strings.NewReader(`{"run": "`), endless{}), http.StatusRequestEntityTooLarge},
		"a body declared too big": {"POST", "/v1/previews", strings.NewReader(strings.Repeat(" ", api.MaxRequestBytes+1)), http.StatusRequestEntityTooLarge},
		"a bundle too big":        {"POST", "/v1/bundles", manifest("a", "3000000000"), http.StatusRequestEntityTooLarge},
		"a name that leaves":      {"POST", "/v1/bundles", manifest("../../agent.json", "1"), http.StatusBadRequest},
		"a hash that leaves":      {"PUT", "/v1/files/..%2Fdomain.db", strings.NewReader("x"), http.StatusBadRequest},
		"a log that leaves":       {"POST", "/v1/logs", strings.NewReader(`{"waveform": "..", "component": "agent", "node": "a"}`), http.StatusBadRequest},
		"other content":           {"PUT", "/v1/files/" + content, strings.NewReader("x"), http.StatusBadRequest},
		"an unknown attribute":    {"POST", "/v1/previews", strings.NewReader(`{"run": "r", "kind": "node", "name": "n", "node": {"name": "n", "new": 1}}`), http.StatusBadRequest},
	} {
		status, err := s.request(test.method, test.path, s.token(token.Operator).Text(), test.body)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, status, name)
	}
}
