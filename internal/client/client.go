// Package client calls a domain, through any of its agents.
package client

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// ErrUnreachable means that no answer came, so the request may or may not have
// been carried out. Every call is safe to repeat.
var ErrUnreachable = errors.New("cannot reach the agent")

// Client is safe for concurrent use.
type Client struct {
	address string
	bearer  string
	http    *retryablehttp.Client
}

// WithToken returns a client for the agent at HOST:PORT.
func WithToken(address string, t token.Token) *Client {
	c := newClient(address, pinnedTLS(t.Authority))
	c.bearer = t.Text()
	return c
}

// WithCertificate returns the client of a node. It does not retry: a node
// repeats its calls anyway, with fresher content.
func WithCertificate(address, authority string, certificate tls.Certificate) *Client {
	config := pinnedTLS(authority)
	config.Certificates = []tls.Certificate{certificate}
	c := newClient(address, config)
	c.http.RetryMax = 0
	return c
}

func newClient(address string, config *tls.Config) *Client {
	return &Client{address: address, http: &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
			TLSClientConfig:     config,
			TLSHandshakeTimeout: 5 * time.Second,
			ForceAttemptHTTP2:   true,
			// Pings find a dead link under a request that is meant to wait.
			HTTP2:                 &http.HTTP2Config{SendPingTimeout: 5 * time.Second, PingTimeout: 10 * time.Second},
			ResponseHeaderTimeout: 2 * time.Minute,
			IdleConnTimeout:       time.Minute,
		}},
		RetryMax:     4,
		RetryWaitMin: 200 * time.Millisecond,
		RetryWaitMax: 2 * time.Second,
		Backoff:      retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, _ *http.Response, err error) (bool, error) {
			return err != nil && ctx.Err() == nil && !errors.Is(err, ErrWrongAuthority), nil
		},
	}}
}

// Submit returns once the domain has stored a change, and does not wait for its
// roll-out. The key makes it safe to repeat.
func (c *Client) Submit(ctx context.Context, key string, change api.Change) (api.Operation, error) {
	return call[api.Operation](ctx, c, http.MethodPut, "/v1/operations/"+key, change)
}

// call sends in as JSON, unless it is nil, and returns the decoded answer.
func call[Out any](ctx context.Context, c *Client, method, path string, in any) (Out, error) {
	var out Out
	answer, err := c.stream(ctx, method, path, in)
	if err != nil {
		return out, err
	}
	defer answer.Close()
	if err := json.NewDecoder(answer).Decode(&out); err != nil {
		return out, c.explain(ctx, err)
	}
	return out, nil
}

func (c *Client) stream(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	if in == nil {
		return c.send(ctx, method, path, nil)
	}
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	if len(body) > api.MaxRequestBytes {
		return nil, api.Errorf(api.CodeTooLarge, "the request is %d bytes long, and the limit is %d MiB", len(body), api.MaxRequestBytes>>20)
	}
	return c.send(ctx, method, path, body)
}

func (c *Client) send(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, method, "https://"+c.address+path, body)
	if err != nil {
		return nil, err
	}
	if c.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+c.bearer)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &api.Error{}
	if err := json.NewDecoder(response.Body).Decode(refusal); err != nil || refusal.Code == "" {
		return nil, fmt.Errorf("the agent at %s answered %s", c.address, response.Status)
	}
	return nil, refusal
}

// explain puts a failure below HTTP into the user's terms.
func (c *Client) explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrWrongAuthority):
		return fmt.Errorf("the server at %s is not trusted: %w. The token belongs to another domain, or the endpoint does",
			c.address, ErrWrongAuthority)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return fmt.Errorf("%w at %s: it closed the connection, as a node does that cannot reach its domain", ErrUnreachable, c.address)
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		err = cause
	}
	return fmt.Errorf("%w at %s: %w. Check that rh-agent serve is running there", ErrUnreachable, c.address, err)
}

// pause waits for d, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
