package server

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// roleNode is the role of a caller with a node certificate. It has no token.
const roleNode token.Role = "node"

type caller struct {
	role token.Role
	// badge is that of a node's certificate, and node the name in it.
	badge pki.Badge
	node  string
}

type callerKey struct{}

func callerOf(r *http.Request) caller { return r.Context().Value(callerKey{}).(caller) }

// authenticate stands before every route but that of health, known or not.
func (h *handlers) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, err := h.identify(r)
		h.hangUpIfDeposed()
		if err != nil {
			h.fail(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
	})
}

// hangUpIfDeposed sends the caller on to the next leader, as a broken connection would.
func (h *handlers) hangUpIfDeposed() {
	if h.domain.Deposed() != nil {
		panic(http.ErrAbortHandler)
	}
}

func (h *handlers) identify(r *http.Request) (caller, error) {
	if r.TLS != nil && len(r.TLS.VerifiedChains) > 0 {
		badge := pki.BadgeOf(r.TLS.VerifiedChains[0][0])
		if !h.domain.Recognises(badge) {
			return caller{}, api.Errorf(api.CodeUnauthenticated, "the domain has forgotten this agent; start it again with --join and --token-file")
		}
		if badge.Expired() && r.URL.Path != renewRoute {
			h.domain.AwaitRenewal(badge.Name)
			return caller{}, api.Errorf(api.CodeExpired, "the node's certificate has expired, and is good only for its renewal")
		}
		return caller{role: roleNode, badge: badge, node: badge.Name}, nil
	}
	text, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return caller{}, api.Errorf(api.CodeUnauthenticated, "the request has no token")
	}
	ticket, _ := token.Parse(text)
	if ticket.Role == nodeapi.RoleHolder && h.domain.IsHolder(r.Context(), ticket.Secret) {
		return caller{role: nodeapi.RoleHolder}, nil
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
