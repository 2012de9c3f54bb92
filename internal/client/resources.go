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
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/wait"
)

// leastRollbackWait is the least time past its timeout that a change's rollback is waited for, so
// that the caller can say how things ended. A rollback in batches may take as long as the change did.
const leastRollbackWait = time.Minute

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
// uploaded has the change's files, in case the domain asks for them again.
func (c *Client) ApplyWithProgress(ctx context.Context, change api.Change, tell func(waiting string), uploaded ...bundle.Source) (api.Operation, error) {
	key, overtime := rand.Text(), max(change.Timeout, leastRollbackWait)
	if change.Waveform != nil {
		overtime += change.Waveform.Watch()
	}
	if change.Empty() {
		overtime = 0 // A destroy is never taken back, so there is nothing more to wait for.
	}
	return c.carryOut(ctx, operationRequest{key: key, timeout: change.Timeout, overtime: overtime, isDestroy: change.Empty(), tell: tell,
		begin: func(ctx context.Context, left time.Duration) (api.Operation, error) {
			change.Timeout = left
			return c.submitWithFiles(ctx, key, change, uploaded)
		},
	})
}

// submitWithFiles uploads the files once more if need be. A domain that has restarted, or has
// another leader, no longer knows which files a token with a prefix has uploaded.
func (c *Client) submitWithFiles(ctx context.Context, key string, change api.Change, uploaded []bundle.Source) (api.Operation, error) {
	operation, err := c.Submit(ctx, key, change)
	if !api.HasCode(err, api.CodeNotUploaded) {
		return operation, err
	}
	err = c.UploadAll(ctx, uploaded)
	if err != nil {
		return api.Operation{}, err
	}
	return c.Submit(ctx, key, change)
}

// UploadAll sends the files of a change. It sends each bundle once, however many components share it.
func (c *Client) UploadAll(ctx context.Context, sources []bundle.Source) error {
	sent := map[string]bool{}
	for _, source := range sources {
		if sent[source.ManifestHash] {
			continue
		}
		sent[source.ManifestHash] = true
		err := c.Upload(ctx, source)
		if err != nil {
			return err
		}
	}
	return nil
}

// Restart starts components afresh, and waits for the end of that as ApplyWithProgress does.
func (c *Client) Restart(ctx context.Context, request api.Restart, tell func(waiting string)) (api.Operation, error) {
	key := rand.Text()
	return c.carryOut(ctx, operationRequest{key: key, timeout: request.Timeout, overtime: leastRollbackWait, tell: tell,
		begin: func(ctx context.Context, left time.Duration) (api.Operation, error) {
			request.Timeout = left
			return Call[api.Operation](ctx, c, http.MethodPut, "/v1/restarts/"+key, request)
		},
	})
}

// operationRequest is an operation to begin and to wait for.
type operationRequest struct {
	key string
	// begin sends the request, with what is left of the timeout.
	begin func(ctx context.Context, left time.Duration) (api.Operation, error)
	// overtime is how long past the timeout the operation's end is waited for.
	timeout, overtime time.Duration
	isDestroy         bool
	tell              func(waiting string)
}

func (c *Client) carryOut(ctx context.Context, r operationRequest) (api.Operation, error) {
	deadline := time.Now().Add(r.timeout)
	var operation api.Operation
	for {
		var err error
		operation, err = r.begin(ctx, time.Until(deadline))
		if err == nil {
			break
		}
		if !WorthRepeating(err) || !wait.For(ctx, 100*time.Millisecond) {
			return operation, err
		}
		if time.Now().After(deadline) {
			return operation, fmt.Errorf("%w\n\nThat was still so at the timeout of %s", err, r.timeout)
		}
		r.tell("the domain to accept the change (" + err.Error() + ")")
	}

	ctx, cancel := context.WithDeadline(ctx, deadline.Add(r.overtime))
	defer cancel()
	for !operation.Done {
		if operation.Waiting != "" {
			r.tell(operation.Waiting)
		}
		progress, err := Call[api.Operation](ctx, c, http.MethodGet, "/v1/operations/"+r.key, nil)
		// While etcd is full the operation is only in memory, so a new leader lacks it.
		if r.isDestroy && api.HasCode(err, api.CodeNotFound) {
			progress, err = r.begin(ctx, time.Until(deadline))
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
