package sca

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/process/sandbox"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
)

// Each of these names omniORB's configuration file.
const (
	orbConfigVariable = "OMNIORB_CONFIG"
	orbConfigArgument = "-ORBconfigFile"
)

// configureORB gives a component the site's omniORB settings, but has it listen only
// on loopback or the node's corba_address. omniORB listens on the endpoints of its
// file as well as those of its environment, so the component gets a copy without them.
func (d *Driver) configureORB(spec process.Spec, r component) error {
	config, err := siteORBConfig(spec, r)
	if err != nil {
		return err
	}
	spec.Env[orbConfigVariable], err = d.saveORBConfig(cf.WithoutEndpoints(config))
	if err != nil {
		return fmt.Errorf("cannot save its omniORB configuration: %w", err)
	}
	if saved := spec.Env[orbConfigVariable]; spec.Sandbox != nil {
		spec.Sandbox.Shown = append(spec.Sandbox.Shown, sandbox.Mount{Source: saved, Path: saved})
	}
	maps.DeleteFunc(spec.Env, func(name, _ string) bool { return strings.HasPrefix(name, "ORB"+cf.EndpointOption) })
	address := cmp.Or(r.Launch.Address, "127.0.0.1")
	spec.Env["ORB"+cf.EndpointOption] = "giop:tcp:" + net.JoinHostPort(address, "")
	spec.Env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(spec.Env["JAVA_TOOL_OPTIONS"] + " " + javaEndpoint(address))
	return nil
}

// javaEndpoint returns the options that make Java's own ORB, or JacORB, listen on one address.
// Java's ORB only advertises its ORBServerHost, and listens everywhere unless the second option is given too.
func javaEndpoint(address string) string {
	return fmt.Sprintf("-Dcom.sun.CORBA.ORBServerHost=%s '-Dcom.sun.CORBA.INTERNAL USE ONLY: listen on all interfaces=no' -DOAIAddr=%[1]s", address)
}

// siteORBConfig reads the file that the component's arguments or environment name,
// or else the agent's environment, or else omniORB's default.
func siteORBConfig(spec process.Spec, r component) (string, error) {
	argument := r.argument(orbConfigArgument)
	path := cmp.Or(argument, spec.Env[orbConfigVariable], os.Getenv(orbConfigVariable), cf.DefaultORBConfig)
	// omniORB passes over a missing file. One that the user has named must be there,
	// or data would be lost without a word.
	required := path == argument || path == r.Variable(orbConfigVariable) || path == os.Getenv(orbConfigVariable)
	if !filepath.IsAbs(path) {
		path = filepath.Join(spec.Dir, path)
	}
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && !required {
		return "", nil
	}
	content, err := spec.ReadFile(path, cf.MaxORBConfigSize)
	if err != nil {
		return "", fmt.Errorf("omniORB's configuration %s: %w. Correct that, or set %s to another file or to %s", path, err, orbConfigVariable, os.DevNull)
	}
	return string(content), nil
}

// saveORBConfig returns the path of a file that components can read but not change.
// It is named by its content, so they share it, and a later edit at the site does
// not reach one that is still starting.
func (d *Driver) saveORBConfig(config string) (string, error) {
	if config == "" {
		return os.DevNull, nil
	}
	path := filepath.Join(d.Dir, "omniorb", fmt.Sprintf("%x.cfg", sha256.Sum256([]byte(config))))
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Other users may not read it, as it can hold the password of a TLS key.
		err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), renameio.WriteFile(path, []byte(config), 0o440, renameio.IgnoreUmask()))
	}
	if err != nil {
		return "", err
	}
	return path, os.Chown(path, -1, d.Account.GID)
}

// opensORB reports whether a property on the command line would make omniORB listen
// elsewhere, or read another file than the one that configureORB has made.
func opensORB(id string) bool {
	return strings.HasPrefix(id, "-ORB"+cf.EndpointOption) || id == orbConfigArgument
}
