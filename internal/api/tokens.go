package api

import (
	"slices"
	"time"

	"terraform-provider-rh/internal/token"
)

const (
	// MaxTokens is how many named tokens may be in force at once. As many that have ended stay on record.
	MaxTokens = 1_000
	// MaxTokenLife bounds a token's TTL, and the grace period of a CA.
	MaxTokenLife = 10 * 365 * 24 * time.Hour
)

// Scope is what a token may do.
type Scope struct {
	Role token.Role `json:"role"`
	// Prefix, if set, begins every name that the token may change, plan or read the logs of.
	// For a join token it begins the names that may join.
	Prefix string `json:"prefix,omitempty"`
	// Node, if set, is the only name under which a join token lets an agent join.
	Node string `json:"node,omitempty"`
}

// TokenState says whether a token is in force.
type TokenState string

// The states of a token.
const (
	TokenActive  TokenState = "active"
	TokenExpired TokenState = "expired"
	TokenRevoked TokenState = "revoked"
)

// Token describes a token, without its secret.
type Token struct {
	// Name is that of the role for a built-in token.
	Name string `json:"name"`
	Scope
	// State is set only in answers.
	State   TokenState `json:"state,omitempty"`
	BuiltIn bool       `json:"built_in,omitempty"`
	// Authority is the fingerprint of the CA that it carries. FormerCA is set once that CA has been replaced.
	Authority string    `json:"authority"`
	FormerCA  bool      `json:"former_ca,omitempty"`
	Created   time.Time `json:"created,omitzero"`
	CreatedBy string    `json:"created_by,omitempty"`
	Expires   time.Time `json:"expires,omitzero"`
	Revoked   time.Time `json:"revoked,omitzero"`
	RevokedBy string    `json:"revoked_by,omitempty"`
}

// StateAt returns the state that the token has at a time.
func (t Token) StateAt(now time.Time) TokenState {
	switch {
	case !t.Revoked.IsZero():
		return TokenRevoked
	case !t.Expires.IsZero() && !now.Before(t.Expires):
		return TokenExpired
	}
	return TokenActive
}

// TokenRequest asks for a named token.
type TokenRequest struct {
	Scope
	// TTL is how long it lasts, or zero if it does not expire.
	TTL time.Duration `json:"ttl,omitempty"`
	// Secret is drawn by the caller, so that the token is not lost with a lost answer.
	Secret string `json:"secret"`
}

// Validate refuses a request for a token with that name.
func (r TokenRequest) Validate(name string) error {
	switch {
	case !ValidName(name):
		return Errorf(CodeInvalid, "%.80q cannot name a token: use %s", name, NameRule)
	case slices.Contains(token.Roles, token.Role(name)):
		return Errorf(CodeInvalid, "%s is the name of a built-in token; choose another", name)
	case !slices.Contains(token.Roles, r.Role):
		return Errorf(CodeInvalid, "%.80q is not one of the roles %q", r.Role, token.Roles)
	case r.Prefix != "" && !ValidName(r.Prefix):
		return Errorf(CodeInvalid, "no name can begin with the prefix %.80q, which is plain text and no pattern: use %s", r.Prefix, NameRule)
	case r.Node != "" && (r.Role != token.Join || r.Prefix != ""):
		return Errorf(CodeInvalid, "only a token with the role join, and without a prefix, can be bound to a node")
	case r.Node != "" && !ValidName(r.Node):
		return Errorf(CodeInvalid, "%.80q is not a valid node name: use %s", r.Node, NameRule)
	case r.TTL < 0 || r.TTL > MaxTokenLife:
		return Errorf(CodeInvalid, "a token cannot last %s: use up to ten years", r.TTL)
	}
	return CheckSecret(r.Secret)
}

// CheckSecret refuses what cannot be the secret of a token.
func CheckSecret(secret string) error {
	if !token.ValidSecret(secret) {
		return Errorf(CodeInvalid, "a token needs a secret of 26 to 128 letters and digits")
	}
	return nil
}

// Rotation gives a built-in token a new secret.
type Rotation struct {
	Secret string `json:"secret"`
}

// CARotation replaces the domain's CA, and with it the built-in tokens.
type CARotation struct {
	// Grace is how long the tokens and certificates of the present CA keep working.
	Grace time.Duration `json:"grace"`
	// Secret is that of the new operator token.
	Secret string `json:"secret"`
}

// Authority is what a tool needs in order to verify the domain, and how far a replacement of the CA has come.
type Authority struct {
	// Certificate is the CA's, in PEM. That of a former CA follows it until FormerUntil.
	Certificate string `json:"certificate"`
	ServerName  string `json:"server_name"`
	Fingerprint string `json:"fingerprint"`
	// FormerUntil is the end of the grace period, while one lasts.
	FormerUntil time.Time `json:"former_until,omitzero"`
	// NodesOnFormerCA have yet to get a certificate from this CA, and to trust it.
	NodesOnFormerCA []string `json:"nodes_on_former_ca,omitempty"`
}
