package server

import (
	"net/http"
	"slices"

	"terraform-provider-rh/agent/internal/domain/relay"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

func (h *handlers) deployments(r *http.Request) ([]model.Deployment, error) {
	return slices.DeleteFunc(h.domain.Deployments(r.Context()), func(d model.Deployment) bool { return !userOf(r).Owns(d.Name) }), nil
}

func (h *handlers) profiles(r *http.Request) (map[string][]byte, error) {
	return h.domain.Profiles(r.PathValue("waveform"))
}

func (h *handlers) call(r *http.Request, call api.Call) (api.CallReply, error) {
	switch effect, role := call.Effect(), userOf(r).Role; {
	case effect == api.CallRefused:
		return api.CallReply{}, api.Errorf(api.CodeInvalid, "no token may call %.80q, which is not known to leave the deployment as it is", call.Operation)
	case effect != api.CallReads && role != token.Operator:
		return api.CallReply{}, api.Errorf(api.CodeForbidden, "the %s role may not call %s; that needs the %s token", role, call.Operation, token.Operator)
	}
	return h.domain.Call(r.Context(), r.PathValue("waveform"), call)
}

func (h *handlers) tap(r *http.Request, user relay.End) error {
	query := r.URL.Query()
	tap := api.Tap{Component: query.Get("component"), Port: query.Get("port"), Allocation: query.Get("allocation"), Form: api.TapForm(query.Get("form"))}
	if !slices.Contains([]api.TapForm{api.TapPackets, api.TapSamples, api.TapSpectrum}, tap.Form) {
		return api.Errorf(api.CodeInvalid, "form must be %s or %s, or be left out", api.TapSamples, api.TapSpectrum)
	}
	return h.domain.Tap(r.Context(), r.PathValue("waveform"), tap, user)
}
