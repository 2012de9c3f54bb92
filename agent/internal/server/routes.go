package server

import (
	"log/slog"
	"net/http"
	"reflect"
	"strings"

	"github.com/go-chi/chi/v5"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/metrics"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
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

	for _, rt := range h.routes(exporter) {
		method, path, _ := strings.Cut(rt.pattern, " ")
		known.With(h.authorize(rt)).Method(method, path, rt.handler)
	}
	return router
}

// routes lists all but that of health: what each does, which roles may call it, and what a token's prefix means for it.
func (h *handlers) routes(exporter http.Handler) []route {
	return []route{
		{"GET /v1/status", "read", readers, noLimit, answer(h, h.status)},
		{"GET /v1/resources/{kind}/{name}", "read", readers, filtered, answer(h, h.read)},
		{"GET /v1/metrics/{waveform}", "read", readers, filtered, answer(h, h.metrics)},
		{"GET /v1/flows", "read", readers, filtered, answer(h, h.flows)},
		{"GET /v1/events", "read", readers, noLimit, answer(h, h.events)},
		{"GET /v1/ca", "read", readers, noLimit, answer(h, h.authority)},
		{"GET /v1/openapi.json", "read", readers, noLimit, http.HandlerFunc(serveDescription)},
		{"GET /metrics", "read", readers, noLimit, exporter},

		{"POST /v1/logs", "read logs", planners, ownNames, exchange(h, h.readLog)},
		{"GET /v1/properties/{waveform}", "read the properties", planners, ownWaveform, answer(h, h.getProperties)},
		{"GET /v1/deployments", "attach", planners, filtered, answer(h, h.deployments)},
		{"GET /v1/profiles/{waveform}", "read the XML files", planners, ownWaveform, answer(h, h.profiles)},
		{"POST /v1/calls/{waveform}", "call the components", planners, ownWaveform, exchange(h, h.call)},
		{"POST /v1/taps/{waveform}", "tap the ports", planners, ownWaveform, h.stream(h.tap)},
		{"POST /v1/previews", "plan", planners, ownNames, exchange(h, h.preview)},
		{"POST /v1/questions", "plan", planners, noLimit, exchange(h, h.whatIf)},
		// Both show command lines, which can hold secrets.
		{"POST /v1/imports", "plan", planners, ownNames, exchange(h, h.find)},
		{"GET /v1/imports", "plan", planners, filtered, answer(h, h.discover)},

		{"GET /v1/channels", "read", readersAndNodes, noLimit, answer(h, h.channels)},
		{"POST /v1/channels/send", "use event channels", plannersAndNodes, filtered, exchange(h, h.sendEvents)},
		{"POST /v1/channels/receive", "use event channels", plannersAndNodes, filtered, exchange(h, h.receiveEvents)},

		{"POST /v1/bundles", "change anything", operators, ownFiles, exchangeUpTo(bundle.MaxManifestBytes, h, h.addBundle)},
		{"POST /v1/files", "change anything", operators, ownFiles, answer(h, h.addFiles)},
		{"PUT /v1/files/{hash}", "change anything", operators, ownFiles, answer(h, h.addFile)},
		{"PUT /v1/operations/{key}", "change anything", operators, ownNames, exchange(h, h.submit)},
		{"GET /v1/operations/{key}", "change anything", operators, filtered, answer(h, h.operation)},
		{"PUT /v1/restarts/{key}", "change anything", operators, ownNames, exchange(h, h.restart)},
		{"PUT /v1/properties/{waveform}", "change the properties", operators, ownWaveform, exchange(h, h.setProperties)},
		{"DELETE /v1/unmanaged/{waveform}", "end the unmanaged components", operators, ownWaveform, answer(h, h.endUnmanaged)},

		{"GET /v1/tokens", "list tokens", operators, refused, answer(h, h.listTokens)},
		{"PUT /v1/tokens/{role}", "rotate a token", operators, refused, exchange(h, h.rotate)},
		{"PUT /v1/named-tokens/{name}", "create a token", operators, refused, exchange(h, h.createToken)},
		{"DELETE /v1/named-tokens/{name}", "revoke a token", operators, refused, answer(h, h.revokeToken)},
		{"PUT /v1/ca", "replace the CA", operators, refused, exchange(h, h.replaceAuthority)},
		{"DELETE /v1/ca/former", "retire the former CA", operators, refused, answer(h, h.retireFormers)},
		{"GET /v1/backup", "back up the domain", operators, refused, http.HandlerFunc(h.backup)},
		{"DELETE /v1/agents/{name}", "forget an agent", operators, refused, answer(h, h.forget)},

		{"POST /v1/join", "join", joiners, ownNames, exchange(h, h.join)},
		{"GET /v1/holder/keys/{id}", "have the domain's key", holders, refused, answer(h, h.domainKey)},

		{"GET /v1/node/assignments", "act as a node", nodes, noLimit, h.assignmentsEndpoint()},
		{"POST /v1/node/report", "act as a node", nodes, noLimit, exchange(h, h.report)},
		{"POST " + renewRoute, "act as a node", nodes, noLimit, exchange(h, h.renew)},
		{"GET /v1/node/queries", "act as a node", nodes, noLimit, answer(h, h.queries)},
		{"PUT /v1/node/queries/{id}", "act as a node", nodes, noLimit, exchange(h, h.answerQuery)},
		{"POST /v1/node/streams/{id}", "act as a node", nodes, noLimit, h.stream(h.joinStream)},
		{"GET /v1/node/secrets/{waveform}/{instance}", "act as a node", nodes, noLimit, answer(h, h.secrets)},
		{"POST /v1/node/members", "act as a node", nodes, noLimit, exchange(h, h.members)},
		{"POST /v1/node/allocate", "act as a node", nodes, noLimit, exchange(h, h.allocate)},
		{"POST /v1/node/deallocate", "act as a node", nodes, noLimit, exchange(h, h.deallocate)},
		{"GET /v1/node/allocations/{waveform}/{instance}", "act as a node", nodes, noLimit, answer(h, h.allocations)},
		{"GET /v1/node/bundles/{hash}", "act as a node", nodes, noLimit, answer(h, h.manifest)},
		{"POST /v1/node/bundles/{hash}/download", "act as a node", nodes, noLimit, endpoint{HandlerFunc: h.download, in: reflect.TypeFor[api.Hashes]()}},
	}
}

// noRoute does not say not_found, which a client would take for a resource that is gone.
func noRoute(w http.ResponseWriter, r *http.Request) {
	writeJSON(w, http.StatusNotFound, api.Errorf(api.CodeInvalid, "this agent has no route %.10s %.80q; /v1/openapi.json lists those that it has", r.Method, r.URL.Path))
}
