package ui

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// fakeDomain has one node, no contact for events, no metrics, and a log with very long lines.
type fakeDomain struct{ Signals }

func (fakeDomain) DetailedStatus(context.Context) (api.Status, error) {
	return api.Status{Nodes: []api.NodeStatus{{Name: "red-1"}}}, nil
}

func (fakeDomain) Events(context.Context, uint64, bool) ([]api.Event, error) {
	return nil, client.ErrUnreachable
}

func (fakeDomain) Metrics(context.Context, string, api.MetricsFilter) (api.WaveformMetrics, error) {
	return api.WaveformMetrics{}, api.Errorf(api.CodeNotFound, "no such waveform")
}

func (fakeDomain) Flows(_ context.Context, waveform string) ([]api.Flow, error) {
	return []api.Flow{{Waveform: waveform}}, nil
}

func (fakeDomain) Log(_ context.Context, query api.LogQuery) (api.LogChunk, error) {
	if query.Lines > 10 {
		return api.LogChunk{Text: []byte("old"), Remaining: 1}, nil
	}
	return api.LogChunk{Text: []byte("new\x1b[0m"), Stamps: []api.LogStamp{{Time: time.Unix(0, 0).UTC()}}}, nil
}

func TestOnlyReadsWithTheSecretAndALoopbackNameAreAnswered(t *testing.T) {
	server, err := Listen("127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- server.Serve(t.Context(), fakeDomain{}) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	page, bare := server.URL(), "http://"+server.listener.Addr().String()

	for name, c := range map[string]struct {
		method, url, host string
		status            int
		body              string
	}{
		"the page":         {url: page, status: 200, body: "<title>"},
		"without a slash":  {url: strings.TrimSuffix(page, "/"), status: 200, body: "<title>"},
		"the status":       {url: page + "api/status", status: 200, body: "red-1"},
		"a forwarded port": {url: page + "api/status", host: "localhost:9000", status: 200, body: "red-1"},
		"a long log":       {url: page + "api/log?waveform=w&component=c", status: 200, body: `"time":"1970-01-01T00:00:00Z","text":"new` + "\uFFFD[0m"},
		"a refusal":        {url: page + "api/metrics?waveform=w", status: 502, body: `"code":"not_found"`},
		"no contact":       {url: page + "api/events", status: 502, body: `"code":"","message":"cannot reach`},
		"flows":            {url: page + "api/flows?waveform=v&waveform=w", status: 200, body: `},{"waveform":"w"`},
		"too many flows":   {url: page + "api/flows?" + strings.Repeat("waveform=w&", 17), status: 502, body: "at most 16"},
		"a bad name":       {url: page + "api/metrics?waveform=..", status: 502, body: `"code":"invalid"`},
		"a bad number":     {url: page + "api/events?after=x", status: 502, body: `"code":"invalid"`},
		"no secret":        {url: bare + "/api/status", status: 403, body: "whole address"},
		"the root":         {url: bare, status: 403, body: "whole address"},
		"half the secret":  {url: page[:len(page)-10] + "/api/status", status: 403, body: "whole address"},
		"another name":     {url: page + "api/status", host: "localhost.example", status: 403, body: "only as"},
		"a write":          {method: http.MethodPost, url: page + "api/status", status: 405},
		"the domain's API": {url: page + "v1/backup", status: 404},
	} {
		t.Run(name, func(t *testing.T) {
			request, err := http.NewRequestWithContext(t.Context(), c.method, c.url, nil)
			require.NoError(t, err)
			request.Host = c.host
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			assert.Equal(t, c.status, response.StatusCode)
			assert.Contains(t, string(body), c.body)
			assert.NotContains(t, string(body), server.secret)
			assert.Equal(t, contentPolicy, response.Header.Get("Content-Security-Policy"))
		})
	}
}

func TestItListensOnlyOnLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "127.0.0.1", ""} {
		_, err := Listen(address)
		assert.ErrorContains(t, err, "not a loopback address", address)
	}
}

func TestThePageMakesNoMarkupFromTextAndNamesNoOtherHost(t *testing.T) {
	files, err := fs.Glob(embedded, "page/*.*") // The content policy holds the library in page/vendor to the same.
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := embedded.ReadFile(file)
		require.NoError(t, err)
		text := strings.ReplaceAll(string(content), "http://www.w3.org/2000/svg", "")
		assert.NotRegexp(t, `(inner|outer|Adjacent)HTML|document\.write|https?://`, text, file)
	}
}

func TestTheBrowsersCommandLineHoldsNoSecret(t *testing.T) {
	const url = "http://127.0.0.1:1/SECRET/"
	browser := filepath.Join(t.TempDir(), "browser")
	require.NoError(t, os.WriteFile(browser, []byte("#!/bin/sh\nprintf %s \"$*\" >\"$0.tmp\" && mv \"$0.tmp\" \"$0.args\"\n"), 0o700))
	t.Setenv("BROWSER", browser)
	t.Setenv("TMPDIR", t.TempDir())
	file, err := OpenBrowser(url)
	require.NoError(t, err)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		args, _ := os.ReadFile(browser + ".args")
		assert.Equal(t, file, string(args))
	}, time.Minute, 10*time.Millisecond)

	content, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(content), "url="+url)
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
}
