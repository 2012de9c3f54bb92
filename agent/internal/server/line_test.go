package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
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

func TestALineCarriesAnyNumberOfAnswersAtOnce(t *testing.T) {
	s := serve(t)
	l := lineOf(t, s.node("a"))
	for count, bytes := range map[int]int{5000: 1, 100: 512 << 10} {
		var answering sync.WaitGroup
		var lost atomic.Int64
		answer := nodeapi.Answer{Failure: strings.Repeat("x", bytes)}
		for range count {
			answering.Go(func() {
				err := l.Answer(t.Context(), "id", answer)
				if err != nil {
					lost.Add(1)
				}
			})
		}
		answering.Wait()
		assert.Zero(t, lost.Load(), "of %d answers of %d bytes", count, bytes)
	}
}

func TestACallOnALineIsNoLongerThanARequest(t *testing.T) {
	s := serve(t)
	conn, err := s.node("a").Dial(t.Context(), line.Protocol)
	require.NoError(t, err)
	caller := line.NewCaller(conn.Conn)
	defer caller.Close()
	body := []byte("{}" + strings.Repeat(" ", api.MaxRequestBytes-2))
	reply, err := caller.Call(t.Context(), line.Answer, body)
	require.NoError(t, err)
	assert.Equal(t, line.Result, reply.Kind)

	_, err = caller.Call(t.Context(), line.Answer, append(body, ' '))
	require.Error(t, err)
}

func TestAForgottenNodeThatStillWaitsGetsNoQueryOfItsSuccessor(t *testing.T) {
	s := serve(t)
	forgotten := s.node("a")
	conn, err := forgotten.Dial(t.Context(), line.Protocol)
	require.NoError(t, err)
	l := line.New(conn.Conn, time.Minute, api.MaxRequestBytes)
	defer l.Close()
	l.Send(line.Message{ID: 1, Kind: line.Queries})
	overHTTP := make(chan error)
	go func() {
		_, err := nodeclient.Queries(t.Context(), forgotten)
		overHTTP <- err
	}()
	time.Sleep(200 * time.Millisecond) // A call that has not arrived by then is refused as well.

	require.NoError(t, s.domain.Forget(t.Context(), "a", true))
	successor := s.node("a")
	go func() { _, _ = s.domain.Log(t.Context(), api.LogQuery{Node: "a", Waveform: "w", Component: "c"}) }()
	reply, err := l.Receive()
	require.NoError(t, err)
	require.Equal(t, line.Refusal, reply.Kind)
	require.True(t, api.HasCode(<-overHTTP, api.CodeUnauthenticated))
	queries, err := lineOf(t, successor).Queries(t.Context())
	require.NoError(t, err)
	assert.Len(t, queries, 1)
}

func TestALineEndsWithItsServer(t *testing.T) {
	s := serve(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = Serve(ctx, listener, s.domain, quiet) }()
	s.address = listener.Addr().String()
	l := lineOf(t, s.node("a"))
	require.NoError(t, l.Heartbeat(t.Context()))

	stop()
	require.Eventually(t, func() bool { return l.Heartbeat(t.Context()) != nil }, time.Minute, time.Millisecond)
}
