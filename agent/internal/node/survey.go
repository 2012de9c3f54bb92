package node

import (
	"errors"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/driver/exec"
	"terraform-provider-rh/agent/internal/process"
)

// Survey fills in the facts that can change while the agent runs. With an
// error, it has filled in what it could.
func Survey(machine host.Machine, facts *model.Facts) error {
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
	_, missing := exec.FindValgrind()
	facts.Grants.Valgrind = missing == nil
	return errors.Join(topologyErr, bindErr, mountsErr)
}
