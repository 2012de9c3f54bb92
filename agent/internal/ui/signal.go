package ui

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/agent/internal/spectrum"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/property"
)

// Signals is what the page needs of a domain to show a port's spectrum.
type Signals interface {
	CallComponent(ctx context.Context, waveform string, call api.Call) (api.CallReply, error)
	Tap(ctx context.Context, waveform string, tap api.Tap) (*client.Stream, error)
}

func routeSignals(ctx context.Context, routes *http.ServeMux, domain Signals) {
	routes.Handle("GET /api/outputs", answer(func(ctx context.Context, r *http.Request) (any, error) {
		return outputs(ctx, sca.Remote{Domain: domain, Waveform: r.FormValue("waveform"), Component: r.FormValue("component")})
	}))
	watched := &spectra{ctx: ctx, domain: domain}
	routes.Handle("GET /api/spectrum", answer(watched.next))
}

// outputs lists what can be tapped of a component. A FRONTEND device's port is listed once for each tuner that is allocated.
func outputs(ctx context.Context, component sca.Remote) ([]api.Tap, error) {
	ports, err := component.Ports(ctx)
	if err != nil {
		return nil, err
	}
	taps, allocations := []api.Tap{}, controllers(ctx, component)
	if allocations == nil {
		allocations = []string{""}
	}
	for _, port := range ports {
		if portType, _ := bulkio.TypeOf(port.Interface); !port.Uses() || !portType.HasSamples() {
			continue
		}
		for _, id := range allocations {
			taps = append(taps, api.Tap{Component: component.Component, Port: port.Name, Allocation: id})
		}
	}
	return taps, nil
}

// controllers returns the allocation that controls each tuner. The query fails for a component that has no tuners.
func controllers(ctx context.Context, component sca.Remote) (ids []string) {
	values, _ := component.Query(ctx, property.TunerStatusID)
	for _, value := range values {
		status, _ := value.JSON(api.Property{})
		for _, tuner := range property.TunerStatuses(status) {
			if len(tuner.AllocationIDs) > 0 {
				ids = append(ids, tuner.AllocationIDs[0])
			}
		}
	}
	return ids
}

// spectra keeps a tap open for each view, for as long as that keeps asking. The browser asks for each spectrum,
// and is not sent a stream of them, so that one which is closed, hidden or frozen lets go of the port.
type spectra struct {
	ctx    context.Context
	domain Signals
	// idle has a *view by its query, except while a request is using it.
	idle sync.Map
}

type view struct {
	stream  *client.Stream
	reports *bufio.Reader
	close   context.CancelFunc
	expiry  *time.Timer
}

func (s *spectra) next(ctx context.Context, r *http.Request) (any, error) {
	key := r.URL.RawQuery
	v, err := s.take(ctx, r)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, v.close)()
	_, _ = v.stream.Write([]byte{0}) // If this fails, so does the read.
	report, err := v.reports.ReadBytes('\n')
	if err != nil {
		v.close()
		return nil, fmt.Errorf("the tap has broken off: %w", err)
	}
	v.expiry = time.AfterFunc(spectrum.Patience, func() {
		s.idle.CompareAndDelete(key, v)
		v.close()
	})
	s.idle.Store(key, v)
	return json.RawMessage(report), nil
}

// take returns the view that a request continues, or else opens one.
func (s *spectra) take(ctx context.Context, r *http.Request) (*view, error) {
	kept, found := s.idle.LoadAndDelete(r.URL.RawQuery)
	if found && kept.(*view).expiry.Stop() {
		return kept.(*view), nil
	}
	open, closeTap := context.WithCancel(s.ctx)
	defer context.AfterFunc(ctx, closeTap)()
	tap := api.Tap{Component: r.FormValue("component"), Port: r.FormValue("port"), Allocation: r.FormValue("allocation"), Form: api.TapSpectrum}
	stream, err := s.domain.Tap(open, r.FormValue("waveform"), tap)
	if err != nil {
		closeTap()
		return nil, err
	}
	return &view{stream: stream, reports: bufio.NewReader(stream), close: closeTap}, nil
}
