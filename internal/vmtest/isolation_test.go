package vmtest

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/client"
)

// The guest's kernel has Landlock, but not its scopes. So of all that is forbidden, only a signal gets through.
func TestIsolationLacksOnlySignals(t *testing.T) {
	t.Run("as the service", func(t *testing.T) {
		g := newGuest(t, "v2")
		g.checkIsolation(dataDir, "other waveforms' processes")
	})
	t.Run("as an ordinary user with a cgroup", func(t *testing.T) {
		const dir, address = "/tmp/ordinary", "127.0.0.1:7431"
		g := newGuest(t, "v2")
		g.sh("systemd-run --unit ordinary --uid nobody -p Delegate=yes -p LimitRTPRIO=50 rh-agent serve --data-dir %s --name %s --listen %s", dir, nodeName, address)
		t.Cleanup(func() { g.sh("systemctl stop ordinary; rm -r %s", dir) })
		g.settings = client.Settings{Endpoint: "https://" + address, TokenFile: dir + "/operator.token"}
		g.connect()
		g.checkIsolation(dir, "the agent and other waveforms' processes")
	})
}

func (g *guest) checkIsolation(dir, signalled string) {
	status, err := g.client.Status(context.Background())
	require.NoError(g, err)
	assert.Equal(g, []string{"can signal " + signalled + ", for lack of Landlock's scopes (Linux 6.12)"}, status.Nodes[0].IsolationGaps)

	g.run(waveform("victim", script("echo x >kept; exec sleep 3600")))
	prober := script(fmt.Sprintf(`exec 2>/dev/null; dir=%s pid=%d
		cat $dir/operator.token >&2 && echo token
		cat $dir/work/victim/main/kept >&2 && echo file
		cat /proc/$pid/environ >&2 && echo environment
		cat /proc/$pid/cwd/kept >&2 && echo cwd
		(: </proc/$pid/mem) && echo memory
		(echo 0 >/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/$pid/cgroup)/cgroup.freeze) && echo cgroup
		kill -0 $pid && echo signal
		mkdir -p a && touch f && ln -f f a/ && echo link
		chrt --fifo 50 true && echo realtime
		echo done; exec sleep 3600`, dir, g.pid("victim", "main")))
	prober.RTPrio = new(int64(50))
	g.run(waveform("prober", prober))
	assert.Equal(g, "signal\nlink\nrealtime\ndone\n", g.awaitOutput("prober", "main", "done"))
}
