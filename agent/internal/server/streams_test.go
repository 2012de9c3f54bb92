package server

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/relay"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

// streaming is a domain with the node a, and a route that opens a stream to it.
type streaming struct {
	served
	nodeClient *client.Client
}

func serveStreams(t *testing.T) streaming {
	s := serve(t)
	h, router := &handlers{domain: s.domain, log: quiet}, Routes(s.domain, quiet)
	router.With(h.authenticate).Method(http.MethodPost, "/stream", h.stream(func(r *http.Request, user relay.End) error {
		return s.domain.Stream(r.Context(), "a", nodeapi.Stream{}, user)
	}))
	server := httptest.NewUnstartedServer(router)
	server.TLS, server.EnableHTTP2 = s.domain.ServerTLS(), true
	server.StartTLS()
	t.Cleanup(server.Close)
	s.address = server.Listener.Addr().String()
	node := s.node("a")
	_, err := nodeclient.Report(t.Context(), node, nodeapi.Report{Facts: &facts})
	require.NoError(t, err)
	return streaming{s, node}
}

func (s streaming) nextQuery() string {
	queries, err := nodeclient.Queries(s.t.Context(), s.nodeClient)
	require.NoError(s.t, err)
	require.Len(s.t, queries, 1)
	return queries[0].ID
}

func (s streaming) open(as *client.Client) (user, node *client.Stream) {
	_, err := nodeclient.Report(s.t.Context(), s.nodeClient, nodeapi.Report{Facts: &facts})
	require.NoError(s.t, err)
	opened := make(chan error)
	go func() {
		var err error
		user, err = as.OpenStream(s.t.Context(), "/stream")
		opened <- err
	}()
	node, err = nodeclient.JoinStream(s.t.Context(), s.nodeClient, s.nextQuery())
	require.NoError(s.t, err)
	require.NoError(s.t, <-opened)
	return user, node
}

func TestAStreamCarriesBytesBothWaysToItsEnd(t *testing.T) {
	s := serveStreams(t)
	user, node := s.open(s.as(token.Planner))
	sent := make([]byte, 8<<20)
	_, _ = rand.Read(sent)
	go func() { _, _ = user.Write(sent) }()
	go func() {
		_, _ = io.CopyN(node, node, int64(len(sent)))
		node.Finish()
	}()
	echoed, err := io.ReadAll(user)
	require.NoError(t, err)
	assert.Equal(t, sent, echoed)
}

func TestAStalledStreamHoldsUpNoReportAndEndsWithEitherSideOrItsToken(t *testing.T) {
	s := serveStreams(t)
	for name, end := range map[string]func(user, node *client.Stream){
		"user": func(user, _ *client.Stream) { _ = user.Close() },
		"node": func(_, node *client.Stream) { _ = node.Close() },
		"token": func(_, _ *client.Stream) {
			require.NoError(t, s.as(token.Operator).RevokeToken(t.Context(), "of-token"))
		},
	} {
		user, node := s.open(client.WithToken(s.address, s.create("of-"+name, api.Scope{Role: token.Planner}, 0)))
		ended := make(chan error)
		for _, side := range []*client.Stream{user, node} {
			go func() {
				_, err := io.Copy(side, rand.Reader)
				ended <- err
			}()
		}
		time.Sleep(100 * time.Millisecond)
		_, err := nodeclient.Report(t.Context(), s.nodeClient, nodeapi.Report{Facts: &facts})
		require.NoError(t, err, name)
		end(user, node)
		assert.Error(t, <-ended, name)
		assert.Error(t, <-ended, name)
	}
}

func TestANodesRefusalReachesTheUser(t *testing.T) {
	s := serveStreams(t)
	for failure, want := range map[string]string{"it has no such port": "it has no such port", "": "too old"} {
		refused := make(chan error)
		go func() {
			_, err := s.as(token.Planner).OpenStream(t.Context(), "/stream")
			refused <- err
		}()
		id := s.nextQuery()
		require.NoError(t, nodeclient.Answer(t.Context(), s.nodeClient, id, nodeapi.Answer{Failure: failure}))
		assert.ErrorContains(t, <-refused, want)
		_, err := nodeclient.JoinStream(t.Context(), s.nodeClient, id)
		assert.ErrorContains(t, err, "nobody waits")
	}
}

func TestStreamsToANodeAreLimited(t *testing.T) {
	s := serveStreams(t)
	planner := s.as(token.Planner)
	var user *client.Stream
	for range relay.MaxStreamsPerNode {
		user, _ = s.open(planner)
	}
	_, err := planner.OpenStream(t.Context(), "/stream")
	require.ErrorContains(t, err, "which is the limit")

	require.NoError(t, user.Close())
	assert.Eventually(t, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := planner.OpenStream(ctx, "/stream")
		return ctx.Err() != nil && err != nil // It was admitted, and waited for the node.
	}, time.Minute, 10*time.Millisecond)
}
