package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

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
	// Domain is what was joined, as HOST:PORT with commas, and empty on an agent that holds it.
	Domain    string `json:"domain,omitempty"`
	Authority string `json:"authority,omitempty"`
	// FormerAuthorities are the CAs that the same domain has had before, which the node no longer trusts.
	FormerAuthorities []string     `json:"former_authorities,omitempty"`
	Identity          pki.Identity `json:"identity"`
	// Holders are the further addresses that the domain has told of.
	Holders []string `json:"holders,omitempty"`
	Etcd    *Etcd    `json:"etcd,omitempty"`
	// Address is what the agent last advertised.
	Address string `json:"address,omitempty"`
}

func membershipPath(dataDir string) string { return filepath.Join(dataDir, "agent.json") }

func (m membership) joined() bool { return m.Identity.Certificate != nil }

// follow has the node trust the CA that has taken the place of its own. An older domain names none.
func (m *membership) follow(authority string) {
	if authority != "" && authority != m.Authority {
		m.FormerAuthorities, m.Authority = append(slices.Clip(m.FormerAuthorities), m.Authority), authority
	}
}

// belongsTo reports whether the node has joined the domain that has or had that CA.
func (m membership) belongsTo(authority string) bool {
	return m.joined() && (m.Authority == authority || slices.Contains(m.FormerAuthorities, authority))
}

func (m membership) save(dataDir string) error {
	encoded, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return writeSecret(membershipPath(dataDir), encoded)
}

func (d *daemon) membership() membership {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.member
}

// changeMembership changes nothing unless it has been saved.
func (d *daemon) changeMembership(change func(*membership)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := d.member
	change(&next)
	if err := next.save(d.DataDir); err != nil {
		return err
	}
	d.member = next
	return nil
}

// noteStart saves what the flags have changed, and spares a full disk the rest.
func (d *daemon) noteStart() error {
	d.member.Address = d.facts.Address
	if saved, _ := readMembership(membershipPath(d.DataDir)); !d.member.joined() || reflect.DeepEqual(saved, d.member) {
		return nil
	}
	return d.member.save(d.DataDir)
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
	case o.Join != "" && o.Etcd.Endpoints != nil:
		return m, errors.New("an agent either holds the domain, with --etcd, or joins it, with --join")
	case m.joined() && m.Domain == "" && m.Etcd == nil && o.Join != "":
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
	switch {
	case o.Join != "":
		m.Etcd = nil
		if m.Domain, err = client.ParseEndpoints(o.Join); err != nil {
			return m, fmt.Errorf("--join: %w", err)
		}
	case o.Etcd.Endpoints != nil:
		m.Domain = ""
		if m.Etcd, err = o.Etcd.absolute(); err != nil {
			return m, err
		}
	case !m.joined():
		m.Domain, m.Etcd = "", nil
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
