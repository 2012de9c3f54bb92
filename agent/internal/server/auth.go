package server

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// roleNode is the role of a caller with a node certificate. It has no token.
const roleNode token.Role = "node"

type caller struct {
	role token.Role
	// nodeCert is what a node's certificate says, and node is the name in it.
	nodeCert pki.NodeCert
	node     string
}

type callerKey struct{}

func callerOf(r *http.Request) caller { return r.Context().Value(callerKey{}).(caller) }

// authenticate stands before every route but that of health, known or not.
func (h *handlers) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, release := context.WithCancel(r.Context())
		defer release()
		ctx, err := h.identify(ctx, r)
		h.hangUpIfDeposed()
		if err != nil {
			h.fail(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// hangUpIfDeposed sends the caller on to the next leader, as a broken connection would.
func (h *handlers) hangUpIfDeposed() {
	if h.domain.Deposed() != nil {
		panic(http.ErrAbortHandler)
	}
}

// identify adds the caller to ctx.
func (h *handlers) identify(ctx context.Context, r *http.Request) (context.Context, error) {
	if r.TLS != nil && len(r.TLS.VerifiedChains) > 0 {
		nodeCert := pki.NodeCertOf(r.TLS.VerifiedChains[0])
		return context.WithValue(ctx, callerKey{}, caller{role: roleNode, nodeCert: nodeCert, node: nodeCert.Name}), h.checkNodeCert(nodeCert, r.URL.Path == renewRoute)
	}
	text, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return nil, api.Errorf(api.CodeUnauthenticated, "the request has no token")
	}
	ticket, _ := token.Parse(text)
	if ticket.Role == nodeapi.RoleHolder && h.domain.IsHolder(ctx, ticket.Secret) {
		return context.WithValue(ctx, callerKey{}, caller{role: nodeapi.RoleHolder}), nil
	}
	ctx, err := h.domain.Admit(ctx, text)
	if err != nil {
		return nil, err
	}
	return context.WithValue(ctx, callerKey{}, caller{role: auth.CallerOf(ctx).Role}), nil
}

func (h *handlers) checkNodeCert(nodeCert pki.NodeCert, renewing bool) error {
	if !h.domain.Recognises(nodeCert) {
		return api.Errorf(api.CodeUnauthenticated, "the domain has forgotten this agent; start it again with --join and --token-file")
	}
	expired := nodeCert.Expired() || !h.domain.Credentials().Trusts(nodeCert.Authority, time.Now())
	if expired && !renewing {
		h.domain.AwaitRenewal(nodeCert.Name)
		return api.Errorf(api.CodeExpired, "the node's certificate has expired, and is good only for its renewal")
	}
	return nil
}

// whileAdmitted breaks a long download off when its token ends.
type whileAdmitted struct {
	io.Writer
	user auth.Caller
}

func (w whileAdmitted) Write(p []byte) (int, error) {
	if err := w.user.Ended(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}
