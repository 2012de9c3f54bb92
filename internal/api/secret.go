package api

import (
	"fmt"
	"strconv"
	"strings"
)

// Limits on secrets.
const (
	MaxSecretBytes   = 64 << 10
	MaxSecretUses    = 64 // of one component
	MaxSecretVersion = 1<<53 - 1
)

// SecretSpec describes a secret. Its value is no part of it, and travels only in Change.SecretValue,
// so that no plan, memo or answer can hold it.
type SecretSpec struct {
	Name    string `json:"name"`
	Version *int64 `json:"value_wo_version,omitempty"`
}

func (s SecretSpec) check(c *checker) {
	c.name(Path{"name"}, s.Name)
	c.count(Path{"value_wo_version"}, s.Version, 0, MaxSecretVersion)
}

// Ref returns the text by which components name this version.
func (s SecretSpec) Ref() SecretRef {
	return SecretRef(fmt.Sprintf("rh_secret:%s:%d", s.Name, Value(s.Version, 1)))
}

// SecretRef names one version of a secret, as in "rh_secret:db:1". It follows from the
// configuration alone, so a plan knows it and can show whom a rotation restarts.
type SecretRef string

// Spec returns the name and version in a ref. The name is empty if it is no ref.
func (r SecretRef) Spec() SecretSpec {
	name, number, _ := strings.Cut(strings.TrimPrefix(string(r), "rh_secret:"), ":")
	version, _ := strconv.ParseInt(number, 10, 64)
	spec := SecretSpec{Name: name, Version: &version}
	if !ValidName(name) || spec.Ref() != r {
		return SecretSpec{}
	}
	return spec
}

// CheckSecretValue returns what is wrong with a value, without quoting it.
func CheckSecretValue(value string) []Problem {
	c := newChecker(nil)
	if value == "" {
		c.fail(Path{"value_wo"}, "the value is empty, as when a variable was not set")
	}
	c.atMost(Path{"value_wo"}, len(value), MaxSecretBytes, "bytes in the value")
	return c.problems
}

// SecretSettings says which secrets a component gets. Both maps are by the name of a variable,
// which holds the value for Secrets, and the path of a file with the value for SecretFiles.
type SecretSettings struct {
	Secrets     map[string]SecretRef `json:"secrets,omitzero"`
	SecretFiles map[string]SecretRef `json:"secret_files,omitzero"`
}

// HasSecrets reports whether there are any.
func (s SecretSettings) HasSecrets() bool { return len(s.Secrets)+len(s.SecretFiles) > 0 }

// SecretUse is one entry of SecretSettings.
type SecretUse struct {
	Variable string
	Ref      SecretRef
	InFile   bool
}

// Path returns that of the entry, for a component.
func (u SecretUse) Path(component string) Path {
	if u.InFile {
		return Path{"components", component, "secret_files", u.Variable}
	}
	return Path{"components", component, "secrets", u.Variable}
}

// SecretUses lists all entries, in order.
func (s SecretSettings) SecretUses() (uses []SecretUse) {
	if !s.HasSecrets() {
		return nil
	}
	for variable, ref := range Sorted(s.Secrets) {
		uses = append(uses, SecretUse{variable, ref, false})
	}
	for variable, ref := range Sorted(s.SecretFiles) {
		uses = append(uses, SecretUse{variable, ref, true})
	}
	return uses
}

func (s WaveformSpec) checkSecrets(c *checker, name string) {
	component := s.Components[name]
	if !c.atMost(Path{"components", name}, len(component.Secrets)+len(component.SecretFiles), MaxSecretUses, "entries in secrets and secret_files") {
		return
	}
	for _, use := range component.SecretUses() {
		at := use.Path(name)
		_, inEnv := component.Env[use.Variable]
		_, inSecrets := component.Secrets[use.Variable]
		c.variable(at[:len(at)-1], use.Variable)
		switch {
		case inEnv:
			c.refuse(at, "%.255s is also in the component's env; set it in one place", use.Variable)
		case inSecrets && use.InFile:
			c.refuse(at, "%.255s is in both secrets and secret_files; give one of them another name", use.Variable)
		case !use.InFile && strings.HasPrefix(use.Variable, "RH_"):
			c.refuse(at, "a secret's variable must not begin with RH_, as $(RH_…) could put it on a command line, which other users can read")
		case use.Ref.Spec().Name == "": // It may be the password itself, so it is not quoted.
			c.fail(at, "this is not the ref of a secret. Put the value into the value_wo of an rh_secret, and write rh_secret.NAME.ref here")
		}
	}
}
