package vmtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testproxy"
)

// No proxy is used for loopback, so this test needs a machine on which it can make another address.
func TestTheCommandAndAnAgentBehindAProxy(t *testing.T) {
	g := newGuest(t, "v2").startOtherAgent("rh-founder", "rh-agent", "")
	g.sh("ip address replace 192.0.2.1/32 dev lo")
	proxy := testproxy.Start(t, map[string]string{"hidden.test:7500": "127.0.0.1:7500"})
	const status = "%s rh-agent status --token-file /var/tmp/rh-founder/operator.token --endpoint %s"

	assert.Contains(t, g.sh(status, "HTTPS_PROXY="+proxy, "hidden.test:7500"), nodeName)
	assert.Contains(t, g.sh(status, "HTTPS_PROXY="+proxy, "192.0.2.1:7500"), nodeName, "the proxy refuses this address")
	output, err := g.try(status, "NO_PROXY=.test HTTPS_PROXY="+proxy, "hidden.test:7500")
	assert.Error(t, err)
	assert.NotContains(t, output, "proxy")

	for name, flags := range map[string]string{
		"direct":  "--listen 127.0.0.1:7501 --join 192.0.2.1:7500",
		"proxied": "--listen 127.0.0.1:7502 --join hidden.test:7500 --advertise 192.0.2.1:7502",
	} {
		t.Cleanup(func() { g.sh("systemctl stop rh-%s; rm -rf /var/tmp/rh-%[1]s", name) })
		g.sh("systemd-run --unit rh-%s --setenv HTTPS_PROXY=%s rh-agent serve --name %[1]s --data-dir /var/tmp/rh-%[1]s "+
			"--token-file /var/tmp/rh-founder/join.token %[3]s", name, proxy, flags)
	}
	g.await(func(c *assert.CollectT) {
		status, err := g.client.Status(t.Context())
		require.NoError(c, err)
		require.Len(c, status.Nodes, 3)
		for _, node := range status.Nodes {
			assert.True(c, node.Connected, node.Name)
		}
	})
	assert.Contains(t, g.sh(status, "", "127.0.0.1:7502"), "proxied", "an agent relays calls through its proxy")
}
