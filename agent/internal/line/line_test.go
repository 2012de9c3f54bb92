package line

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onLine runs a test on a fake clock, with both ends of a line. The domain's takes messages of up to 1 MiB.
func onLine(t *testing.T, test func(t *testing.T, node *Caller, domain *Conn)) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	synctest.Test(t, func(t *testing.T) {
		a, b := net.Pipe()
		node := NewCaller(tls.Client(a, &tls.Config{InsecureSkipVerify: true}))
		defer node.Close()
		accepted := tls.Server(b, server.TLS)
		require.NoError(t, accepted.Handshake())
		test(t, node, New(accepted, time.Minute, 1<<20))
	})
}

func TestMessagesOfAnyLengthArriveWholeBesideEachOther(t *testing.T) {
	onLine(t, func(t *testing.T, node *Caller, domain *Conn) {
		go func() {
			for m, err := domain.Receive(); err == nil; m, err = domain.Receive() {
				domain.Send(Message{ID: m.ID, Kind: Result, Body: m.Body})
			}
		}()
		for range 3 {
			for i, length := range []int{0, 1, frameBytes, frameBytes + 1, 700_000, 800_000} {
				go func() {
					body := bytes.Repeat([]byte{byte(i)}, length)
					reply, err := node.Call(t.Context(), Report, body)
					assert.NoError(t, err)
					assert.True(t, bytes.Equal(body, reply.Body), "%d bytes", length)
				}()
			}
			synctest.Wait()
		}
	})
}

func TestAMessageAboveTheLimitEndsTheLine(t *testing.T) {
	onLine(t, func(t *testing.T, node *Caller, domain *Conn) {
		go func() {
			_, err := domain.Receive()
			assert.ErrorContains(t, err, "too long")
			domain.Close()
		}()
		_, err := node.Call(t.Context(), Report, make([]byte, 2<<20))
		require.Error(t, err)
		assert.True(t, node.Broken())
	})
}

func TestHeartbeatsKeepALineOpenUntilTheDomainFallsSilent(t *testing.T) {
	onLine(t, func(t *testing.T, node *Caller, domain *Conn) {
		began := time.Now()
		node.BeatEvery(2 * time.Second)
		for range 10 {
			m, err := domain.Receive()
			require.NoError(t, err)
			require.Equal(t, Heartbeat, m.Kind)
			domain.Send(m)
		}
		assert.Equal(t, 20*time.Second, time.Since(began))

		go func() { _, _ = io.Copy(io.Discard, domain.conn) }()
		_, err := node.Call(t.Context(), Queries, nil)
		require.Error(t, err)
		assert.Equal(t, 20*time.Second+longestQuiet+replyWait, time.Since(began))
	})
}

func TestASecondUnfinishedMessageEndsTheLine(t *testing.T) {
	onLine(t, func(t *testing.T, node *Caller, domain *Conn) {
		go func() {
			for id := range byte(2) {
				frame := binary.BigEndian.AppendUint16([]byte{0, 0, 0, 1 + id, byte(Report), 1}, frameBytes)
				_, _ = node.conn.conn.Write(append(frame, make([]byte, frameBytes)...))
			}
		}()
		_, err := domain.Receive()
		require.ErrorContains(t, err, "before the last one has ended")
	})
}
