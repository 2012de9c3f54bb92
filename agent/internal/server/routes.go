package server

import (
	"io"
	"log/slog"
	"net/http"
	"os"

	"github.com/go-chi/chi/v5"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/token"
)

type handlers struct {
	domain *domain.Domain
	log    *slog.Logger
}

type nothing struct{}

// Routes returns the domain's API.
func Routes(d *domain.Domain, log *slog.Logger) chi.Router {
	h := &handlers{domain: d, log: log}
	router := chi.NewRouter()
	router.Use(h.authenticate)

	readers := router.With(h.allow("read", token.Viewer, token.Planner, token.Operator))
	readers.Get("/v1/status", answer(h, h.status))
	readers.Get("/v1/resources/{kind}/{name}", answer(h, h.read))

	planners := router.With(h.allow("plan", token.Planner, token.Operator))
	planners.Post("/v1/previews", exchange(h, h.preview))

	operators := router.With(h.allow("change anything", token.Operator))
	operators.Post("/v1/bundles", exchange(h, h.addBundle))
	operators.Put("/v1/files/{hash}", answer(h, h.addFile))
	operators.Put("/v1/operations/{key}", exchange(h, h.submit))
	operators.Get("/v1/operations/{key}", answer(h, h.operation))
	operators.Delete("/v1/agents/{name}", answer(h, h.forget))

	router.With(h.allow("join", token.Join)).Post("/v1/join", exchange(h, h.join))

	nodes := router.With(h.allow("act as a node", roleNode))
	nodes.Get("/v1/node/assignments", answer(h, h.assignments))
	nodes.Post("/v1/node/report", exchange(h, h.report))
	nodes.Get("/v1/node/bundles/{hash}", answer(h, h.manifest))
	nodes.Post("/v1/node/bundles/{hash}/download", h.download)
	return router
}

func (h *handlers) status(r *http.Request) (api.Status, error) {
	return h.domain.Status(r.Context()), nil
}

func (h *handlers) read(r *http.Request) (api.Resource, error) {
	resource, err := h.domain.Read(r.Context(), api.Kind(r.PathValue("kind")), r.PathValue("name"))
	if callerOf(r).role == token.Viewer {
		resource.Spec = resource.Redacted()
	}
	return resource, err
}

func (h *handlers) preview(r *http.Request, request api.PreviewRequest) (api.Preview, error) {
	return h.domain.Preview(r.Context(), request)
}

func (h *handlers) addBundle(_ *http.Request, manifest bundle.Manifest) (api.Hashes, error) {
	return h.domain.AddBundle(manifest)
}

func (h *handlers) addFile(r *http.Request) (nothing, error) {
	return nothing{}, withinLimit(r, api.MaxBundleBytes, func(body io.Reader) error { return h.domain.AddFile(r.PathValue("hash"), body) })
}

func (h *handlers) submit(r *http.Request, change api.Change) (api.Operation, error) {
	return h.domain.Submit(r.Context(), r.PathValue("key"), change)
}

func (h *handlers) operation(r *http.Request) (api.Operation, error) {
	return h.domain.Operation(r.Context(), r.PathValue("key"))
}

func (h *handlers) forget(r *http.Request) (nothing, error) {
	return nothing{}, h.domain.Forget(r.Context(), r.PathValue("name"))
}

func (h *handlers) join(_ *http.Request, request api.JoinRequest) (api.JoinResponse, error) {
	return h.domain.Join(request)
}

func (h *handlers) assignments(r *http.Request) (api.Assignments, error) {
	return h.domain.Assignments(r.Context(), callerOf(r).node, r.URL.Query().Get("cursor")), nil
}

func (h *handlers) report(r *http.Request, report api.Report) (nothing, error) {
	return nothing{}, h.domain.Report(callerOf(r).node, report)
}

func (h *handlers) manifest(r *http.Request) (bundle.Manifest, error) {
	return h.domain.Manifest(callerOf(r).node, r.PathValue("hash"))
}

func (h *handlers) download(w http.ResponseWriter, r *http.Request) {
	wanted, err := readJSON[api.Hashes](r)
	var paths []string
	if err == nil {
		paths, err = h.domain.FilePaths(callerOf(r).node, r.PathValue("hash"), wanted.Hashes)
	}
	if err != nil {
		h.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	for _, path := range paths {
		if err := copyFile(w, path); err != nil {
			panic(http.ErrAbortHandler) // breaks the stream, so that the node asks again
		}
	}
}

func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}
