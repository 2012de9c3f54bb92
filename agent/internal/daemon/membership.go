package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

const membershipFormat = 1

// membership is who an agent is, and in which domain. It is kept so that a
// restart needs only --data-dir.
type membership struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// Domain is the HOST:PORT that was joined, and empty on the founding agent.
	Domain    string       `json:"domain,omitempty"`
	Authority string       `json:"authority,omitempty"`
	Identity  pki.Identity `json:"identity"`
	// Address is what the agent last advertised.
	Address string `json:"address,omitempty"`
}

func membershipPath(dataDir string) string { return filepath.Join(dataDir, "agent.json") }

func (m membership) joined() bool { return m.Identity.Certificate != nil }

func (m membership) save(dataDir string) error {
	encoded, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return writeSecret(membershipPath(dataDir), encoded)
}

// loadMembership combines what the data directory remembers with the flags.
func loadMembership(o Options) (membership, error) {
	m, err := readMembership(membershipPath(o.DataDir))
	if err != nil {
		return m, fmt.Errorf("cannot read %s: %w", membershipPath(o.DataDir), err)
	}
	switch {
	case m.joined() && o.Name != "" && o.Name != m.Name:
		return m, fmt.Errorf("--name: %s belongs to the node %s, which cannot be renamed", o.DataDir, m.Name)
	case m.joined() && m.Domain == "" && o.Join != "":
		return m, fmt.Errorf("--join: %s holds a domain of its own; join from another data directory", o.DataDir)
	case o.Name != "":
		m.Name = o.Name
	case m.Name == "":
		if m.Name, err = os.Hostname(); err != nil {
			return m, err
		}
	}
	if !api.ValidName(m.Name) {
		return m, fmt.Errorf("--name: %q is not a valid node name: use %s", m.Name, api.NameRule)
	}
	if o.Join != "" {
		if m.Domain, err = client.ParseEndpoint(o.Join); err != nil {
			return m, fmt.Errorf("--join: %w", err)
		}
	} else if !m.joined() {
		m.Domain = ""
	}
	if m.Domain == "" && o.TokenFile != "" {
		return m, errors.New("--token-file is for joining a domain, and needs --join")
	}
	return m, nil
}

func readMembership(path string) (membership, error) {
	var m membership
	encoded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		m.Format = membershipFormat
		m.Identity, err = pki.NewIdentity()
		return m, err
	}
	if err == nil {
		err = json.Unmarshal(encoded, &m)
	}
	if err == nil && m.Format != membershipFormat {
		err = fmt.Errorf("it has format %d, and this rh-agent reads format %d", m.Format, membershipFormat)
	}
	return m, err
}
