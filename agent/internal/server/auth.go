package server

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// roleNode is the role of a caller with a node certificate. It has no token.
const roleNode token.Role = "node"

type caller struct {
	role token.Role
	// node is the name in the certificate.
	node string
}

type callerKey struct{}

func callerOf(r *http.Request) caller { return r.Context().Value(callerKey{}).(caller) }

// authenticate stands before every route, known or not.
func (h *handlers) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, err := h.identify(r)
		if err != nil {
			h.fail(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
	})
}

func (h *handlers) identify(r *http.Request) (caller, error) {
	if r.TLS != nil && len(r.TLS.VerifiedChains) > 0 {
		certificate := r.TLS.VerifiedChains[0][0]
		if !h.domain.Recognises(certificate) {
			return caller{}, api.Errorf(api.CodeUnauthenticated, "the domain has forgotten this agent; start it again with --join and --token-file")
		}
		return caller{role: roleNode, node: certificate.Subject.CommonName}, nil
	}
	text, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return caller{}, api.Errorf(api.CodeUnauthenticated, "the request has no token")
	}
	for _, role := range token.Roles {
		if h.domain.Credentials().Token(role).Matches(text) {
			return caller{role: role}, nil
		}
	}
	return caller{}, api.Errorf(api.CodeUnauthenticated, "the token is wrong: the domain did not issue it. Copy it again from the founding agent's data directory")
}

// allow lets only those roles do what action says.
func (h *handlers) allow(action string, roles ...token.Role) func(http.Handler) http.Handler {
	needed := "the " + string(roles[0]) + " token"
	if roles[0] == roleNode {
		needed = "a node certificate"
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if role := callerOf(r).role; !slices.Contains(roles, role) {
				h.fail(w, r, api.Errorf(api.CodeForbidden, "the %s role may not %s; that needs %s", role, action, needed))
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}
