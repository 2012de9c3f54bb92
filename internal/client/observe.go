package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"terraform-provider-rh/internal/api"
)

// DetailedStatus is Status with each waveform's edges and each filer's history.
func (c *Client) DetailedStatus(ctx context.Context) (api.Status, error) {
	return Call[api.Status](ctx, c, http.MethodGet, "/v1/status?detail=true", nil)
}

// StatusAbout is Status with only the named waveform, the named node (all for ""), or the filers and licence pools.
// A domain of release 0.1.0 gives all of it.
func (c *Client) StatusAbout(ctx context.Context, kind api.Kind, name string) (api.Status, error) {
	return Call[api.Status](ctx, c, http.MethodGet, "/v1/status?"+url.Values{"about": {string(kind)}, "name": {name}}.Encode(), nil)
}

// Metrics measures a waveform's components.
func (c *Client) Metrics(ctx context.Context, waveform string, filter api.MetricsFilter) (api.WaveformMetrics, error) {
	query := url.Values{"component": filter.Components, "metric": filter.Metrics}
	if filter.References {
		query.Set("references", "true")
	}
	return Call[api.WaveformMetrics](ctx, c, http.MethodGet, "/v1/metrics/"+url.PathEscape(waveform)+"?"+query.Encode(), nil)
}

// Flows measures the connections of a waveform, or with "" those of all. That takes a second.
func (c *Client) Flows(ctx context.Context, waveform string) ([]api.Flow, error) {
	return Call[[]api.Flow](ctx, c, http.MethodGet, "/v1/flows?"+url.Values{"waveform": {waveform}}.Encode(), nil)
}

// Events returns those after a sequence number. With wait, it waits some time
// for there to be one.
func (c *Client) Events(ctx context.Context, after uint64, wait bool) ([]api.Event, error) {
	query := url.Values{"after": {strconv.FormatUint(after, 10)}, "wait": {strconv.FormatBool(wait)}}
	return Call[[]api.Event](ctx, c, http.MethodGet, "/v1/events?"+query.Encode(), nil)
}

// Log reads a part of a component's output.
func (c *Client) Log(ctx context.Context, query api.LogQuery) (api.LogChunk, error) {
	return Call[api.LogChunk](ctx, c, http.MethodPost, "/v1/logs", query)
}

// Properties reads the named properties of a running waveform, or all.
func (c *Client) Properties(ctx context.Context, waveform string, names []string) ([]api.Reading, error) {
	return Call[[]api.Reading](ctx, c, http.MethodGet, "/v1/properties/"+url.PathEscape(waveform)+"?"+url.Values{"name": names}.Encode(), nil)
}

// Tune sets properties of a running waveform.
func (c *Client) Tune(ctx context.Context, waveform string, tuning api.Tuning) error {
	_, err := Call[struct{}](ctx, c, http.MethodPut, "/v1/properties/"+url.PathEscape(waveform), tuning)
	return err
}
