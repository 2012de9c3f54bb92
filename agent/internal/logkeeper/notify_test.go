package logkeeper

import (
	"crypto/rand"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestANotifySocketThatWasConnectedOnceOutlivesTheAgentAndThenTheKeeper(t *testing.T) {
	n, socket := newNode(t), NotifySocket{Address: "@rh-test/" + rand.Text(), UID: os.Geteuid()}
	heard := func() Notifications {
		heard, err := n.Notifications(socket)
		require.NoError(t, err)
		heard.Silence = 0
		return heard
	}
	output := n.begin(source)
	assert.Zero(t, heard())
	conn, err := net.Dial("unixgram", socket.Address)
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetWriteDeadline(time.Now().Add(time.Minute)))
	// That is more than the socket's queue holds, so somebody has to read it.
	sendMany := func(message string) {
		for range 2000 {
			_, err := conn.Write([]byte(message))
			require.NoError(t, err)
		}
	}

	n.stopAgent()
	sendMany("READY=1\nSTATUS=tuned")
	n.startAgent()
	n.Resume(source)
	assert.Equal(t, Notifications{Ready: true, Status: "STATUS=tuned"}, heard())

	n.signalKeeper(syscall.SIGKILL)
	sendMany("WATCHDOG=1")
	assert.Equal(t, Notifications{Pinged: true}, heard())

	n.CloseNotify(socket)
	assert.Zero(t, heard(), "The next run begins afresh.")
	n.CloseNotify(socket)
	require.NoError(t, output.Close())
	n.End(source, "ended")
	n.await(func() bool { return len(n.keepers()) == 0 })
}
