// Package metrics exports a domain to Prometheus. All but the counts of requests
// is read at the time of the scrape, so what is destroyed leaves no series behind.
package metrics

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/api"
)

// Source is what a scrape reads of a domain.
type Source interface {
	Healthy() bool
	Status(context.Context) api.Status
	Vitals(context.Context) []domain.Vitals
	Flows(ctx context.Context, waveform string) ([]api.Flow, error)
	Channels(context.Context) []api.Channel
}

// Exporter is the handler of a scrape.
type Exporter struct {
	http.Handler
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// New returns an exporter with counters of its own, as an agent may lead more than once.
func New(source Source, log *slog.Logger) *Exporter {
	e := &Exporter{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "rh_api_requests_total", Help: "Requests that the domain has answered.",
		}, []string{"method", "route", "code"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "rh_api_request_duration_seconds", Help: "Time to answer a request, with the wait of a long poll.",
			Buckets: []float64{0.005, 0.025, 0.1, 0.5, 2.5, 10, 60},
		}, []string{"method", "route"}),
	}
	own := []prometheus.Collector{e.requests, e.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})}
	options := promhttp.HandlerOpts{ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), ErrorHandling: promhttp.ContinueOnError}
	e.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(own...)
		registry.MustRegister(collector{source: source, withFlows: r.URL.Query().Get("flows") != "false"})
		promhttp.HandlerFor(registry, options).ServeHTTP(w, r)
	})
	return e
}

// Instrument counts the requests of a chi router by pattern, so that no caller can make up series.
func (e *Exporter) Instrument(next http.Handler) http.Handler {
	route := promhttp.WithLabelFromCtx("route", func(ctx context.Context) string {
		return cmp.Or(chi.RouteContext(ctx).RoutePattern(), "unmatched")
	})
	return promhttp.InstrumentHandlerCounter(e.requests, promhttp.InstrumentHandlerDuration(e.durations, next, route), route)
}
