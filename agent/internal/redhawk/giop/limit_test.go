package giop

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAServerTakesRequestsUpToItsOwnLimitAndReportsOthers(t *testing.T) {
	var tooLarge atomic.Bool
	s := NewServer([]byte("secret"), func(Unserved) {})
	defer s.Close()
	s.RequestLimit, s.OnTooLarge = 2*MaxRequestSize, func() { tooLarge.Store(true) }
	at, err := s.Listen("127.0.0.1", 0)
	require.NoError(t, err)
	target := at.Add("key", &Object{Types: []string{"IDL:Sink:1.0"}, Serve: func(string, *Decoder, *Encoder) error { return nil }})
	send := func(size int) error {
		_, err := Call(t.Context(), target, "push", func(e *Encoder) { e.Octets(make([]byte, size)) })
		return err
	}

	require.NoError(t, send(MaxRequestSize+1))
	require.False(t, tooLarge.Load())
	require.Error(t, send(s.RequestLimit))
	require.Eventually(t, tooLarge.Load, time.Minute, time.Millisecond)
}
