// Package testnet picks loopback addresses for the servers that tests start.
package testnet

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Host returns a random loopback IP address, which another test is unlikely to use.
func Host() string {
	return fmt.Sprintf("127.%d.%d.%d", 1+rand.N(250), rand.N(250), 1+rand.N(250))
}

// FreeAddress returns a free HOST:PORT. As no other test uses the host, the port is
// still free when its server is restarted.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", Host()+":0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
