package auth

import (
	"context"
	"crypto/tls"
	"slices"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Keyring holds the credentials and tokens that are in force. It is safe for concurrent use.
type Keyring struct {
	current atomic.Pointer[snapshot]
}

type snapshot struct {
	credentials state.Credentials
	// tokens has all that are on record, the built-in ones too, by their hashes.
	tokens map[string]api.Token
	tls    *tls.Config
	// superseded is closed when another snapshot has taken this one's place.
	superseded chan struct{}
}

// Set puts credentials and tokens in force. They must be stored already.
func (k *Keyring) Set(credentials state.Credentials, tokens map[string]*api.Token) error {
	next := &snapshot{credentials: credentials, tokens: map[string]api.Token{}, superseded: make(chan struct{})}
	for hash, t := range tokens {
		next.tokens[hash] = *t
	}
	for _, role := range token.Roles {
		next.tokens[credentials.Token(role).Hash()] = credentials.BuiltIn(role)
	}
	present, err := credentials.Authority.NewPresence()
	if err != nil {
		return err
	}
	presences := []pki.Presence{present}
	for _, former := range credentials.Formers {
		presences = append(presences, former.Presence)
	}
	next.tls, err = pki.ServerTLS(presences, next.oldestTrusted)
	if err != nil {
		return err
	}
	if previous := k.current.Swap(next); previous != nil {
		close(previous.superseded)
	}
	return nil
}

// oldestTrusted returns the CA for tools that have a CA file, so that theirs works until its grace period ends.
func (s *snapshot) oldestTrusted() string {
	for _, former := range s.credentials.Formers {
		if former.InGrace(time.Now()) {
			return former.Fingerprint()
		}
	}
	return s.credentials.Authority.Fingerprint()
}

// Credentials returns those that are in force.
func (k *Keyring) Credentials() state.Credentials { return k.current.Load().credentials }

// ServerTLS returns the domain's side of TLS. It follows a replacement of the CA.
func (k *Keyring) ServerTLS() *tls.Config {
	return &tls.Config{
		MinVersion:         tls.VersionTLS13,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return k.current.Load().tls, nil },
	}
}

// Admit checks a token. It returns a context that has the Caller, and that ends as soon as the
// token does, so that a request which waits does not outlast it. Cancel ctx to release that.
func (k *Keyring) Admit(ctx context.Context, text string) (context.Context, error) {
	hash := token.Hash(text)
	t, err := k.current.Load().check(hash)
	if err != nil {
		return nil, err
	}
	recheck := func() error {
		_, err := k.current.Load().check(hash)
		return err
	}
	ctx, end := context.WithCancel(context.WithValue(ctx, callerKey{}, Caller{Name: t.Name, Scope: t.Scope, recheck: recheck}))
	go func() {
		defer end()
		k.awaitEnd(ctx, hash)
	}()
	return ctx, nil
}

// awaitEnd returns when the token is no longer in force, or ctx ends.
func (k *Keyring) awaitEnd(ctx context.Context, hash string) {
	for ctx.Err() == nil {
		s := k.current.Load()
		t, err := s.check(hash)
		if err != nil {
			return
		}
		var expiry <-chan time.Time
		if !t.Expires.IsZero() {
			expiry = time.After(time.Until(t.Expires))
		}
		select {
		case <-s.superseded:
		case <-expiry:
		case <-ctx.Done():
		}
	}
}

// check returns the token with that hash, or says why it is not in force.
func (s *snapshot) check(hash string) (api.Token, error) {
	t, known := s.tokens[hash]
	now := time.Now()
	switch {
	case !known && slices.Contains(s.credentials.Revoked, hash):
		return t, api.Errorf(api.CodeUnauthenticated, "the token is wrong: it has been rotated or revoked. Ask an operator for a new one")
	case !known:
		return t, api.Errorf(api.CodeUnauthenticated, "the token is wrong: the domain has no record of it. Copy it again, or ask an operator for a new one")
	case t.StateAt(now) == api.TokenRevoked:
		return t, api.Errorf(api.CodeUnauthenticated, "the token %s was revoked at %s. Ask an operator for a new one", t.Name, t.Revoked.Format(time.RFC3339))
	case !s.credentials.Trusts(t.Authority, now):
		return t, api.Errorf(api.CodeExpired, "the token %s has expired, as the CA that it carries has been replaced. Ask an operator for a new one", t.Name)
	case t.StateAt(now) == api.TokenExpired:
		return t, api.Errorf(api.CodeExpired, "the token %s expired at %s. Ask an operator for a new one", t.Name, t.Expires.Format(time.RFC3339))
	}
	return t, nil
}
