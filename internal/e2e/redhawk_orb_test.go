package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shirou/gopsutil/v3/net"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const siteORBConfig = `endPoint = giop:tcp:127.0.0.8:
         = giop:tcp:127.0.0.9:
endPointPublish = giop:tcp:127.0.0.10:
giopMaxMsgSize = 10485760
InitRef = Radio=corbaloc::127.0.0.1/Radio
`

func TestRedhawkComponentsGetTheSitesORBSettingsButNotItsEndpoints(t *testing.T) {
	f := newFleet(t)
	config := filepath.Join(f.dir, "omniORB.cfg")
	require.NoError(t, os.WriteFile(config, []byte(siteORBConfig), 0o644))
	a := f.prepare("a")
	a.environ = []string{"OMNIORB_CONFIG=" + config}
	a.start()

	// A packet of 3 MiB is over omniORB's default limit.
	r := f.redhawk()
	r.write(
		node("a", 4, `corba_address = "127.0.0.2"`, `env = { PACKET_BYTES = 3145728, REQUIRED_REFERENCE = "Radio" }`),
		waveform("w", "a", r.sad("w", pair, pairLinked())),
	).apply()
	r.awaitFlow("w", "sink")

	sockets, err := net.ConnectionsPid("tcp", int32(f.pids()["w.sink"]))
	require.NoError(t, err)
	var listening []string
	for _, socket := range sockets {
		if socket.Status == "LISTEN" {
			listening = append(listening, socket.Laddr.IP)
		}
	}
	assert.Equal(t, []string{"127.0.0.2"}, listening)
}
