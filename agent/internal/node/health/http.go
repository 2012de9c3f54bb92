package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// httpClient uses no proxy and follows no redirect, so the answer is the component's own. It keeps
// no connection open, as that would block a server that takes one client at a time.
var httpClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// checkURL keeps the URL out of its errors, since it may hold a secret.
func (c *Checker) checkURL(ctx context.Context, r supervise.Record) error {
	ctx, cancel := withTimeout(ctx, r)
	defer cancel()
	url, _ := api.Expand(r.Policy.Health.URL, c.driver.Environment(r).Env)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return errors.New("its URL is not valid once the variables are expanded")
	}
	request.Header.Set("User-Agent", "rh-agent")
	response, err := httpClient.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("its URL gave no answer: %.200w", errors.Unwrap(err)))
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("its URL answered with status %d", response.StatusCode)
	}
	return nil
}
