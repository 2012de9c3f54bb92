package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// rollbackGrace is how long past its timeout Apply waits for a rollback, so
// that it can say how things ended.
const rollbackGrace = time.Minute

// Status describes the whole domain.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return Call[api.Status](ctx, c, http.MethodGet, "/v1/status", nil)
}

// Read returns a resource, after a short wait for a roll-out of it to end.
func (c *Client) Read(ctx context.Context, kind api.Kind, name string) (api.Resource, error) {
	return Call[api.Resource](ctx, c, http.MethodGet, "/v1/resources/"+string(kind)+"/"+url.PathEscape(name), nil)
}

// Preview says what a proposal would do.
func (c *Client) Preview(ctx context.Context, request api.PreviewRequest) (api.Preview, error) {
	return Call[api.Preview](ctx, c, http.MethodPost, "/v1/previews", request)
}

// Submit returns once the domain has stored a change, and does not wait for its
// roll-out. The key makes it safe to repeat.
func (c *Client) Submit(ctx context.Context, key string, change api.Change) (api.Operation, error) {
	return Call[api.Operation](ctx, c, http.MethodPut, "/v1/operations/"+key, change)
}

// WhatIf says whether waveforms would fit, and where.
func (c *Client) WhatIf(ctx context.Context, question api.Question) (api.Verdict, error) {
	return Call[api.Verdict](ctx, c, http.MethodPost, "/v1/questions", question)
}

// EndUnmanaged ends the components under a waveform's name that the domain has
// no record of.
func (c *Client) EndUnmanaged(ctx context.Context, waveform string) error {
	_, err := Call[struct{}](ctx, c, http.MethodDelete, "/v1/unmanaged/"+url.PathEscape(waveform), nil)
	return err
}

// Apply carries out a change and waits for its end. Until change.Timeout it
// waits out retryable refusals, and restarts of the domain. With an error, a Ref
// in the Operation means that the domain accepted the change and carries on.
func (c *Client) Apply(ctx context.Context, change api.Change) (api.Operation, error) {
	return c.ApplyWithProgress(ctx, change, func(string) {})
}

// ApplyWithProgress is Apply, and tells about once a second what the change is waiting for.
func (c *Client) ApplyWithProgress(ctx context.Context, change api.Change, tell func(waiting string)) (api.Operation, error) {
	key, timeout := rand.Text(), change.Timeout
	deadline := time.Now().Add(timeout)

	var operation api.Operation
	for {
		var err error
		change.Timeout = time.Until(deadline)
		if operation, err = c.Submit(ctx, key, change); err == nil {
			break
		}
		if !WorthRepeating(err) || !wait.For(ctx, 100*time.Millisecond) {
			return operation, err
		}
		if time.Now().After(deadline) {
			return operation, fmt.Errorf("%w\n\nThat was still so at the timeout of %s", err, timeout)
		}
		tell("the domain to accept the change (" + err.Error() + ")")
	}

	ctx, cancel := context.WithDeadline(ctx, deadline.Add(rollbackGrace))
	defer cancel()
	if change.Empty() {
		// A destroy is never taken back, so there is nothing more to wait for.
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	for !operation.Done {
		if operation.Waiting != "" {
			tell(operation.Waiting)
		}
		progress, err := Call[api.Operation](ctx, c, http.MethodGet, "/v1/operations/"+key, nil)
		// While etcd is full the operation is only in memory, so a new leader lacks it.
		if change.Empty() && api.HasCode(err, api.CodeNotFound) {
			progress, err = c.Submit(ctx, key, change)
		}
		switch {
		case err == nil:
			operation = progress
		case ctx.Err() != nil:
			return operation, unfinished(operation)
		case !WorthRepeating(err):
			return operation, err
		default:
			operation.Waiting = "contact with the domain (" + err.Error() + ")"
		}
	}
	return operation, nil
}

// WorthRepeating reports whether the same call may succeed after a wait.
func WorthRepeating(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Retryable || errors.Is(err, ErrUnreachable)
}

func unfinished(operation api.Operation) error {
	message := "stopped waiting for " + operation.Waiting + ". The domain carries on by itself, and the next plan shows the outcome"
	if operation.Failure != nil {
		message = operation.Failure.Message + "\n\nThe rollback is not finished: " + message
	}
	return errors.New(message)
}
