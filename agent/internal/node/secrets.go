package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/secrets"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// openSecrets never fails, as most components need no secret, and the others can fetch theirs again.
func (n *Node) openSecrets() {
	var err error
	n.secrets, err = secrets.Open(n.Dir)
	if err != nil {
		n.Log.Error("some of the node's secrets are lost, and are fetched again when they are needed", "error", err)
	}
	_ = secrets.MakeFilesRoot() // A launch that needs it tries again, and reports the error.
}

// fetchSecrets asks the domain even if the node has them, as a secret may have been made anew with the same ref.
func (n *Node) fetchSecrets(ctx context.Context, a model.Assignment) error {
	if !a.HasSecrets() {
		return nil
	}
	fetched, err := nodeclient.Secrets(ctx, n.Domain, a.Waveform, a.ID)
	if err != nil {
		return err
	}
	return markNotRecorded(n.secrets.Update(a.Waveform, func(values secrets.Values) { maps.Copy(values, fetched.Values) }))
}

// prepareSecrets comes before each launch.
func (n *Node) prepareSecrets(ctx context.Context, a model.Assignment) supervise.Done {
	var err error
	if slices.ContainsFunc(a.SecretUses(), func(use api.SecretUse) bool { return n.secrets.Of(a.Waveform)[use.Ref] == "" }) {
		err = n.fetchSecrets(ctx, a)
	}
	if err == nil {
		err = n.secrets.WriteFiles(a, n.Account.UID)
	}
	switch {
	case errors.Is(err, client.ErrUnreachable):
		return later("is waiting for the domain to send its secrets again, as the node has lost them", err)
	case errors.Is(err, errNotRecorded):
		return later("is waiting to be launched, as "+err.Error(), err)
	case err != nil:
		return supervise.Failure(fmt.Errorf("its secrets cannot be given to it: %w", err))
	}
	return supervise.Done{}
}

func (n *Node) removeSecretFiles(r supervise.Record) {
	err := n.secrets.RemoveFiles(r.Assignment)
	if err != nil {
		n.logAbout(r, "cannot remove the secret files", "error", err)
	}
}

// forgetSecrets drops the values that no instance of a waveform needs. In a rotation the old
// value stays until the new one has been launched, so that both are masked in that launch's log.
func (n *Node) forgetSecrets(waveform string) error {
	if n.secrets.Of(waveform) == nil {
		return nil
	}
	return n.secrets.Update(waveform, func(values secrets.Values) {
		needed, launching := map[api.SecretRef]bool{}, map[string]bool{}
		for _, in := range n.allInstances() {
			r := in.record()
			if r.Waveform != waveform {
				continue
			}
			unlaunched := slices.Contains([]api.State{api.StatePending, api.StateFetched, api.StateStaged}, r.Status.State) || r.Launched && r.Process.PID == 0
			for _, use := range r.SecretUses() {
				needed[use.Ref] = true
				launching[use.Ref.Spec().Name] = launching[use.Ref.Spec().Name] || unlaunched && !r.Hosted()
			}
		}
		maps.DeleteFunc(values, func(ref api.SecretRef, _ string) bool { return !needed[ref] && !launching[ref.Spec().Name] })
	})
}

func (n *Node) pruneSecrets() (err error) {
	for _, waveform := range n.secrets.Waveforms() {
		err = errors.Join(err, n.forgetSecrets(waveform))
	}
	return err
}

// maskSecrets is for the result of any action, since a check or a call can quote the component.
func (n *Node) maskSecrets(waveform string, done supervise.Done) supervise.Done {
	values := n.secrets.Of(waveform)
	done.Cause, done.ConnectCause, done.Output = values.Mask(done.Cause), values.Mask(done.ConnectCause), values.Mask(done.Output)
	if done.Err != nil && len(values) > 0 {
		done.Err = errors.New(values.Mask(done.Err.Error()))
	}
	return done
}
