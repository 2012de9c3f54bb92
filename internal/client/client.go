// Package client calls a domain, through any of its agents.
package client

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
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
	endpoints *Endpoints
	authority string
	bearer    string
	link      *link
	http      *retryablehttp.Client
	// uploads holds a *sync.Mutex for the hash of each bundle.
	uploads *sync.Map
}

// failoverRetries take some 15 s, and so outlast the election of a leader.
const failoverRetries = 10

// WithToken returns a client for the agents at HOST:PORT, with commas between several.
func WithToken(addresses string, t token.Token) *Client {
	c := ForNode(NewEndpoints(addresses), t.Authority)
	c.bearer, c.http.RetryMax = t.Text(), 4
	if len(c.endpoints.list()) > 1 {
		c.http.RetryMax = failoverRetries
	}
	return c
}

// ForNode returns the client of a node, which is yet to Present its certificate.
// It does not retry: a node repeats its calls anyway, with fresher content.
func ForNode(endpoints *Endpoints, authority string) *Client {
	c := &Client{endpoints: endpoints, authority: authority, link: &link{}, uploads: &sync.Map{}}
	c.link.use(endpoints, pinnedTLS(authority))
	c.http = newSender(c.link)
	return c
}

// newSender returns one that does not retry until its RetryMax is set.
func newSender(l *link) *retryablehttp.Client {
	return &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: l},
		RetryWaitMin: 200 * time.Millisecond,
		RetryWaitMax: 2 * time.Second,
		Backoff:      retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, _ *http.Response, err error) (bool, error) {
			return err != nil && ctx.Err() == nil && !errors.Is(err, ErrWrongAuthority), nil
		},
	}
}

// Present has later calls made with the certificate.
func (c *Client) Present(certificate tls.Certificate) { c.PresentTo(c.authority, certificate) }

// PresentTo is Present, and has those calls trust only the CA with that fingerprint.
func (c *Client) PresentTo(authority string, certificate tls.Certificate) {
	config := pinnedTLS(authority)
	config.Certificates = []tls.Certificate{certificate}
	c.link.use(c.endpoints, config)
}

// Call sends in as JSON, unless it is nil, and returns the decoded answer.
func Call[Out any](ctx context.Context, c *Client, method, path string, in any) (Out, error) {
	answer, err := c.stream(ctx, method, path, in)
	if err != nil {
		return *new(Out), err
	}
	return decode[Out](ctx, c, answer)
}

// decode reads an answer as JSON, and closes it.
func decode[Out any](ctx context.Context, c *Client, answer io.ReadCloser) (Out, error) {
	var out Out
	defer answer.Close()
	if err := json.NewDecoder(answer).Decode(&out); err != nil {
		return out, c.Explain(ctx, err)
	}
	return out, nil
}

func (c *Client) stream(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	if in == nil {
		return c.send(ctx, method, path, nil)
	}
	body, err := Encode(in)
	if err != nil {
		return nil, err
	}
	return c.send(ctx, method, path, body)
}

// Encode returns the body of a request, unless it is too long for the domain.
func Encode(in any) ([]byte, error) {
	body, err := json.Marshal(in)
	if len(body) > api.MaxRequestBytes {
		return nil, api.Errorf(api.CodeTooLarge, "the request is %d bytes long, and the limit is %d MiB", len(body), api.MaxRequestBytes>>20)
	}
	return body, err
}

func (c *Client) send(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, method, "https://domain"+path, body)
	if err != nil {
		return nil, err
	}
	c.authorize(request.Request)
	response, err := c.http.Do(request)
	return c.bodyOf(ctx, response, err)
}

func (c *Client) authorize(request *http.Request) {
	if c.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+c.bearer)
	}
}

// bodyOf returns the body of an answer, or the reason why the request failed.
func (c *Client) bodyOf(ctx context.Context, response *http.Response, err error) (io.ReadCloser, error) {
	if err != nil {
		return nil, c.Explain(ctx, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &api.Error{}
	if err := json.NewDecoder(response.Body).Decode(refusal); err != nil || refusal.Code == "" {
		return nil, fmt.Errorf("the agent at %s answered %s", c.endpoints, response.Status)
	}
	return nil, refusal
}

// Explain puts a failure below HTTP into the user's terms.
func (c *Client) Explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrWrongAuthority):
		return fmt.Errorf("the server at %s is not trusted: %w. The token belongs to another domain, or the endpoint does",
			c.endpoints, ErrWrongAuthority)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return fmt.Errorf("%w at %s: it closed the connection, as a node does that cannot reach its domain", ErrUnreachable, c.endpoints)
	}
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%w at %s: %w. Check that rh-agent serve is running there", ErrUnreachable, c.endpoints, err)
}
