package server

import (
	"log/slog"

	"github.com/go-chi/chi/v5"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/token"
)

type handlers struct {
	domain *domain.Domain
	log    *slog.Logger
}

type nothing struct{}

const renewRoute = "/v1/node/certificate"

// Routes returns the domain's API.
func Routes(d *domain.Domain, log *slog.Logger) chi.Router {
	h := &handlers{domain: d, log: log}
	router := chi.NewRouter()
	router.Use(h.authenticate)

	readers := router.With(h.allow("read", token.Viewer, token.Planner, token.Operator))
	readers.Get("/v1/status", answer(h, h.status))
	readers.Get("/v1/resources/{kind}/{name}", answer(h, h.read))
	readers.Get("/v1/metrics/{waveform}", answer(h, h.metrics))
	readers.Get("/v1/events", answer(h, h.events))

	insiders := router.With(h.allow("read logs or properties", token.Planner, token.Operator))
	insiders.Post("/v1/logs", exchange(h, h.readLog))
	insiders.Get("/v1/properties/{waveform}", answer(h, h.getProperties))

	planners := router.With(h.allow("plan", token.Planner, token.Operator))
	planners.Post("/v1/previews", exchange(h, h.preview))

	planners.Post("/v1/questions", exchange(h, h.whatIf))
	// Both show command lines, which can hold secrets.
	planners.Post("/v1/imports", exchange(h, h.find))
	planners.Get("/v1/imports", answer(h, h.discover))

	operators := router.With(h.allow("change anything", token.Operator))
	operators.Post("/v1/bundles", exchange(h, h.addBundle))
	operators.Put("/v1/files/{hash}", answer(h, h.addFile))
	operators.Put("/v1/operations/{key}", exchange(h, h.submit))
	operators.Get("/v1/operations/{key}", answer(h, h.operation))
	operators.Put("/v1/properties/{waveform}", exchange(h, h.setProperties))
	operators.Put("/v1/tokens/{role}", exchange(h, h.rotate))
	operators.Get("/v1/backup", h.backup)
	operators.Delete("/v1/agents/{name}", answer(h, h.forget))
	operators.Delete("/v1/unmanaged/{waveform}", answer(h, h.endUnmanaged))

	router.With(h.allow("join", token.Join)).Post("/v1/join", exchange(h, h.join))

	nodes := router.With(h.allow("act as a node", roleNode))
	nodes.Get("/v1/node/assignments", answer(h, h.assignments))
	nodes.Post("/v1/node/report", exchange(h, h.report))
	nodes.Post(renewRoute, exchange(h, h.renew))
	nodes.Get("/v1/node/queries", answer(h, h.queries))
	nodes.Put("/v1/node/queries/{id}", exchange(h, h.answerQuery))
	nodes.Get("/v1/node/bundles/{hash}", answer(h, h.manifest))
	nodes.Post("/v1/node/bundles/{hash}/download", h.download)
	return router
}
