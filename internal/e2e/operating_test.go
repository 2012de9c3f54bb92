package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testnet"
)

func TestAStockClientScrapesAndProbesThroughANode(t *testing.T) {
	f := newFleet(t, "a", "b")
	f.workspace().write(node("b", 2), waveform("w", "b", components(idle("c", "cpu_cores = 0.5"))), sized("other", "b", 1)).apply()

	// Only what the guide tells Prometheus.
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "domain.rh.internal"}
	require.True(t, config.RootCAs.AppendCertsFromPEM([]byte(f.must("ca", "--token-file", f.tokenFile("viewer")))))
	viewer := strings.TrimSpace(readFile(t, f.tokenFile("viewer")))
	get := func(through, path, token string) (int, string) {
		request, err := http.NewRequest(http.MethodGet, "https://"+f.agents[through].address+path, nil)
		require.NoError(t, err)
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			return 0, err.Error()
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}
	shows := func(through, sample string) {
		t.Helper()
		eventually(t, sample, func() bool {
			_, text := get(through, "/metrics", viewer)
			return strings.Contains(text, "\n"+sample)
		})
	}

	status, body := get("b", "/healthz", "")
	assert.Equal(t, http.StatusOK, status)
	assert.JSONEq(t, `{"status": "ok"}`, body)
	status, _ = get("b", "/metrics", "")
	assert.Equal(t, http.StatusUnauthorized, status)
	shows("b", `rh_node_subscribed_cores{node="b"} 1.5`)
	shows("b", `rh_component_memory_bytes{component="c",node="b",waveform="w"}`)
	shows("b", `rh_component_memory_bytes{component="c",node="b",waveform="other"}`)
	shows("b", `rh_api_requests_total{code="401",method="get",route="/metrics"} 1`)
	require.NoError(t, syscall.Kill(f.pids()["w.c"], syscall.SIGKILL))
	shows("b", `rh_component_crashes_total{component="c",node="b",waveform="w"} 1`)

	f.founder.stop(syscall.SIGTERM)
	status, _ = get("b", "/healthz", "")
	assert.Zero(t, status, "a node does not answer for a domain that is away")
	f.agents["b"].stop(syscall.SIGTERM)
	f.founder.start()
	shows("a", `rh_node_up{node="b"} 0`)
}

func TestCommandsCompleteAdviseAndSpeakJSON(t *testing.T) {
	f := newFleet(t, "a")
	f.workspace().write(node("a", 2), waveform("w", "a", components(shell("c", `echo 'say "hi"'; exec sleep 3600`)))).apply()

	for line, want := range map[string]string{"logs": "w", "logs w": "c", "logs w --node": "a", "metrics -c": "c", "get w": "c", "set": "w", "forget": "a"} {
		output := f.must(append(strings.Fields("__complete "+line), "")...)
		assert.True(t, strings.HasPrefix(output, want+"\n:4\n"), "%s: %s", line, output)
	}
	eventually(t, "the output", func() bool { return f.must("logs", "w", "--raw") != "" })
	assert.JSONEq(t, `{"waveform": "w", "component": "c", "text": "say \"hi\""}`, f.must("logs", "w", "c", "--json", "--raw"))
	for _, command := range []string{"status", "metrics", "discover", "ca", "version"} {
		assert.True(t, json.Valid([]byte(f.must(command, "--json"))), command)
	}

	output, _ := f.run("logs", "typo")
	assert.Contains(t, output, "Run 'rh-agent status'")
	output, _ = f.run("logs", "w", "--token-file", f.tokenFile("viewer"), "c")
	assert.Contains(t, output, "needs the planner token\nGive another token with --token-file")

	output, err := f.run("serve", "--data-dir", f.founder.dir, "--listen", testnet.FreeAddress(t), "--log-format", "json")
	require.Error(t, err)
	var line struct{ Level, Error string }
	require.NoError(t, json.Unmarshal([]byte(output), &line), output)
	assert.Equal(t, "ERROR", line.Level)
	assert.Contains(t, line.Error, f.founder.dir)
}
