package vmtest

import (
	"crypto/rand"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// startAutomounter serves /srv/iq over NFS, and has autofs mount it on demand at /data/iq, /data/late
// and /mnt/direct. systemd does so for /mnt/hung, whose server takes connections and never answers.
func (g *guest) startAutomounter() (hung net.Listener) {
	hung, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(g, err)
	const export = "-fstype=nfs4 127.0.0.1:/srv/iq\n"
	g.write("/srv/iq/recording", "the recording\n")
	g.write("/etc/exports", "/srv/iq 127.0.0.1(ro,no_subtree_check)\n")
	// Without nobind, autofs makes a bind mount of what its own machine serves.
	g.write("/etc/auto.master", "/data /etc/auto.data nobind\n/- /etc/auto.direct nobind\n")
	g.write("/etc/auto.direct", "/mnt/direct "+export)
	g.write("/etc/auto.data", "iq "+export+"late "+export)
	g.Cleanup(func() {
		_ = hung.Close()
		_, _ = g.try("systemctl stop autofs mnt-hung.mount mnt-hung.automount") // A unit that is gone already is an error.
	})
	g.sh("systemctl start nfs-server autofs")
	g.sh("systemd-mount --automount yes --type nfs4 --options port=%d 127.0.0.1:/srv/hung /mnt/hung", hung.Addr().(*net.TCPAddr).Port)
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
	reader := needingMounts("reader", "grep -E ' /(data|mnt)' /proc/mounts; cat /data/late/recording; exec sleep 3600", "/data/iq", "/mnt/direct")
	g.await(func(c *assert.CollectT) {
		_, err := g.client.Preview(t.Context(), api.PreviewRequest{Proposal: proposalOf(reader), Run: rand.Text()})
		assert.NoError(c, err)
	})
	g.run(reader)
	output := g.awaitOutput("reader", "main", "the recording")
	assert.Contains(t, output, " /data/iq nfs4 ")
	assert.Contains(t, output, " /mnt/direct nfs4 ")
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
	go func() { refused <- earlier.apply(proposalOf(needingMounts("hung", "true", "/mnt/hung"))) }()
	call, err := hungServer.Accept()
	require.NoError(t, err)
	defer call.Close()
	g.run(waveform("bystander", script("exec sleep 3600")))
	g.destroy("second")
	g.restartService()
	g.destroy("hung")
	assert.Error(t, <-refused)
	assert.Equal(t, pid, g.pid("reader", "main"))
	assert.Equal(t, "activating", g.sh("systemctl show --value --property ActiveState mnt-hung.mount"), "the mount must have hung throughout")

	t.Log("So does a program that lies on it. A launch with limits of its own waits for all forks that are under way.")
	go func() { refused <- g.tryRun(waveform("stuck", api.Component{Command: []string{"/mnt/hung/program"}})) }()
	g.awaitState("stuck", "main", api.StateSettling)
	limited := script("exec sleep 3600")
	limited.RTPrio = new(int64(1))
	g.run(waveform("limited", limited))
	g.sh("systemctl stop mnt-hung.mount mnt-hung.automount")
	assert.ErrorContains(t, <-refused, "could not be launched")
}
