package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

func (h *handlers) status(r *http.Request) (api.Status, error) {
	query := r.URL.Query()
	switch about := api.Kind(query.Get("about")); {
	case slices.Contains([]api.Kind{api.KindWaveform, api.KindNode, api.KindFiler, api.KindLicense}, about):
		return h.domain.StatusAbout(r.Context(), about, query.Get("name")), nil
	case about != "":
		return api.Status{}, api.Errorf(api.CodeInvalid, "about must be waveform, node, filer or license, and not %.80q", about)
	case query.Get("detail") == "true":
		return h.domain.DetailedStatus(r.Context()), nil
	}
	return h.domain.Status(r.Context()), nil
}

func (h *handlers) read(r *http.Request) (api.Resource, error) {
	kind, name := api.Kind(r.PathValue("kind")), r.PathValue("name")
	resource, err := h.domain.Read(r.Context(), kind, name)
	return userOf(r).Visible(kind, name, resource), err
}

func (h *handlers) preview(r *http.Request, request api.PreviewRequest) (api.Preview, error) {
	user := userOf(r)
	request.Run = user.Private(request.Run)
	if spec, unchanged := h.unchangedNode(r, request); unchanged {
		request.Spec = spec
		return h.domain.Preview(r.Context(), request)
	}
	if err := user.CheckProposal(request.Proposal, request.Unknown); err != nil {
		return api.Preview{}, err
	}
	// A replacement is handed the imported environments of the waveform before it.
	if err := user.CheckName("replace the waveform", cmp.Or(request.Replaces, request.Name), "name"); err != nil {
		return api.Preview{}, err
	}
	return h.domain.Preview(r.Context(), request)
}

// unchangedNode lets a token with a prefix plan a configuration that has an rh_node just as the token
// reads it. It returns the node's whole spec, with which the plan has no change and leaves no memo.
func (h *handlers) unchangedNode(r *http.Request, request api.PreviewRequest) (_ api.Spec, unchanged bool) {
	if userOf(r).Prefix == "" || request.Kind != api.KindNode || len(request.Unknown) > 0 {
		return api.Spec{}, false
	}
	node, err := h.domain.Read(r.Context(), request.Kind, request.Name)
	return node.Spec, err == nil && node.Ref == request.Prior && state.SameJSON(node.Redacted(), request.Spec)
}

func (h *handlers) whatIf(r *http.Request, question api.Question) (api.Verdict, error) {
	return h.domain.WhatIf(r.Context(), question)
}

func (h *handlers) find(r *http.Request, request api.FindRequest) (api.Found, error) {
	if err := userOf(r).CheckImport(request.ID); err != nil {
		return api.Found{}, err
	}
	return h.domain.Find(r.Context(), request)
}

func (h *handlers) discover(r *http.Request) (api.Discovery, error) {
	user := userOf(r)
	discovery := h.domain.Discover(r.Context(), r.URL.Query().Get("search") == "true" && user.Prefix == "")
	discovery.Importables = slices.DeleteFunc(discovery.Importables, func(found api.Importable) bool {
		return user.CheckProposal(api.Proposal{Kind: found.Kind, Name: found.Name}, nil) != nil
	})
	return discovery, nil
}

func (h *handlers) submit(r *http.Request, change api.Change) (api.Operation, error) {
	if err := userOf(r).CheckProposal(change.Proposal, nil); err != nil {
		return api.Operation{}, err
	}
	return h.domain.Submit(r.Context(), operationKey(r), change)
}

func (h *handlers) restart(r *http.Request, request api.Restart) (api.Operation, error) {
	if err := userOf(r).CheckName("restart the waveform", request.Waveform); err != nil {
		return api.Operation{}, err
	}
	return h.domain.Restart(r.Context(), operationKey(r), request)
}

func (h *handlers) operation(r *http.Request) (api.Operation, error) {
	return h.domain.Operation(r.Context(), operationKey(r))
}

// operationKey keeps a token with a prefix from the operations of others, whose failures quote output.
func operationKey(r *http.Request) string { return userOf(r).Private(r.PathValue("key")) }

func (h *handlers) forget(r *http.Request) (nothing, error) {
	return nothing{}, h.domain.Forget(r.Context(), r.PathValue("name"), r.URL.Query().Get("force") == "true")
}

func (h *handlers) backup(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/gzip")
	if err := h.domain.Backup(whileAdmitted{w, userOf(r)}); err != nil {
		h.log.Error("a backup failed", "error", err)
		panic(http.ErrAbortHandler)
	}
}

func (h *handlers) endUnmanaged(r *http.Request) (nothing, error) {
	return nothing{}, h.domain.EndUnmanaged(r.Context(), r.PathValue("waveform"))
}

func (h *handlers) metrics(r *http.Request) (api.WaveformMetrics, error) {
	query, waveform, user := r.URL.Query(), r.PathValue("waveform"), userOf(r)
	return h.domain.Metrics(r.Context(), waveform, api.MetricsFilter{
		Components: query["component"], Metrics: query["metric"], References: query.Has("references") && user.Role != token.Viewer && user.Owns(waveform),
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
	if err := userOf(r).CheckName("read the logs of the waveform", query.Waveform); err != nil {
		return api.LogChunk{}, err
	}
	return h.domain.Log(r.Context(), query)
}

func (h *handlers) getProperties(r *http.Request) ([]api.Reading, error) {
	return h.domain.Properties(r.Context(), r.PathValue("waveform"), r.URL.Query()["name"])
}

func (h *handlers) setProperties(r *http.Request, tuning api.Tuning) (nothing, error) {
	return nothing{}, h.domain.Tune(r.Context(), r.PathValue("waveform"), tuning)
}
