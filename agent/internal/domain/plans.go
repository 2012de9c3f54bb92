package domain

import (
	"cmp"
	"context"
	"errors"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

func invalid(problems []api.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	return &api.Error{Code: api.CodeInvalid, Problem: problems[0]}
}

// Preview says what a proposal would do, after what its run has planned so far.
// It changes nothing but memos.
func (d *Domain) Preview(ctx context.Context, request api.PreviewRequest) (api.Preview, error) {
	if !api.ValidName(request.Run) {
		return api.Preview{}, api.Errorf(api.CodeInvalid, "a preview needs a run id of %s", api.NameRule)
	}
	if request.Invocation != "" && !api.ValidName(request.Invocation) {
		return api.Preview{}, api.Errorf(api.CodeInvalid, "the invocation of a preview must be %s", api.NameRule)
	}
	if err := cmp.Or(invalid(request.Validate(request.Unknown)), d.checkTakesSecrets(request.Proposal)); err != nil {
		return api.Preview{}, err
	}
	if err := d.inspectTakeover(ctx, &request.Proposal); err != nil {
		return api.Preview{}, err
	}
	d.probePorts(ctx, request)
	mayApply := auth.CallerOf(ctx).Role != token.Planner
	unchecked, _ := inquire(ctx, d, func() (core.Inquiry[[]api.Warning], error) { return d.core.CheckHardware(request, mayApply), nil }) // Neither step can fail.
	d.lockWhenReady(ctx)
	defer d.unlock()
	if err := d.awaitFirstTurn(ctx, request.Run); err != nil {
		return api.Preview{}, err
	}
	var attempt schedule.Attempt
	for {
		// Each resource of a run must see where those before it went.
		if err := d.awaitTurn(ctx, turn{run: request.Run}); err != nil {
			return api.Preview{}, err
		}
		preview, err := d.previewInTurn(ctx, request, &attempt)
		if !errors.Is(err, schedule.ErrUnfinished) {
			if request.Radio != nil {
				d.broadcast() // A waveform may be waiting for it, and an unchanged radio leads to no commit.
			}
			preview.Warnings = append(preview.Warnings, unchecked...)
			return committed(d, preview, err)
		}
		d.waitOn(ctx, d.changed, attempt.RetryAt)
	}
}

// previewInTurn keeps the other previews of the run waiting, until this one has its answer or waits for them.
func (d *Domain) previewInTurn(ctx context.Context, request api.PreviewRequest, attempt *schedule.Attempt) (api.Preview, error) {
	var preview api.Preview
	defer d.takeTurn(turn{run: request.Run})()
	err := d.repeatWithSearches(ctx, attempt, func(attempt *schedule.Attempt) error {
		err := auth.CallerOf(ctx).Ended()
		if err == nil {
			attempt.SiblingsWait = d.unseenPreviews[request.Run] > 0
			preview, err = d.core.Preview(request, attempt)
		}
		return err
	})
	return preview, err
}

// awaitFirstTurn counts a preview as unseen while another of its run keeps it from the core.
func (d *Domain) awaitFirstTurn(ctx context.Context, run string) error {
	d.unseenPreviews[run]++
	err := d.awaitTurn(ctx, turn{run: run})
	d.unseenPreviews[run]--
	if d.unseenPreviews[run] == 0 {
		delete(d.unseenPreviews, run)
	}
	return err
}

// WhatIf places waveforms together, as a plan would. It leaves no memo.
func (d *Domain) WhatIf(ctx context.Context, q api.Question) (api.Verdict, error) {
	if err := invalid(q.Validate()); err != nil {
		return api.Verdict{}, err
	}
	d.lockWhenReady(ctx)
	defer d.unlock()
	var verdict api.Verdict
	err := d.repeatWithSearches(ctx, new(schedule.Attempt), func(attempt *schedule.Attempt) (err error) {
		verdict, err = d.core.WhatIf(q, attempt)
		return err
	})
	return verdict, err
}
