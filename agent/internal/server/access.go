package server

import (
	"net/http"
	"slices"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// route is one line of the API's table. It has no defaults, so that each says who may call it.
type route struct {
	// pattern is "METHOD PATH", and action follows "may not" in a refusal.
	pattern, action string
	roles           []token.Role
	prefix          prefixRule
	handler         http.Handler
}

// The sets of roles. The first of each is the least that will do.
var (
	readers   = []token.Role{token.Viewer, token.Planner, token.Operator}
	planners  = []token.Role{token.Planner, token.Operator}
	operators = []token.Role{token.Operator}
	joiners   = []token.Role{token.Join}
	holders   = []token.Role{nodeapi.RoleHolder}
	nodes     = []token.Role{roleNode}

	readersAndNodes  = append(slices.Clone(readers), roleNode)
	plannersAndNodes = append(slices.Clone(planners), roleNode)
)

// prefixRule says what a token's prefix means for a route. It is x-prefix in the OpenAPI description.
type prefixRule string

const (
	// noLimit is for a route that changes nothing and shows no more than a viewer sees, or that takes no token.
	noLimit prefixRule = "none"
	// refused closes a route to every token with a prefix.
	refused prefixRule = "refused"
	// ownWaveform requires that the {waveform} in the path has the prefix.
	ownWaveform prefixRule = "own_waveform"
	// ownNames has the handler refuse a request that names anything outside the prefix.
	ownNames prefixRule = "own_names"
	// filtered has the handler leave out of its answer what belongs to others.
	filtered prefixRule = "filtered"
	// ownFiles has the domain keep apart which files each prefix has shown that it has.
	ownFiles prefixRule = "own_files"
)

// authorize applies a route's roles, and its prefix rule as far as that needs no look at the body.
func (h *handlers) authorize(rt route) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := rt.check(r); err != nil {
				h.fail(w, r, err)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

func (rt route) check(r *http.Request) error {
	role, user := callerOf(r).role, userOf(r)
	switch {
	case slices.Contains(rt.roles, role):
	case !slices.Contains(token.Roles, rt.roles[0]):
		return api.Errorf(api.CodeForbidden, "the %s role may not %s; only an agent can, as a %s", role, rt.action, rt.roles[0])
	default:
		return api.Errorf(api.CodeForbidden, "the %s role may not %s; that needs the %s token", role, rt.action, rt.roles[0])
	}
	if user.Prefix == "" {
		return nil
	}
	switch rt.prefix {
	case noLimit, ownNames, filtered, ownFiles:
		return nil
	case ownWaveform:
		return user.CheckName(rt.action+" of the waveform", r.PathValue("waveform"))
	default:
		return user.Refuse("%s", rt.action)
	}
}

// userOf returns the token that a request came with.
func userOf(r *http.Request) auth.Caller { return auth.CallerOf(r.Context()) }
