package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/internal/logview"
	"terraform-provider-rh/internal/api"
)

const (
	// patience outlasts the domain's own wait for a node that does not answer.
	patience = 8 * time.Second
	logLines = 500
	// maxMeasured is the most waveforms whose flows the page asks for at once.
	maxMeasured = 16
)

// Domain is all that the page can do, whatever its token may.
type Domain interface {
	Signals
	DetailedStatus(ctx context.Context) (api.Status, error)
	Events(ctx context.Context, after uint64, wait bool) ([]api.Event, error)
	Metrics(ctx context.Context, waveform string, filter api.MetricsFilter) (api.WaveformMetrics, error)
	Flows(ctx context.Context, waveform string) ([]api.Flow, error)
	Log(ctx context.Context, query api.LogQuery) (api.LogChunk, error)
}

func reads(domain Domain) *http.ServeMux {
	routes := http.NewServeMux()
	routes.Handle("GET /api/status", answer(func(ctx context.Context, _ *http.Request) (any, error) {
		return domain.DetailedStatus(ctx)
	}))
	routes.Handle("GET /api/events", answer(func(ctx context.Context, r *http.Request) (any, error) {
		after, err := strconv.ParseUint(cmp.Or(r.FormValue("after"), "0"), 10, 64)
		if err != nil {
			return nil, api.Errorf(api.CodeInvalid, "after must be the sequence number of an event")
		}
		return domain.Events(ctx, after, false)
	}))
	routes.Handle("GET /api/metrics", answer(func(ctx context.Context, r *http.Request) (any, error) {
		if waveform := r.FormValue("waveform"); api.ValidName(waveform) {
			return domain.Metrics(ctx, waveform, api.MetricsFilter{})
		}
		return nil, api.Errorf(api.CodeInvalid, "waveform must be the name of one")
	}))
	routes.Handle("GET /api/flows", answer(func(ctx context.Context, r *http.Request) (any, error) {
		return flows(ctx, domain, r.URL.Query()["waveform"])
	}))
	routes.Handle("GET /api/log", answer(func(ctx context.Context, r *http.Request) (any, error) {
		return tail(ctx, domain, api.LogQuery{Waveform: r.FormValue("waveform"), Component: r.FormValue("component"), Lines: logLines, Times: true})
	}))
	return routes
}

// flows measures several waveforms side by side, as each takes a second and a browser makes few requests at a time.
func flows(ctx context.Context, domain Domain, waveforms []string) ([]api.Flow, error) {
	if len(waveforms) > maxMeasured {
		return nil, api.Errorf(api.CodeInvalid, "at most %d waveforms can be measured at once", maxMeasured)
	}
	var group errgroup.Group
	measured := make([][]api.Flow, len(waveforms))
	for i, waveform := range waveforms {
		group.Go(func() (err error) {
			measured[i], err = domain.Flows(ctx, waveform)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(measured...), err
}

// logLine is a line of output, or a mark of a launch or an exit.
type logLine struct {
	Time time.Time `json:"time,omitzero"`
	Text string    `json:"text"`
	Mark bool      `json:"mark,omitempty"`
}

// tail returns the last lines of a log, and fewer of them if they do not fit into one answer.
func tail(ctx context.Context, domain Domain, query api.LogQuery) (lines []logLine, err error) {
	for {
		chunk, err := domain.Log(ctx, query)
		if err != nil || chunk.Remaining == 0 && !chunk.MoreStamps || query.Lines == 1 {
			for _, line := range logview.LinesOf(chunk) {
				lines = append(lines, logLine{line.Time, api.Printable(line.Text), line.Mark})
			}
			return lines, err
		}
		query.Lines = max(query.Lines/8, 1)
	}
}

// answer sends what read returns as JSON. A failure that is not the domain's own has no code.
func answer(read func(context.Context, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		body, err := read(ctx, r)
		w.Header().Set("Content-Type", "application/json")
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("no answer came in %s", patience)
		}
		if err != nil {
			refusal, ok := errors.AsType[*api.Error](err)
			if !ok {
				refusal = api.Errorf("", "%s", err)
			}
			body = refusal
			w.WriteHeader(http.StatusBadGateway)
		}
		_ = json.NewEncoder(w).Encode(body)
	}
}
