package server

import (
	"log/slog"
	"net/http"
	"reflect"

	"github.com/go-chi/chi/v5"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/metrics"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/token"
)

type handlers struct {
	domain *domain.Domain
	log    *slog.Logger
}

type nothing struct{}

const renewRoute = "/v1/node/certificate"

// Routes returns the domain's API, which openapi.json describes.
func Routes(d *domain.Domain, log *slog.Logger) chi.Router {
	h := &handlers{domain: d, log: log}
	router := chi.NewRouter()
	exporter := metrics.New(d, log)
	router.Use(exporter.Instrument)
	router.Method(http.MethodGet, "/healthz", endpoint{HandlerFunc: h.health, out: reflect.TypeFor[api.Health]()})

	known := router.With(h.authenticate)
	known.NotFound(noRoute)
	known.MethodNotAllowed(noRoute)

	readers := known.With(h.allow("read", token.Viewer, token.Planner, token.Operator))
	readers.Method(http.MethodGet, "/v1/status", answer(h, h.status))
	readers.Method(http.MethodGet, "/v1/resources/{kind}/{name}", answer(h, h.read))
	readers.Method(http.MethodGet, "/v1/metrics/{waveform}", answer(h, h.metrics))
	readers.Method(http.MethodGet, "/v1/events", answer(h, h.events))
	readers.Method(http.MethodGet, "/v1/ca", answer(h, h.authority))
	readers.Method(http.MethodGet, "/v1/openapi.json", http.HandlerFunc(serveDescription))
	readers.Method(http.MethodGet, "/metrics", exporter)

	insiders := known.With(h.allow("read logs or properties", token.Planner, token.Operator))
	insiders.Method(http.MethodPost, "/v1/logs", exchange(h, h.readLog))
	insiders.Method(http.MethodGet, "/v1/properties/{waveform}", answer(h, h.getProperties))

	planners := known.With(h.allow("plan", token.Planner, token.Operator))
	planners.Method(http.MethodPost, "/v1/previews", exchange(h, h.preview))

	planners.Method(http.MethodPost, "/v1/questions", exchange(h, h.whatIf))
	// Both show command lines, which can hold secrets.
	planners.Method(http.MethodPost, "/v1/imports", exchange(h, h.find))
	planners.Method(http.MethodGet, "/v1/imports", answer(h, h.discover))

	operators := known.With(h.allow("change anything", token.Operator))
	operators.Method(http.MethodPost, "/v1/bundles", exchangeUpTo(bundle.MaxManifestBytes, h, h.addBundle))
	operators.Method(http.MethodPut, "/v1/files/{hash}", answer(h, h.addFile))
	operators.Method(http.MethodPut, "/v1/operations/{key}", exchange(h, h.submit))
	operators.Method(http.MethodGet, "/v1/operations/{key}", answer(h, h.operation))
	operators.Method(http.MethodPut, "/v1/restarts/{key}", exchange(h, h.restart))
	operators.Method(http.MethodPut, "/v1/properties/{waveform}", exchange(h, h.setProperties))
	operators.Method(http.MethodPut, "/v1/tokens/{role}", exchange(h, h.rotate))
	operators.Method(http.MethodGet, "/v1/backup", http.HandlerFunc(h.backup))
	operators.Method(http.MethodDelete, "/v1/agents/{name}", answer(h, h.forget))
	operators.Method(http.MethodDelete, "/v1/unmanaged/{waveform}", answer(h, h.endUnmanaged))

	known.With(h.allow("join", token.Join)).Method(http.MethodPost, "/v1/join", exchange(h, h.join))
	known.With(h.allow("have the domain's key", nodeapi.RoleHolder)).Method(http.MethodGet, "/v1/holder/keys/{id}", answer(h, h.domainKey))

	nodes := known.With(h.allow("act as a node", roleNode))
	nodes.Method(http.MethodGet, "/v1/node/assignments", h.assignmentsEndpoint())
	nodes.Method(http.MethodPost, "/v1/node/report", exchange(h, h.report))
	nodes.Method(http.MethodPost, renewRoute, exchange(h, h.renew))
	nodes.Method(http.MethodGet, "/v1/node/queries", answer(h, h.queries))
	nodes.Method(http.MethodPut, "/v1/node/queries/{id}", exchange(h, h.answerQuery))
	nodes.Method(http.MethodGet, "/v1/node/secrets/{waveform}/{instance}", answer(h, h.secrets))
	nodes.Method(http.MethodGet, "/v1/node/bundles/{hash}", answer(h, h.manifest))
	nodes.Method(http.MethodPost, "/v1/node/bundles/{hash}/download", endpoint{HandlerFunc: h.download, in: reflect.TypeFor[api.Hashes]()})
	return router
}

// noRoute does not say not_found, which a client would take for a resource that is gone.
func noRoute(w http.ResponseWriter, r *http.Request) {
	writeJSON(w, http.StatusNotFound, api.Errorf(api.CodeInvalid, "this agent has no route %.10s %.80q; /v1/openapi.json lists those that it has", r.Method, r.URL.Path))
}
