package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

var teamScope = api.Scope{Role: token.Operator, Prefix: "team-"}

func (s served) create(name string, scope api.Scope, ttl time.Duration) token.Token {
	_, created, err := s.as(token.Operator).CreateToken(s.t.Context(), name, scope, ttl)
	require.NoError(s.t, err)
	return created
}

// call sends "METHOD PATH BODY" in a request that has ended, and so waits for no roll-out.
func (s served) call(with token.Token, line string) (status int, body string) {
	ended, cancel := context.WithCancel(s.t.Context())
	cancel()
	parts := strings.SplitN(line+" ", " ", 3)
	request, response := httptest.NewRequestWithContext(ended, parts[0], parts[1], strings.NewReader(parts[2])), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+with.Text())
	Routes(s.domain, quiet).ServeHTTP(response, request)
	return response.Code, response.Body.String()
}

// The domain of this test has the node a, and the waveform w, which is not the team's.
func TestEveryRouteKeepsAPrefixToItsOwnNames(t *testing.T) {
	s := serve(t)
	s.join("a")
	s.deploy()
	team, joiner := s.create("team", teamScope, 0), s.create("team-nodes", api.Scope{Role: token.Join, Prefix: "team-"}, 0)

	foreign := map[string][]string{
		"POST /v1/logs": {`{"waveform": "w", "component": "c"}`, `{"waveform": "w", "component": "c", "node": "a"}`},
		"POST /v1/previews": {
			`{"run": "r", "kind": "waveform", "name": "w", "prior": {"id": "x"}}`,
			`{"run": "r", "kind": "waveform", "name": "team-w", "replaces": "w", "waveform": {"name": "team-w"}}`,
			`{"run": "r", "kind": "node", "name": "a", "node": {"name": "a", "drain": true}}`,
		},
		"POST /v1/imports":         {`{"id": "pid/a/1"}`, `{"id": "redhawk/team-rx"}`, `{"id": "forgotten/w"}`},
		"PUT /v1/operations/{key}": {`{"kind": "waveform", "name": "w", "prior": {"id": "x"}}`},
		"PUT /v1/restarts/{key}":   {`{"waveform": "w"}`},
		"POST /v1/join":            {`{"name": "b"}`},
	}
	// An operator's answer to each of these has the text, and the team's must not.
	withheld := map[string]map[string]string{
		"GET /v1/resources/{kind}/{name}": {"/v1/resources/waveform/w": "hunter2", "/v1/resources/node/a": "hunter2"},
		"GET /v1/imports":                 {"/v1/imports": "waveform w"},
		"GET /v1/operations/{key}":        {"/v1/operations/key": `"done"`},
	}
	testedApart := map[string]bool{
		"GET /v1/flows": true, "GET /v1/deployments": true, "POST /v1/channels/send": true, "POST /v1/channels/receive": true, "GET /v1/metrics/{waveform}": true, "POST /v1/bundles": true, "PUT /v1/files/{hash}": true,
		"POST /v1/files": true,
	}

	for pattern, rt := range routeTable() {
		line, with := pathParameter.ReplaceAllString(pattern, "w"), team
		if rt.roles[0] == token.Join {
			with = joiner
		}
		requireRefusal := func(body string) {
			status, answer := s.call(with, line+" "+body)
			assert.Equal(t, http.StatusForbidden, status, "%s %s", line, body)
			assert.Contains(t, answer, `has the prefix \"team-\"`, "%s %s", line, body)
		}
		switch {
		case testedApart[pattern] || !slices.Contains(token.Roles, rt.roles[0]):
		case rt.prefix == refused || rt.prefix == ownWaveform:
			requireRefusal("{}")
		case rt.prefix == ownNames && foreign[pattern] != nil:
			for _, body := range foreign[pattern] {
				requireRefusal(body)
			}
		case rt.prefix == filtered && withheld[pattern] != nil:
			for path, text := range withheld[pattern] {
				_, whole := s.call(s.token(token.Operator), "GET "+path)
				_, seen := s.call(team, "GET "+path)
				assert.Contains(t, whole, text, path)
				assert.NotContains(t, seen, text, path)
			}
		case rt.prefix == noLimit:
			assert.True(t, rt.roles[0] == token.Viewer || pattern == "POST /v1/questions", "%s is closed to a viewer, so a prefix must mean something", pattern)
		default:
			t.Errorf("%s needs a request here that tries its rule %q", pattern, rt.prefix)
		}
	}
}

