package node

import (
	"encoding/json"
	"errors"
	"fmt"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

func (r record) adoptee() process.Identity {
	return process.Identity{PID: r.Adopt.PID, Start: r.Adopt.Start}
}

// foreign reports whether the instance's process is still the one that was adopted.
func (r record) foreign() bool {
	return r.Adopt != nil && r.Boot == r.Adopt.Boot && r.Process == r.adoptee()
}

// prepareAdoption makes sure that the process is the one that was planned, and keeps
// its environment. It is not touched, and a tombstone does not reach it yet.
func (n *Node) prepareAdoption(r record) error {
	if r.Adopt.Boot != n.Facts.Machine || !r.adoptee().Alive() {
		return fmt.Errorf("pid %d is gone, or is another process now", r.Adopt.PID)
	}
	census, err := n.census()
	if err != nil {
		return err
	}
	if refusal := census.Refusal(r.Adopt.PID); refusal != "" {
		return fmt.Errorf("pid %d %s", r.Adopt.PID, refusal)
	}
	if r.Hosted() {
		return nil
	}
	env, err := r.adoptee().Environment()
	if err != nil {
		return err
	}
	return n.environments.keep(r.Inherits, env)
}

// adopt takes the place of the first launch. If the process has ended since it was
// checked, that is an exit like any other.
func (o *owner) adopt() {
	r := o.snapshot()
	var p *process.Process
	if !r.Hosted() {
		p = o.node.tracker.TakeOver(r.adoptee(), r.ID)
		o.noteInLog(fmt.Sprintf("rh-agent: adopted pid %d. Until it is restarted, its output goes where it went before.\n", p.PID))
	}
	o.update(func(r *record) {
		r.Status.State, r.Launched, r.Boot = api.StateRunning, true, r.Adopt.Boot
		if o.process = p; r.Hosted() {
			r.HostProcess = r.adoptee()
		} else {
			r.Process = r.adoptee()
		}
		if r.SpeaksCORBA() {
			r.Status.IOR, r.Status.Started, r.WasStarted = r.Adopt.Reference, r.Adopt.Started, r.Adopt.Started
			r.Session = session{Adopted: true, Presumed: r.Adopt.Links, Configured: true, Values: map[string]json.RawMessage{}}
			for _, property := range r.Launch.Properties {
				r.Session.Values[property.ID] = property.Value
			}
		}
	})
	o.log("component adopted", "pid", r.Adopt.PID)
	o.node.wakeAll()
}

func (o *owner) noteInLog(text string) {
	log, offset, err := o.output.Open(o.node.Account.UID)
	if err == nil {
		_, err = log.WriteString(text)
		err = errors.Join(err, log.Close())
	}
	if err != nil {
		o.log("cannot write to the component's log", "error", err)
	}
	o.update(func(r *record) { r.LogOffset = offset })
}
