package server

import (
	"crypto/tls"
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/line"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

func lineOf(t *testing.T, node *client.Client) *nodeclient.Line {
	l := nodeclient.NewLine(node)
	t.Cleanup(l.Close)
	return l
}

func TestOnlyANodeMayHaveALine(t *testing.T) {
	s := serve(t)
	_, err := lineOf(t, s.as(token.Operator)).Assignments(t.Context(), "")
	require.ErrorIs(t, err, client.ErrUnreachable)
}

func TestALineIsOfNoUseOnceItsNodeIsForgotten(t *testing.T) {
	s := serve(t)
	l := lineOf(t, s.node("a"))
	receipt, err := l.Report(t.Context(), nodeapi.Report{Facts: &facts})
	require.NoError(t, err)
	assert.Positive(t, receipt.HeartbeatEvery)

	require.NoError(t, s.domain.Forget(t.Context(), "a", true))
	_, err = l.Report(t.Context(), nodeapi.Report{Facts: &facts})
	assert.True(t, api.HasCode(err, api.CodeUnauthenticated), "%v", err)
}

func TestALineRefusesWhatItDoesNotUnderstand(t *testing.T) {
	s := serve(t)
	conn, err := s.node("a").Dial(t.Context(), line.Protocol)
	require.NoError(t, err)
	caller := line.NewCaller(conn.Conn)
	defer caller.Close()
	for kind, want := range map[line.Kind]string{line.Report: "does not understand", 99: "knows no call of kind 99"} {
		reply, err := caller.Call(t.Context(), kind, []byte("{"))
		require.NoError(t, err)
		assert.Equal(t, line.Refusal, reply.Kind)
		assert.Contains(t, string(reply.Body), want)
	}
}

func TestALineTakesUpTheNodesNewCertificate(t *testing.T) {
	s := serve(t)
	node := s.node("a")
	l := lineOf(t, node)
	_, err := l.Report(t.Context(), nodeapi.Report{Facts: &facts})
	require.NoError(t, err)

	require.NoError(t, s.domain.Forget(t.Context(), "a", true))
	node.Present(s.join("a"))
	_, err = l.Report(t.Context(), nodeapi.Report{Facts: &facts})
	require.NoError(t, err)
}

func TestADomainWithoutLinesIsCalledOverHTTP(t *testing.T) {
	s := serve(t)
	config, err := s.domain.ServerTLS().GetConfigForClient(&tls.ClientHelloInfo{})
	require.NoError(t, err)
	old := httptest.NewUnstartedServer(Routes(s.domain, quiet))
	old.EnableHTTP2, old.TLS = true, config.Clone()
	old.TLS.NextProtos = []string{"h2"}
	old.StartTLS()
	defer old.Close()
	node := client.ForNode(client.NewEndpoints(old.Listener.Addr().String()), s.token(token.Join).Authority)
	node.Present(s.join("a"))

	receipt, err := lineOf(t, node).Report(t.Context(), nodeapi.Report{Facts: &facts})
	require.NoError(t, err)
	assert.Zero(t, receipt.HeartbeatEvery)
}

func TestAReportOnALineRepeatsOnlyWhatHasChanged(t *testing.T) {
	s := serve(t)
	l := lineOf(t, s.node("a"))
	report := func(uptime time.Duration, from, crashed int) nodeapi.Report {
		r := nodeapi.Report{Facts: &facts, Made: nodeapi.Moment{Uptime: uptime}}
		for i := from; i < 200; i++ {
			r.Instances = append(r.Instances, nodeapi.InstanceReport{
				ID: fmt.Sprint("id", i), Waveform: "lost", Component: fmt.Sprint("c", i), InstanceStatus: api.InstanceStatus{State: api.StateRunning, PID: i},
			})
		}
		r.Instances[crashed].Crashes = 1
		return r
	}
	first, second, third := report(1, 100, 0), report(2, 101, 5), report(3, 102, 9)
	assert.Len(t, second.Abridged(first).Instances, 1)
	_, complete := third.Abridged(second).Completed(first)
	assert.False(t, complete, "It was abridged against another.")

	for i, r := range []nodeapi.Report{first, second, third} {
		if i == 2 {
			l.Close() // The next connection has no earlier report.
		}
		_, err := l.Report(t.Context(), r)
		require.NoError(t, err)
		known := s.domain.Status(t.Context()).Nodes[0].Unmanaged
		require.Len(t, known, len(r.Instances))
		for j, in := range r.Instances {
			assert.Equal(t, in.InstanceStatus, known[j].InstanceStatus)
		}
	}
}