func TestOnlyItsOwnerIsGivenAComponentsReference(t *testing.T) {
	s, ctx := serve(t), t.Context()
	node := s.node("a")
	s.deploy()
	work, err := nodeclient.Assignments(ctx, node, "")
	require.NoError(t, err)
	reported := nodeapi.InstanceReport{ID: work.Instances[0].ID, Waveform: "w", Component: "c", InstanceStatus: api.InstanceStatus{State: api.StateFetched, IOR: "IOR:01"}}
	_, err = nodeclient.Report(ctx, node, nodeapi.Report{Facts: &facts, Instances: []nodeapi.InstanceReport{reported}})
	require.NoError(t, err)
	for prefix, sees := range map[string]bool{"w": true, "team-": false} {
		_, body := s.call(s.create("of-"+prefix, api.Scope{Role: token.Planner, Prefix: prefix}, 0), "GET /v1/metrics/w?references")
		assert.Equal(t, sees, strings.Contains(body, "IOR:01"), body)
	}
}

func TestAPrefixCannotUseFilesThatItKnowsOnlyByHash(t *testing.T) {
	s, ctx := serve(t), t.Context()
	s.join("a")
	theirs := s.deploy()
	teamToken := s.create("team", teamScope, 0)
	team := client.WithToken(s.address, teamToken)
	use := func(name string, manifest bundle.Manifest) error {
		proposal := api.Proposal{Kind: api.KindWaveform, Name: name, Spec: api.Spec{Waveform: &api.WaveformSpec{
			Name: name, Components: map[string]api.Component{"c": {Command: []string{"x"}}}, SourceHashes: map[string]string{"c": manifest.Hash()},
		}}}
		preview, err := team.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: "run"})
		require.NoError(t, err)
		_, err = team.Submit(ctx, name, api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: time.Hour})
		return err
	}
	declare := func(manifest bundle.Manifest) []string {
		missing, err := client.Call[api.Hashes](ctx, team, http.MethodPost, "/v1/bundles", json.RawMessage(manifest.Encode()))
		require.NoError(t, err)
		return missing.Hashes
	}
	renamed := bundle.Manifest{Files: []bundle.File{theirs.Files[0]}}
	renamed.Files[0].Name = "renamed"

	assert.Equal(t, []string{theirs.Files[0].Hash}, declare(renamed))
	status, _ := s.call(teamToken, "PUT /v1/files/"+theirs.Files[0].Hash+" other")
	assert.Equal(t, http.StatusBadRequest, status)
	assert.ErrorContains(t, use("team-1", theirs.Manifest), "files that it has not uploaded")
	assert.ErrorContains(t, use("team-1", renamed), "files that it has not uploaded")

	require.NoError(t, team.Upload(ctx, theirs))
	assert.NoError(t, use("team-1", theirs.Manifest))
	assert.Empty(t, declare(renamed))
}

