package domain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/internal/api"
)

// retryWait is how long a retryable refusal is held back in case it clears.
const retryWait = time.Second

// Submit accepts a change exactly as it was planned, or refuses it. The key
// makes it safe to send twice.
func (d *Domain) Submit(ctx context.Context, key string, change api.Change) (api.Operation, error) {
	if err := checkOperationKey(key); err != nil {
		return api.Operation{}, err
	}
	if err := invalid(change.Validate(nil)); err != nil {
		return api.Operation{}, err
	}
	if change.Secret != nil {
		err := cmp.Or(invalid(api.CheckSecretValue(change.SecretValue)), d.checkTakesSecrets(change.Proposal))
		if err != nil {
			return api.Operation{}, err
		}
	}
	hashes := bundlesOf(change)
	defer d.bundles.Hold(hashes...)()
	err := d.prepare(ctx, &change)

	d.lockWhenReady(ctx)
	defer d.unlock()
	// One that is sent a second time needs no checks, which its own effects would fail.
	operation, repeated := d.core.Operation(key)
	if repeated {
		return committed(d, operation, nil)
	}
	if err == nil {
		operation, err = d.submit(ctx, key, change)
	}
	_, refused := errors.AsType[*api.Error](err)
	for _, hash := range hashes {
		d.core.RenewUpload(hash)
		if err == nil || refused && !retryable(err) {
			d.core.EndUpload(hash)
		}
	}
	return operation, err
}

// bundlesOf lists each bundle of a change once.
func bundlesOf(change api.Change) []string {
	return slices.Compact(slices.Sorted(maps.Values(change.Bundles())))
}

// prepare makes the checks that read files or ask nodes, and so hold no lock.
func (d *Domain) prepare(ctx context.Context, change *api.Change) error {
	if change.Waveform == nil {
		return d.bundles.CheckUploaded(change.Spec)
	}
	if err := d.checkPossession(auth.CallerOf(ctx), *change.Waveform); err != nil {
		return err
	}
	if err := d.bundles.CheckUploaded(change.Spec); err != nil || change.Takeover == nil {
		return err
	}
	return cmp.Or(d.bundles.CheckUploaded(change.Takeover.Spec), d.inspectTakeover(ctx, &change.Proposal))
}

func checkOperationKey(key string) error {
	if !api.ValidName(key) {
		return api.Errorf(api.CodeInvalid, "an operation needs a key of %s", api.NameRule)
	}
	return nil
}

func (d *Domain) submit(ctx context.Context, key string, change api.Change) (api.Operation, error) {
	return d.begin(ctx, key, func() error {
		err := d.core.Submit(key, change)
		if err == nil && change.Waveform != nil && change.Prior.ID == "" {
			d.backlog.quiet, d.backlog.commits = 0, 0
		}
		return err
	})
}

// begin repeats a request while its refusal may soon clear, and returns its operation once that is stored.
func (d *Domain) begin(ctx context.Context, key string, request func() error) (api.Operation, error) {
	var err error
	d.waitFor(ctx, retryWait, func() bool {
		err = d.act(ctx, request)
		return !retryable(err)
	})
	if err != nil {
		return api.Operation{}, err
	}
	operation, _ := d.core.Operation(key)
	return committed(d, operation, nil)
}

func retryable(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Retryable
}

// Operation returns the progress of a change, after a wait for its end.
func (d *Domain) Operation(ctx context.Context, key string) (api.Operation, error) {
	d.lock()
	defer d.unlock()
	d.waitFor(ctx, retryWait, func() bool { return !d.core.IsUnderWay(key) })
	operation, known := d.core.Operation(key)
	if !known {
		return operation, api.Errorf(api.CodeNotFound, "the domain has no record of that operation")
	}
	return committed(d, operation, nil)
}

// Tune sets properties of running components. If one refuses its value, all are taken back.
func (d *Domain) Tune(ctx context.Context, name string, values api.Tuning) error {
	d.lockWhenReady(ctx)
	defer d.unlock()
	components, err := d.awaitComponents(ctx, name, values)
	if err != nil {
		return err
	}
	for _, component := range components {
		defer d.takeTurn(turn{waveform: name, component: component})()
	}
	var tuning *core.Tuning
	err = d.act(ctx, func() (err error) {
		tuning, err = d.core.Tune(name, values)
		return err
	})
	if err != nil {
		return err
	}
	failure, err := d.awaitTuning(ctx, tuning)
	if failure != nil && d.core.UndoTuning(tuning) {
		_, err = d.awaitTuning(ctx, tuning)
	}
	return cmp.Or(err, failure)
}

// awaitComponents returns the components that the values are for, once none of them is being tuned.
func (d *Domain) awaitComponents(ctx context.Context, waveform string, values api.Tuning) ([]string, error) {
	for {
		components := d.core.TunedComponents(waveform, values)
		busy := slices.IndexFunc(components, func(name string) bool { return d.turns[turn{waveform: waveform, component: name}] != nil })
		if busy < 0 {
			return components, nil
		}
		if err := d.awaitTurn(ctx, turn{waveform: waveform, component: components[busy]}); err != nil {
			return nil, err
		}
	}
}

// awaitTuning returns what the components have to say against it, or the store's error.
func (d *Domain) awaitTuning(ctx context.Context, tuning *core.Tuning) (failure, err error) {
	if err := d.commit(); err != nil {
		return nil, err
	}
	d.waitFor(ctx, longPoll, func() (answered bool) {
		answered, failure = d.core.TuningOutcome(tuning)
		return answered
	})
	return failure, nil
}

// EndUnmanaged orders the end of the unmanaged components under a waveform's name, and waits for it.
func (d *Domain) EndUnmanaged(ctx context.Context, waveform string) error {
	d.lockWhenReady(ctx)
	defer d.unlock()
	if err := d.act(ctx, func() error { return d.core.EndUnmanaged(waveform) }); err != nil {
		return err
	}
	if err := d.commit(); err != nil {
		return err
	}
	d.waitFor(ctx, 2*api.DefaultStopTimeout, func() bool { return !d.core.IsEnding(waveform) })
	if d.core.IsEnding(waveform) {
		return api.Errorf(api.CodeNotReady, "the order stands, but not every node has confirmed it yet")
	}
	return nil
}
