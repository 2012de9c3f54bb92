package vmtest

import (
	"crypto/rand"
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// startAutomounter serves /srv/iq over NFS, and has autofs mount it on demand at /data/iq, /data/late
// and /mnt/direct. The server of /data/hung takes connections and never answers.
func (g *guest) startAutomounter() (hung net.Listener) {
	hung, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(g, err)
	const export = "-fstype=nfs4 127.0.0.1:/srv/iq\n"
	g.write("/srv/iq/recording", "the recording\n")
	g.write("/etc/exports", "/srv/iq 127.0.0.1(ro,no_subtree_check)\n")
	g.write("/etc/auto.master", "/data /etc/auto.data\n/- /etc/auto.direct\n")
	g.write("/etc/auto.direct", "/mnt/direct "+export)
	g.write("/etc/auto.data", fmt.Sprintf("iq %slate %[1]shung -fstype=nfs4,port=%d 127.0.0.1:/srv/hung\n", export, hung.Addr().(*net.TCPAddr).Port))
	g.Cleanup(func() {
		_ = hung.Close()
		g.sh("systemctl kill --signal KILL autofs; umount --lazy /data /mnt/direct; systemctl stop autofs")
	})
	g.sh("systemctl start nfs-server autofs")
	return hung
}

// expireAutomounts has autofs unmount what is idle, as its timeout would.
func (g *guest) expireAutomounts() {
	g.await(func(c *assert.CollectT) {
		mounts, err := g.try("systemctl kill --kill-whom main --signal USR1 autofs; cat /proc/mounts")
		require.NoError(c, err)
		assert.NotContains(c, mounts, " nfs4 ")
	})
}

func needingMounts(name, text string, mounts ...string) api.WaveformSpec {
	component := script(text)
	component.RequiresMounts = mounts
	return waveform(name, component)
}

func TestAutomounts(t *testing.T) {
	g := newGuest(t, "v2")
	hungServer := g.startAutomounter()

	t.Log("A launch triggers them, and one that comes later is seen too.")
	reader := needingMounts("reader", "grep -c ' nfs4 ' /proc/mounts; cat /data/late/recording; exec sleep 3600", "/data/iq", "/mnt/direct")
	g.await(func(c *assert.CollectT) {
		_, err := g.client.Preview(t.Context(), api.PreviewRequest{Proposal: proposalOf(reader), Run: rand.Text()})
		assert.NoError(c, err)
	})
	g.run(reader)
	assert.Regexp(t, `(?m)(^| )2$`, g.awaitOutput("reader", "main", "the recording"))
	pid := g.pid("reader", "main")

	t.Log("Once they have expired, the node is still fit.")
	g.expireAutomounts()
	g.restartService() // The domain has then heard of the mounts as they are now.
	g.run(reader)
	assert.Equal(t, pid, g.pid("reader", "main"))
	g.run(needingMounts("second", "exec sleep 3600", "/data/iq"))

	t.Log("What is no mount is refused.")
	assert.ErrorContains(t, g.tryRun(needingMounts("absent", "true", "/srv/iq")), "has nothing mounted at /srv/iq")
	assert.ErrorContains(t, g.tryRun(needingMounts("unmapped", "true", "/data/none")), "waiting for a mount at /data/none")

	t.Log("A server that hangs holds up only the component that needs it.")
	refused := make(chan error, 1)
	earlier := *g // The restart below replaces the client of g.
	go func() { refused <- earlier.apply(proposalOf(needingMounts("hung", "true", "/data/hung"))) }()
	call, err := hungServer.Accept()
	require.NoError(t, err)
	defer call.Close()
	g.run(waveform("bystander", script("exec sleep 3600")))
	g.destroy("second")
	g.restartService()
	assert.NotContains(t, g.sh("journalctl --unit rh-agent --boot --output cat"), "timed out. Killing")
	assert.ErrorContains(t, <-refused, "waiting for a mount at /data/hung")
	assert.Equal(t, pid, g.pid("reader", "main"))
}
