package attach

import (
	"io"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/host/sockets"
)

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", ":0", "[::]:0", "192.0.2.1:0", "127.0.0.1"} {
		_, err := Listen(address, nil)
		assert.ErrorContains(t, err, "not a loopback address with a port", address)
	}
}

func TestAnotherUsersConnectionIsClosed(t *testing.T) {
	warnings := make(chan string, 1)
	listener, err := Listen("127.0.0.1:0", func(message string) { warnings <- message })
	require.NoError(t, err)
	defer listener.Close()
	listener.(*ownUserOnly).uid++
	go func() { _, _ = listener.Accept() }()

	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
	assert.Contains(t, <-warnings, "refused a connection from the user")
}

// The kernel lists a closed socket as root's, which must not let its last request through to a root's attach.
func TestAClosedSocketHasNoOwner(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	theirs, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	ours, err := listener.Accept()
	require.NoError(t, err)
	defer ours.Close()

	peer, err := sockets.PeerOf(ours)
	require.NoError(t, err)
	require.NotNil(t, peer)
	assert.Equal(t, uint32(os.Geteuid()), peer.UID)
	require.NoError(t, theirs.Close())
	peer, err = sockets.PeerOf(ours)
	require.NoError(t, err)
	assert.Nil(t, peer)
}