func TestAnApplyUploadsAgainWhatTheDomainDoesNotCreditToItsPrefix(t *testing.T) {
	s, ctx := serve(t), t.Context()
	s.join("a")
	// As after a restart, the domain has the files and no record that this prefix uploaded them.
	files := s.deploy()
	team := client.WithToken(s.address, s.create("team", teamScope, 0))
	proposal := api.Proposal{Kind: api.KindWaveform, Name: "team-1", Spec: api.Spec{Waveform: &api.WaveformSpec{
		Name: "team-1", Components: map[string]api.Component{"c": {Command: []string{"x"}}}, SourceHashes: map[string]string{"c": files.Hash()},
	}}}
	preview, err := team.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: "run"})
	require.NoError(t, err)
	change := api.Change{Proposal: proposal, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: time.Hour}

	_, err = team.Apply(ctx, change)
	assert.ErrorContains(t, err, "files that it has not uploaded")

	// No node launches anything here, so the wait is ended as soon as it has begun.
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	operation, _ := team.ApplyWithProgress(waiting, change, func(string) { stop() }, files)
	assert.NotEmpty(t, operation.Ref.ID, "the domain has accepted the change")
}

func TestAWaitingRequestEndsWithItsToken(t *testing.T) {
	s, ctx := serve(t), t.Context()
	node := s.node("a")
	s.deploy()
	operator := s.as(token.Operator)

	following := make(chan error)
	team := client.WithToken(s.address, s.create("team", api.Scope{Role: token.Planner, Prefix: "w"}, 0))
	go func() {
		_, err := client.Call[api.LogChunk](ctx, team, http.MethodPost, "/v1/logs", api.LogQuery{Waveform: "w", Component: "c", Wait: true})
		following <- err
	}()
	_, err := nodeclient.Queries(ctx, node) // The request now waits for an answer that never comes.
	require.NoError(t, err)
	require.NoError(t, operator.RevokeToken(ctx, "team"))
	assert.ErrorContains(t, <-following, "the token team was revoked at")

	brief := client.WithToken(s.address, s.create("brief", api.Scope{Role: token.Viewer}, 500*time.Millisecond))
	for after := uint64(0); err == nil; {
		var events []api.Event
		events, err = brief.Events(ctx, after, true)
		if err == nil {
			require.NotEmpty(t, events, "the wait ran its full length")
			after = events[len(events)-1].Sequence
		}
	}
	assert.ErrorContains(t, err, "the token brief expired at")
}

func TestNamedTokensAreStoredAsHashesAndTheirChangesSayWhoMadeThem(t *testing.T) {
	s, ctx := serve(t), t.Context()
	s.join("a")
	s.deploy()
	created := s.create("alice", api.Scope{Role: token.Operator}, 0)
	alice := client.WithToken(s.address, created)
	require.NoError(t, s.records.Snapshot(func(table, key string, value []byte) error {
		assert.NotContains(t, key+string(value), created.Secret, table)
		return nil
	}))

	pool := api.Proposal{Kind: api.KindLicense, Name: "l"}
	for _, spec := range []*api.LicenseSpec{{Name: "l", Total: 1}, {Name: "l", Total: 2}, nil} {
		pool.License = spec
		operation, err := alice.Apply(ctx, api.Change{Proposal: pool, Timeout: time.Minute})
		require.NoError(t, err)
		pool.Prior = operation.Ref
	}
	_, _, err := alice.CreateToken(ctx, "alice", api.Scope{Role: token.Viewer}, 0)
	assert.ErrorContains(t, err, "exists already")
	_, err = alice.Rotate(ctx, token.Viewer)
	require.NoError(t, err)
	require.NoError(t, alice.Forget(ctx, "a", true))
	assert.ErrorContains(t, alice.RevokeToken(ctx, "join"), "rh-agent rotate join")
	assert.ErrorContains(t, alice.RevokeToken(ctx, "alcie"), "no token named")
	require.NoError(t, alice.RevokeToken(ctx, "alice"))

	var told []string
	for _, event := range s.domain.Events(ctx, 0, false) {
		told = append(told, fmt.Sprintf("%s: %s", event.By, event.Message))
	}
	assert.Subset(t, told, []string{
		"join: a has joined from 127.0.0.1:1", "operator: node a was created", "operator: the token alice was created, with the role operator",
		"alice: license l was created", "alice: license l was updated: total", "alice: license l was destroyed",
		"alice: the viewer token was rotated", "alice: a was forgotten, and is locked out", "alice: the token alice was revoked",
	})
}
