// Package filer_test runs the latency scripts against mock filers.
package filer_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ask runs a script against a filer that answers one path, and returns what it printed.
func ask(t *testing.T, script, password, path, answer string, more ...string) string {
	t.Helper()
	for _, program := range []string{"curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != "right" || r.URL.Path != path {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, answer)
	}))
	defer server.Close()
	ca, netrc := filepath.Join(t.TempDir(), "ca"), filepath.Join(t.TempDir(), "netrc")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(netrc, []byte("machine 127.0.0.1 login monitor password "+password+"\n"), 0o600))

	command := exec.CommandContext(t.Context(), "./"+script, append([]string{server.URL, netrc}, more...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "CURL_CA_BUNDLE=" + ca}
	out, err := command.Output()
	assert.Equal(t, len(out) == 0, err != nil, "it must either print or fail: %q, %v", out, err)
	return string(out)
}

func TestONTAP(t *testing.T) {
	const script, path = "ontap-latency", "/api/cluster/metrics"
	sample := func(age time.Duration, status string, microseconds int) string {
		return fmt.Sprintf(`{"records":[{"timestamp":%q,"status":%q,"latency":{"total":%d}}]}`,
			time.Now().Add(-age).UTC().Format(time.RFC3339), status, microseconds)
	}
	good := sample(0, "ok", 7250)
	assert.Equal(t, "7.25\n", ask(t, script, "right", path, good))
	assert.Equal(t, "7.25\n", ask(t, script, "right", "/api/storage/volumes/v1/metrics", good, "v1"))
	assert.Empty(t, ask(t, script, "wrong", path, good))
	for _, answer := range []string{sample(time.Hour, "ok", 7250), sample(0, "partial_no_data", 7250), sample(0, "ok", 0), `{"records":[]}`, "", "<html>"} {
		assert.Empty(t, ask(t, script, "right", path, answer), answer)
	}
}

func TestOneFS(t *testing.T) {
	const script, path = "onefs-latency", "/platform/3/statistics/summary/protocol"
	const good = `{"protocol":[{"operation_count":90,"time_avg":1000},{"operation_count":10,"time_avg":21000}]}`
	assert.Equal(t, "3\n", ask(t, script, "right", path, good))
	assert.Empty(t, ask(t, script, "wrong", path, good))
	for _, answer := range []string{
		`{"protocol":[{"operation_count":0,"time_avg":0}]}`, `{"protocol":[{"operation_count":9,"time_avg":900,"time":1}]}`, `{}`, "", "<html>",
	} {
		assert.Empty(t, ask(t, script, "right", path, answer), answer)
	}
}
