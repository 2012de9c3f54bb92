package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/api"
)

type sample struct{}

func (sample) Healthy() bool { return true }

func (sample) Status(context.Context) api.Status {
	load := api.Utilization{SystemLoad: 1.5, ComponentLoad: 1, Subscribed: 2.5, Maximum: 3.6}
	return api.Status{
		Storage: api.NewStorage(api.StorageEtcd, 100, 45, 40),
		Nodes: []api.NodeStatus{
			{Name: "a", Connected: true, Admitted: true, UsageState: api.UsageBusy, Utilization: load, ReservedMemoryMB: 1, Storage: new(api.NewStorage(api.StorageDisk, 80, 9, 10))},
			{Name: "b", Down: true, Admitted: true, Cordon: true, UsageState: api.UsageActive, Utilization: load},
		},
		Waveforms: []api.WaveformSummary{{Name: "w", Status: api.StatusDegraded, Troubles: []api.Trouble{{Component: "c[1]", Node: "b", Reason: "node_down"}}}},
		Filers:    []api.FilerStatus{{Name: "fs", State: api.FilerSteady, LatencyMS: new(8.0), Limit: new(20), Queued: 3}, {Name: "new"}},
		Radios: []api.RadioStatus{{Name: "rtl", Node: "a", Problem: "is unplugged"}, {Name: "usrp", Node: "a", Device: true, Holders: []api.TunerHolder{
			{TunerGrant: api.TunerGrant{Tuner: "0"}}, {TunerGrant: api.TunerGrant{Tuner: "0", Listens: true}}, {TunerGrant: api.TunerGrant{Tuner: "0", Listens: true}},
		}}},
		Licenses: []api.LicenseStatus{{Name: "l", Total: 4, Used: 3, Free: new(int64(7))}},
	}
}

func (sample) Flows(context.Context, string) ([]api.Flow, error) {
	return []api.Flow{
		{Waveform: "w", Connection: "iq", FlowReading: api.FlowReading{State: api.FlowBlocked, BytesPerSecond: new(0.0), BacklogBytes: new(int64(70)), Drops: new(int64(3))}},
		{Waveform: "w", Connection: "audio", FlowReading: api.FlowReading{State: api.FlowFlowing, QueueDepth: new(0.25), SecondsSinceFlush: new(8.0)}},
	}, nil
}

func (sample) Channels(context.Context) []api.Channel {
	return []api.Channel{{Name: "news", Published: 9, Delivered: 2, Dropped: 4, Members: []api.ChannelMember{{Role: api.ChannelSubscriber, Queued: 3}}}}
}

func (sample) Vitals(context.Context) []domain.Vitals {
	on := func(name, node string, status api.InstanceStatus) api.ComponentStatus {
		c := api.ComponentStatus{Waveform: "w", Name: name, Node: node, InstanceStatus: status}
		if !status.StartedAt.IsZero() {
			c.UptimeSeconds = new(int64(5))
		}
		return c
	}
	return []domain.Vitals{
		{ComponentStatus: on("c[0]", "a", api.InstanceStatus{State: api.StateRunning, Crashes: 2, Restarts: 3, StartedAt: time.Unix(1000, 0)}), Usage: &api.Usage{Cores: 0.5, MemoryMB: 0.5}},
		{ComponentStatus: on("c[1]", "b", api.InstanceStatus{State: api.StateNodeDown})},
	}
}

// scrapeAfter requests each path, and then returns the metrics.
func scrapeAfter(paths ...string) string {
	exporter, router := New(sample{}, slog.New(slog.DiscardHandler)), chi.NewRouter()
	router.Use(exporter.Instrument)
	router.Get("/things/{name}", func(http.ResponseWriter, *http.Request) {})
	for _, path := range paths {
		router.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
	}
	response := httptest.NewRecorder()
	exporter.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return response.Body.String()
}

