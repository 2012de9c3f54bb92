package server

import (
	"cmp"
	"encoding/pem"
	"io"
	"net/http"
	"strconv"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

func (h *handlers) status(r *http.Request) (api.Status, error) {
	if r.URL.Query().Get("detail") == "true" {
		return h.domain.DetailedStatus(r.Context()), nil
	}
	return h.domain.Status(r.Context()), nil
}

func (h *handlers) read(r *http.Request) (api.Resource, error) {
	resource, err := h.domain.Read(r.Context(), api.Kind(r.PathValue("kind")), r.PathValue("name"))
	if callerOf(r).role == token.Viewer {
		resource.Spec, resource.Drift = resource.Redacted(), nil
	}
	return resource, err
}

func (h *handlers) preview(r *http.Request, request api.PreviewRequest) (api.Preview, error) {
	return h.domain.Preview(r.Context(), request)
}

func (h *handlers) whatIf(r *http.Request, question api.Question) (api.Verdict, error) {
	return h.domain.WhatIf(r.Context(), question)
}

func (h *handlers) find(r *http.Request, request api.FindRequest) (api.Found, error) {
	return h.domain.Find(r.Context(), request)
}

func (h *handlers) discover(r *http.Request) (api.Discovery, error) {
	return h.domain.Discover(r.Context(), r.URL.Query().Get("search") == "true"), nil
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

func (h *handlers) restart(r *http.Request, request api.Restart) (api.Operation, error) {
	return h.domain.Restart(r.Context(), r.PathValue("key"), request)
}

func (h *handlers) operation(r *http.Request) (api.Operation, error) {
	return h.domain.Operation(r.Context(), r.PathValue("key"))
}

func (h *handlers) forget(r *http.Request) (nothing, error) {
	return nothing{}, h.domain.Forget(r.Context(), r.PathValue("name"), r.URL.Query().Get("force") == "true")
}

func (h *handlers) rotate(r *http.Request, rotation api.Rotation) (nothing, error) {
	return nothing{}, h.domain.Rotate(token.Role(r.PathValue("role")), rotation.Secret)
}

func (h *handlers) backup(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/gzip")
	if err := h.domain.Backup(w); err != nil {
		h.log.Error("a backup failed", "error", err)
		panic(http.ErrAbortHandler)
	}
}

func (h *handlers) endUnmanaged(r *http.Request) (nothing, error) {
	return nothing{}, h.domain.EndUnmanaged(r.Context(), r.PathValue("waveform"))
}

func (h *handlers) metrics(r *http.Request) (api.WaveformMetrics, error) {
	query := r.URL.Query()
	return h.domain.Metrics(r.Context(), r.PathValue("waveform"), api.MetricsFilter{
		Components: query["component"], Metrics: query["metric"], References: query.Has("references") && callerOf(r).role != token.Viewer,
	})
}

func (h *handlers) events(r *http.Request) ([]api.Event, error) {
	query := r.URL.Query()
	after, err := strconv.ParseUint(cmp.Or(query.Get("after"), "0"), 10, 64)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "after must be the sequence number of an event")
	}
	return h.domain.Events(r.Context(), after, query.Get("wait") == "true"), nil
}

func (h *handlers) readLog(r *http.Request, query api.LogQuery) (api.LogChunk, error) {
	return h.domain.Log(r.Context(), query)
}

func (h *handlers) getProperties(r *http.Request) ([]api.Reading, error) {
	return h.domain.Properties(r.Context(), r.PathValue("waveform"), r.URL.Query()["name"])
}

func (h *handlers) setProperties(r *http.Request, tuning api.Tuning) (nothing, error) {
	return nothing{}, h.domain.Tune(r.Context(), r.PathValue("waveform"), tuning)
}

func (h *handlers) authority(*http.Request) (api.Authority, error) {
	block := &pem.Block{Type: "CERTIFICATE", Bytes: h.domain.Credentials().Authority.Certificate}
	return api.Authority{Certificate: string(pem.EncodeToMemory(block)), ServerName: client.DomainName}, nil
}
