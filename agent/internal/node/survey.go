package node

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// Survey fills in the facts that can change while the agent runs. With an
// error, it has filled in what it could.
func Survey(machine host.Machine, facts *api.Facts) error {
	var topologyErr, bindErr, mountsErr error
	facts.Topology, topologyErr = machine.Topology()
	if machine == host.This {
		facts.Topology.CPUs, bindErr = process.Bindable(facts.Topology.CPUs)
	}
	facts.Mounts, mountsErr = machine.Mounts()
	facts.Interfaces, _ = machine.Interfaces() // Topology reads the same folder, and tells if it cannot
	facts.OSVersion, _ = machine.OSVersion()
	facts.Grants.RTPrio, facts.Grants.MemlockMB = process.Grants()
	facts.ExecBytes = process.ExecLimit()
	_, missing := findValgrind()
	facts.Grants.Valgrind = missing == nil
	return errors.Join(topologyErr, bindErr, mountsErr)
}

// valgrindVariable, if it is set at all, puts every component under valgrind, as
// in REDHAWK. Unless it is empty, it names the program.
const valgrindVariable = "VALGRIND"

func findValgrind() (string, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv(valgrindVariable), "valgrind"))
	if err != nil {
		return "", fmt.Errorf("cannot find valgrind: %w", err)
	}
	return filepath.Abs(program)
}

// valgrindFor returns the program to run a component under, or "".
func valgrindFor(setup api.Setup) (string, error) {
	if _, always := os.LookupEnv(valgrindVariable); !api.Value(setup.Valgrind, always) {
		return "", nil
	}
	return findValgrind()
}