func TestAScrapeTellsTheStateInBaseUnits(t *testing.T) {
	text := scrapeAfter()
	assert.Subset(t, strings.Split(text, "\n"), []string{
		`rh_domain_healthy 1`, `rh_node_up{node="a"} 1`, `rh_node_up{node="b"} 0`, `rh_node_schedulable{node="b"} 0`,
		`rh_node_usage_state{node="a",state="BUSY"} 1`, `rh_node_usage_state{node="a",state="IDLE"} 0`,
		`rh_node_subscribed_cores{node="a"} 2.5`, `rh_node_maximum_cores{node="a"} 3.6`, `rh_node_system_load_cores{node="a"} 1.5`,
		`rh_node_reserved_memory_bytes{node="a"} 1.048576e+06`, `rh_waveform_status{status="degraded",waveform="w"} 1`,
		`rh_component_state{component="c[1]",node="b",state="node_down",waveform="w"} 1`,
		`rh_component_crashes_total{component="c[0]",node="a",waveform="w"} 2`,
		`rh_component_restarts_total{component="c[0]",node="a",waveform="w"} 3`,
		`rh_component_start_time_seconds{component="c[0]",node="a",waveform="w"} 1000`,
		`rh_component_degraded{component="c[1]",node="b",reason="node_down",waveform="w"} 1`, `rh_waveform_status{status="finished",waveform="w"} 0`,
		`rh_component_memory_bytes{component="c[0]",node="a",waveform="w"} 524288`,
		`rh_filer_latency_seconds{filer="fs"} 0.008`, `rh_filer_jobs{filer="fs",state="queued"} 3`, `rh_filer_measured{filer="new"} 0`,
		`rh_domain_storage_state{kind="etcd",state="nearly_full"} 1`, `rh_domain_storage_size_bytes{kind="etcd"} 100`,
		`rh_node_storage_state{node="a",state="full"} 1`, `rh_node_storage_state{node="a",state="ok"} 0`, `rh_node_storage_free_bytes{node="a"} 9`,
		`rh_radio_available{node="a",radio="rtl"} 0`, `rh_radio_grants{node="a",radio="usrp",role="controller"} 1`, `rh_radio_grants{node="a",radio="usrp",role="listener"} 2`,
		`rh_license_used_seats{license="l"} 3`,
		`rh_license_free_seats{license="l"} 7`,
		`rh_license_count_failing{license="l"} 0`,
		`rh_flow_state{connection="iq",state="blocked",waveform="w"} 1`, `rh_flow_bytes_per_second{connection="iq",waveform="w"} 0`,
		`rh_flow_backlog_bytes{connection="iq",waveform="w"} 70`, `rh_flow_queue_ratio{connection="audio",waveform="w"} 0.25`,
		`rh_channel_dropped_events_total{channel="news"} 4`, `rh_channel_queued_events{channel="news"} 3`, `rh_channel_members{channel="news",role="subscriber"} 1`,
	})
	for _, unknown := range []string{`per_second{connection="audio"`, `load_cores{node="b"}`, `usage_state{node="b"`, `cpu_cores{component="c[1]"`, `start_time_seconds{component="c[1]"`, `latency_seconds{filer="new"}`} {
		assert.NotContains(t, text, unknown)
	}
}

func TestCallersCannotMakeUpSeries(t *testing.T) {
	assert.Equal(t, []string{
		`rh_api_requests_total{code="200",method="get",route="/things/{name}"} 2`,
		`rh_api_requests_total{code="404",method="get",route="unmatched"} 2`,
	}, regexp.MustCompile(`(?m)^rh_api_requests_total.*`).FindAllString(scrapeAfter("/things/1", "/things/2", "/x", "/y"), -1))
}

func TestEveryMetricIsWellNamedAndInTheGuide(t *testing.T) {
	text := scrapeAfter("/things/1")
	problems, err := promlint.New(strings.NewReader(text)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)

	guide, err := os.ReadFile("../../../templates/guides/monitoring.md")
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(`# TYPE (rh_\w+)`).FindAllStringSubmatch(text, -1) {
		assert.True(t, strings.Contains(string(guide), "`"+match[1]+"`"), match[1])
	}
}

func TestAScrapeCanLeaveOutTheFlows(t *testing.T) {
	response := httptest.NewRecorder()
	New(sample{}, slog.New(slog.DiscardHandler)).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics?flows=false", nil))
	assert.Contains(t, response.Body.String(), "rh_component_state")
	assert.NotContains(t, response.Body.String(), "rh_flow_")
}
