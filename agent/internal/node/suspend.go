package node

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

const (
	licenseTimeout = time.Minute
	// suspensionPoll is how often a suspended job looks at its orders, and tries a failed command again.
	suspensionPoll = time.Second
	// thawGrace is how long after SIGCONT a sample may still show the job stopped.
	thawGrace = 3 * gpp.SamplePeriod
)

// frost is how far a job's suspension has got. It is recorded before each step.
type frost struct {
	// Order is the one that it was stopped under.
	Order api.Suspension `json:"order"`
	// Told are the pools whose release_command has been begun, and Released those for which it succeeded.
	Told     []string `json:"told,omitempty"`
	Released []string `json:"released,omitempty"`
	// Trouble is the last failure of a command.
	Trouble string `json:"trouble,omitempty"`
}

func (f *frost) allReleased() bool {
	return f != nil && len(f.Order.Licenses) > 0 && len(f.Released) == len(f.Order.Licenses)
}

// correctedBy returns its order with the commands of a later one.
func (f *frost) correctedBy(later api.Suspension) api.Suspension {
	order := f.Order
	order.Env, order.Licenses = later.Env, slices.Clone(order.Licenses)
	for i, loan := range order.Licenses {
		for _, now := range later.Licenses {
			if now.Pool == loan.Pool {
				order.Licenses[i].ReleaseCommand, order.Licenses[i].AcquireCommand = now.ReleaseCommand, now.AcquireCommand
			}
		}
	}
	return order
}

// wantsFrost lets a job go on when the domain has been away too long, unless
// another may have its licences by now.
func (o *owner) wantsFrost(r record) bool {
	if r.Suspension == nil || r.Suspension.Lifted || r.Status.State.Over() {
		return false
	}
	return r.Frost.allReleased() || time.Since(o.node.lastContact()) < r.Suspension.Patience
}

// keepSuspension brings the job to the state that is wanted.
func (o *owner) keepSuspension(ctx context.Context) {
	if r := o.snapshot(); r.Frost != nil && r.Suspension != nil {
		if order := r.Frost.correctedBy(*r.Suspension); !reflect.DeepEqual(order, r.Frost.Order) {
			o.changeFrost(func(f *frost) { f.Order = order })
		}
	}
	switch r := o.snapshot(); {
	case o.wantsFrost(r):
		o.freeze(ctx, r)
	case r.Frost != nil:
		o.thaw(ctx, r)
	}
}

func (o *owner) freeze(ctx context.Context, r record) {
	if r.Frost == nil {
		o.log("job suspended", "pid", r.Process.PID)
		o.changeFrost(func(f *frost) { f.Order = *r.Suspension })
	}
	// Again if somebody has continued it, or an agent died before the signal.
	o.mu.Lock()
	seenStopped := o.reading.Paused
	o.mu.Unlock()
	if o.process != nil && (r.Frost == nil || !seenStopped) {
		o.process.Suspend()
	}
	for _, loan := range o.snapshot().Frost.Order.Licenses {
		if slices.Contains(o.snapshot().Frost.Released, loan.Pool) {
			continue
		}
		o.changeFrost(func(f *frost) { f.Told = append(without(f.Told, loan.Pool), loan.Pool) })
		if o.tellLicenseServer(ctx, "release_command", loan.ReleaseCommand, loan) {
			o.changeFrost(func(f *frost) { f.Released = append(without(f.Released, loan.Pool), loan.Pool) })
		}
	}
}

// thaw leaves the job stopped until it has all its licences again.
func (o *owner) thaw(ctx context.Context, r record) {
	for _, loan := range r.Frost.Order.Licenses {
		if !slices.Contains(r.Frost.Told, loan.Pool) || r.Status.State.Over() {
			continue
		}
		// One whose release failed most likely has them still, and must not stay frozen for that.
		if !o.tellLicenseServer(ctx, "acquire_command", loan.AcquireCommand, loan) && slices.Contains(r.Frost.Released, loan.Pool) {
			return
		}
		o.changeFrost(func(f *frost) { f.Told, f.Released = without(f.Told, loan.Pool), without(f.Released, loan.Pool) })
	}
	if o.process != nil {
		o.process.Continue()
	}
	o.log("job resumed", "pid", r.Process.PID)
	o.update(func(r *record) { r.Frost, o.thawed = nil, time.Now() })
}

// changeFrost works on a copy, as snapshots share the old one.
func (o *owner) changeFrost(change func(*frost)) {
	o.update(func(r *record) {
		r.Frost = new(api.Value(r.Frost, frost{}))
		change(r.Frost)
	})
	o.save()
}

func without(pools []string, pool string) []string {
	return slices.DeleteFunc(slices.Clone(pools), func(other string) bool { return other == pool })
}

func (o *owner) tellLicenseServer(ctx context.Context, attribute string, command []string, loan api.Loan) (ok bool) {
	if command == nil {
		return true
	}
	r := o.snapshot()
	env := map[string]string{
		api.VarWaveform: r.Waveform, api.VarComponent: r.Component, api.VarNode: o.node.Name,
		api.VarPID: strconv.Itoa(r.Process.PID), api.VarLicense: loan.Pool, api.VarLicenseCount: strconv.FormatInt(loan.Count, 10),
	}
	maps.Copy(env, r.Frost.Order.Env)
	ctx, done := o.interruptible(ctx)
	defer done()
	ctx, cancel := context.WithTimeoutCause(ctx, licenseTimeout, fmt.Errorf("it did not end within %s", licenseTimeout))
	defer cancel()
	trouble := ""
	if _, err := process.RunHook(ctx, o.node.Account, command, env); err != nil {
		trouble = fmt.Sprintf("the %s of licence %s failed: %.300s", attribute, loan.Pool, err)
	}
	if trouble != r.Frost.Trouble {
		o.log("the job's licence trouble has changed", "trouble", trouble)
		o.changeFrost(func(f *frost) { f.Trouble = trouble })
	}
	return trouble == ""
}

// thawForShutdown keeps a job from staying frozen behind an agent that may not come back.
func (o *owner) thawForShutdown() {
	if r := o.snapshot(); r.Frost != nil && len(r.Frost.Told) == 0 && !r.Ending {
		o.thaw(context.Background(), r) // no command is left to run
		o.save()
	}
}
