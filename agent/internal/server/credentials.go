package server

import (
	"net/http"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

func (h *handlers) listTokens(*http.Request) ([]api.Token, error) { return h.domain.Tokens() }

func (h *handlers) createToken(r *http.Request, request api.TokenRequest) (api.Token, error) {
	return h.domain.CreateToken(r.Context(), r.PathValue("name"), request)
}

func (h *handlers) revokeToken(r *http.Request) (nothing, error) {
	return nothing{}, h.domain.RevokeToken(r.Context(), r.PathValue("name"))
}

func (h *handlers) rotate(r *http.Request, rotation api.Rotation) (api.Token, error) {
	return h.domain.Rotate(r.Context(), token.Role(r.PathValue("role")), rotation.Secret)
}

func (h *handlers) authority(*http.Request) (api.Authority, error) { return h.domain.Authority(), nil }

func (h *handlers) replaceAuthority(r *http.Request, rotation api.CARotation) (api.Authority, error) {
	err := h.domain.ReplaceAuthority(r.Context(), rotation)
	return h.domain.Authority(), err
}

func (h *handlers) retireFormers(r *http.Request) (api.Authority, error) {
	err := h.domain.RetireFormers(r.Context())
	return h.domain.Authority(), err
}
