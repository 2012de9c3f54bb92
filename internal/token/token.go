// Package token reads and writes the one string that both authenticates a
// caller and tells it which certificate authority to trust.
package token

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Role is what the holder of a token may do.
type Role string

// The roles.
const (
	Operator Role = "operator" // everything
	Planner  Role = "planner"  // read and preview
	Viewer   Role = "viewer"   // read, without env and property values
	Join     Role = "join"     // obtain a node certificate
)

// Roles lists every role. Each has a built-in token, which is named after it.
var Roles = []Role{Operator, Planner, Viewer, Join}

var secretPattern = regexp.MustCompile(`^[A-Za-z0-9]+$`)

var pattern = regexp.MustCompile(`^rh1\.([a-z]+)\.([0-9a-f]{64})\.([A-Za-z0-9]+)$`)

// Token is written "rh1.ROLE.FINGERPRINT.SECRET".
type Token struct {
	Role Role
	// Authority is the fingerprint of the domain's CA certificate.
	Authority string
	Secret    string
}

// Fingerprint returns the SHA-256 of a certificate or key in DER.
func Fingerprint(der []byte) string {
	sum := sha256.Sum256(der)
	return hex.EncodeToString(sum[:])
}

// ValidSecret reports whether a secret can be part of a token, and is as long as the domain's own.
func ValidSecret(secret string) bool {
	return len(secret) >= 26 && len(secret) <= 128 && secretPattern.MatchString(secret)
}

// Parse reads a token, with or without white space around it.
func Parse(s string) (Token, error) {
	parts := pattern.FindStringSubmatch(strings.TrimSpace(strings.TrimPrefix(s, "\ufeff")))
	if parts == nil {
		return Token{}, errors.New(`the token is malformed: it should be the whole line, starting with "rh1.", ` +
			"of a .token file in the founding agent's data directory, or that rh-agent token create printed")
	}
	return Token{Role: Role(parts[1]), Authority: parts[2], Secret: parts[3]}, nil
}

// ReadFile reads a token from a file, which may have a byte order mark.
func ReadFile(path string) (Token, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return Token{}, fmt.Errorf("cannot read the token: %w", err)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return Token{}, fmt.Errorf("%s: %w", path, err)
	}
	t, err := Parse(string(text))
	if err != nil {
		return Token{}, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// Text returns the token as it is stored and sent.
func (t Token) Text() string {
	return strings.Join([]string{"rh1", string(t.Role), t.Authority, t.Secret}, ".")
}

// Hash returns what the domain knows the token by.
func (t Token) Hash() string { return Hash(t.Text()) }

// Hash returns that of a token's text. Its secret is random and long, so the hash need not be slow.
func Hash(text string) string { return Fingerprint([]byte(text)) }
