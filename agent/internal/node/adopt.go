package node

import (
	"fmt"

	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// processes reads the machine's process table.
func (n *Node) processes() (*process.Table, error) {
	return n.tracker.ReadTable(func(id string) string {
		r, _ := n.recordOf(id)
		return r.Component + " of waveform " + r.Waveform
	})
}

// prepareAdoption makes sure that the process is the one that was planned, and keeps
// its environment. It is not touched, and a tombstone does not reach it yet.
func (n *Node) prepareAdoption(r supervise.Record) supervise.Done {
	err := n.checkAdoptee(r)
	if err == nil && !r.Hosted() {
		err = n.environments.keep(r.Inherits, process.Identity(r.Adoptee()))
	}
	if err != nil {
		return supervise.Failure(fmt.Errorf("cannot be taken over: %w", err))
	}
	return supervise.Done{}
}

func (n *Node) checkAdoptee(r supervise.Record) error {
	if r.Adopt.Boot != n.Facts.Machine || !process.Identity(r.Adoptee()).Alive() {
		return fmt.Errorf("pid %d is gone, or is another process now", r.Adopt.PID)
	}
	processes, err := n.processes()
	if err != nil {
		return err
	}
	if refusal := processes.Refusal(r.Adopt.PID); refusal != "" {
		return fmt.Errorf("pid %d %s", r.Adopt.PID, refusal)
	}
	return nil
}

func (in *instance) adopt(r supervise.Record) (supervise.Done, driver.Run) {
	done, run := in.attach(r.Adopted(0))
	if run == nil || run.Process() == nil {
		return done, run
	}
	done.Site.LogOffset = in.output.End()
	in.node.keeper.Mark(driver.LogSource(r), fmt.Sprintf("adopted pid %d. Until it is restarted, its output goes where it went before.", r.Adopt.PID))
	return done, run
}

// withSurvivor completes the record of an instance that runs although the node's store was lost.
func (n *Node) withSurvivor(r supervise.Record) supervise.Record {
	if r.Status.State != api.StateFailed || r.Hosted() {
		return r
	}
	id, _ := n.tracker.Find(r.ID)
	if id.PID != 0 {
		r.Launched, r.Boot, r.Process, r.Cgroup = true, n.Facts.Machine, supervise.ProcessID(id), n.tracker.CgroupFor(r.ID, r.Share)
		n.workDirs.mu.Lock()
		defer n.workDirs.mu.Unlock()
		r.Status = api.InstanceStatus{State: api.StateRunning, WorkDir: n.workDirs.enter(r.Assignment)}
	}
	return r
}
