package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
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

	assert.Equal(t, []string{"127.0.0.2"}, listeningAddresses(t, f.pids()["w.sink"]))
}

func TestAJavaComponentRunsAndListensOnLoopbackAlone(t *testing.T) {
	java := os.Getenv("RH_JAVA8_HOME")
	if java == "" {
		t.Skip("RH_JAVA8_HOME must name a JDK 8, which is the last with an ORB that REDHAWK supports")
	}
	// The JDK may be in a folder that only this user can enter.
	self, err := user.Current()
	require.NoError(t, err)
	f := newFleet(t)
	f.prepare("a", "--run-as", self.Username).start()
	r := f.redhawk()
	r.spd("components/Java/Java", `<implementation id="java"><code type="Executable"><localfile name="java"/><entrypoint>java/start.sh</entrypoint></code></implementation>`)
	r.file("sdr/dom/components/Java/java/start.sh", `#!/bin/sh
exec "$JAVA_HOME/bin/java" -cp "$(dirname "$0")" Proc "$@"`)
	output, err := exec.Command(java+"/bin/javac", "-d", r.dir+"/sdr/dom/components/Java/java", "testdata/java/Proc.java").CombinedOutput()
	require.NoError(t, err, "%s", output)

	r.write(node("a", 4, fmt.Sprintf("env = { JAVA_HOME = %q }", java)), waveform("w", "a", r.sad("w", []string{"only Java"}))).apply()
	assert.Regexp(t, "(?s)called initializeProperties.*called initialize\n.*called configure.*called start", f.must("logs", "w"))
	assert.Equal(t, []string{"127.0.0.1"}, listeningAddresses(t, f.pids()["w.only"]))
}

func listeningAddresses(t *testing.T, pid int) []string {
	sockets, err := net.ConnectionsPid("tcp", int32(pid))
	require.NoError(t, err)
	var listening []string
	for _, socket := range sockets {
		if socket.Status == "LISTEN" {
			listening = append(listening, socket.Laddr.IP)
		}
	}
	return listening
}
