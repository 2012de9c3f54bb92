package domain

import (
	"context"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/relay"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Read returns a resource as it is, after a wait for a roll-out of it to end.
func (d *Domain) Read(ctx context.Context, kind api.Kind, name string) (api.Resource, error) {
	resource, err := d.readAfterRollout(ctx, kind, name)
	if err == nil && !resource.Changing && resource.Waveform != nil && resource.Waveform.Assembly != nil {
		resource.Drift, err = inquire(ctx, d, func() (core.Inquiry[[]api.Drift], error) { return d.core.Drift(name), nil })
	}
	return resource, err
}

func (d *Domain) readAfterRollout(ctx context.Context, kind api.Kind, name string) (api.Resource, error) {
	d.lockWhenReady(ctx)
	defer d.unlock()
	d.waitFor(ctx, longPoll, func() bool { return !d.core.IsChanging(kind, name) })
	resource, err := d.core.Read(kind, name)
	return committed(d, resource, err)
}

// Status describes the whole domain.
func (d *Domain) Status(ctx context.Context) api.Status {
	d.lockWhenReady(ctx)
	defer d.unlock()
	return d.core.Status()
}

// StatusAbout is the part of Status that is about one kind of resource.
func (d *Domain) StatusAbout(ctx context.Context, kind api.Kind, name string) api.Status {
	d.lockWhenReady(ctx)
	defer d.unlock()
	return d.core.StatusAbout(kind, name)
}

// DetailedStatus adds to Status what only a drawing needs.
func (d *Domain) DetailedStatus(ctx context.Context) api.Status {
	d.lockWhenReady(ctx)
	defer d.unlock()
	return d.core.DetailedStatus()
}

// Events returns those after a sequence number. With wait, it waits some time
// for there to be one.
func (d *Domain) Events(ctx context.Context, after uint64, wait bool) []api.Event {
	d.lock()
	defer d.unlock()
	if after > d.core.LastEvent() {
		after = 0 // The number is from a store that has been replaced.
	}
	if wait {
		d.waitFor(ctx, longPoll, func() bool { return d.core.LastEvent() > after })
	}
	return d.core.Events(after)
}

// inquire takes the two steps of an inquiry, and asks the nodes between them.
func inquire[T any](ctx context.Context, d *Domain, begin func() (core.Inquiry[T], error)) (T, error) {
	inquiry, err := func() (core.Inquiry[T], error) {
		d.lockWhenReady(ctx)
		defer d.unlock()
		return begin()
	}()
	if err != nil {
		return *new(T), err
	}
	answers := d.relay.AskAll(ctx, inquiry.Queries)
	d.lock()
	defer d.unlock()
	return inquiry.Conclude(answers)
}

// Metrics asks the nodes what a waveform's components use.
func (d *Domain) Metrics(ctx context.Context, name string, filter api.MetricsFilter) (api.WaveformMetrics, error) {
	return inquire(ctx, d, func() (core.Inquiry[api.WaveformMetrics], error) { return d.core.Metrics(name, filter) })
}

// Flows measures the connections of a waveform, or with "" those of all. That takes a second.
func (d *Domain) Flows(ctx context.Context, waveform string) ([]api.Flow, error) {
	return inquire(ctx, d, func() (core.Inquiry[[]api.Flow], error) { return d.core.Flows(waveform) })
}

// Vitals lists each component with what it uses.
func (d *Domain) Vitals(ctx context.Context) []Vitals {
	vitals, _ := inquire(ctx, d, func() (core.Inquiry[[]Vitals], error) { return d.core.Vitals(), nil }) // Neither step can fail.
	return vitals
}

// Properties reads the named properties from the running components, or all.
func (d *Domain) Properties(ctx context.Context, waveform string, names []string) ([]api.Reading, error) {
	return inquire(ctx, d, func() (core.Inquiry[[]api.Reading], error) { return d.core.Properties(waveform, names) })
}

// Discover lists what the domain has, and with search what its nodes could take over.
func (d *Domain) Discover(ctx context.Context, search bool) api.Discovery {
	discovery, _ := inquire(ctx, d, func() (core.Inquiry[api.Discovery], error) { return d.core.Discover(search), nil }) // Neither step can fail.
	return discovery
}

// Find describes what an import id names. It changes nothing, here or on a node.
func (d *Domain) Find(ctx context.Context, request api.FindRequest) (api.Found, error) {
	if name := d.takenOverAs(ctx, request.Claim); name != "" {
		return api.Found{TakenOverAs: name}, nil
	}
	if id, _ := api.ParseImportID(request.ID); id.Forgotten != "" {
		return d.findForgotten(ctx, id.Forgotten, request.Nodes)
	}
	return inquire(ctx, d, func() (core.Inquiry[api.Found], error) { return d.core.Find(request) })
}

// takenOverAs waits for a takeover under that claim to adopt its processes, or to give up.
func (d *Domain) takenOverAs(ctx context.Context, claim string) (name string) {
	d.lockWhenReady(ctx)
	defer d.unlock()
	d.waitFor(ctx, longPoll, func() (decided bool) {
		name, decided = d.core.TakenOverAs(claim)
		return decided
	})
	return name
}

// findForgotten waits for the nodes that last had the waveform. One that joined after
// the backup is not among those that lockWhenReady waits for.
func (d *Domain) findForgotten(ctx context.Context, name string, lastSeenOn []string) (api.Found, error) {
	d.lock()
	defer d.unlock()
	d.waitFor(ctx, max(retryWait, time.Until(d.started.Add(firstReportWait))), func() bool { return d.core.HasHeardFrom(lastSeenOn, name) })
	return d.core.FindForgotten(name, lastSeenOn)
}

// inspectTakeover has the nodes look again at what a proposal is to take over, if anything.
func (d *Domain) inspectTakeover(ctx context.Context, p *api.Proposal) error {
	if p.Takeover == nil {
		return nil
	}
	takeover, err := inquire(ctx, d, func() (core.Inquiry[*api.Takeover], error) { return d.core.InspectTakeover(*p) })
	if err == nil {
		p.Takeover = takeover
	}
	return err
}

// probePorts has the nodes look for other programs on the ports that bear on a plan. If one does
// not answer, the plan goes on, as the node checks its new ports again before anything is stopped.
func (d *Domain) probePorts(ctx context.Context, request api.PreviewRequest) {
	if request.Waveform != nil && len(request.Waveform.Connections)+len(request.Waveform.ExternalPorts) > 0 {
		_, _ = inquire(ctx, d, func() (core.Inquiry[struct{}], error) { return d.core.ProbePorts(request), nil }) // Neither step can fail.
	}
}

// Log fetches a part of a component's output from its node.
func (d *Domain) Log(ctx context.Context, query api.LogQuery) (api.LogChunk, error) {
	if !api.ValidName(query.Waveform) || !api.ValidPartName(query.Component) && !api.ValidName(strings.TrimPrefix(query.Component, state.HostName(""))) {
		return api.LogChunk{}, api.Errorf(api.CodeInvalid, "%.80q and %.80q are not the names of a waveform and a component", query.Waveform, query.Component)
	}
	if query.Node == "" && query.ListReplicas {
		d.lockWhenReady(ctx)
		defer d.unlock()
		return api.LogChunk{Replicas: d.core.ReplicasOf(query.Waveform, query.Component)}, nil
	}
	if query.Node == "" {
		d.lockWhenReady(ctx)
		query.Node, query.Component = d.core.LogOf(query.Waveform, query.Component)
		d.unlock()
		if query.Node == "" {
			return api.LogChunk{}, api.Errorf(api.CodeNotFound,
				"the domain has no waveform %s with a component %s. For one that is gone, name the node that it ran on with --node", query.Waveform, query.Component)
		}
	}
	if query.After != nil && query.After.Node != query.Node {
		query.After, query.Lines = nil, -1 // it has moved
	}
	patience := relay.AnswerWait
	if query.Wait {
		patience += api.LogWait
	}
	answer, err := d.relay.Ask(ctx, query.Node, nodeapi.Query{Log: &query}, patience)
	switch {
	case err != nil:
	case answer.NoLog:
		err = api.Errorf(api.CodeNotFound, "%s of %s has no log on %s", query.Component, query.Waveform, query.Node).ForNow()
	case answer.Failure != "":
		err = api.Errorf(api.CodeInternal, "%s cannot read the log: %s", query.Node, api.Printable(answer.Failure))
	}
	answer.Log.End.Node = query.Node
	return answer.Log, err
}
