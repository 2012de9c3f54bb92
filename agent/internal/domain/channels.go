package domain

import (
	"context"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/channels"
	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/redhawk/events"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/internal/api"
)

const (
	// subscribersReturn is how long after its start the domain holds events back, for subscribers to find it again.
	subscribersReturn = 2 * time.Second
	// channelsPatience is how long nodes have to describe their channels. A component's call may be waiting for it.
	channelsPatience = 2 * time.Second
)

// announced is what IDM_Channel and ODM_Channel have been told.
type announced struct {
	sources   events.Sources
	lastEvent uint64
}

// SendEvents takes a batch for event channels. Neither it nor ReceiveEvents waits for the core or the store.
func (d *Domain) SendEvents(ctx context.Context, from channels.Peer, batch api.ChannelBatch) (api.ChannelReceipt, error) {
	d.beginAnnouncing(batch.Subscribed)
	return d.hub.Send(ctx, from, batch)
}

// ReceiveEvents waits some time for the events of channels.
func (d *Domain) ReceiveEvents(ctx context.Context, to channels.Peer, poll api.ChannelPoll) (api.ChannelDelivery, error) {
	d.beginAnnouncing(poll.Subscribed)
	return d.hub.Receive(ctx, to, poll)
}

// Channels describes the event channels. It leaves out the members on a node that does not answer.
func (d *Domain) Channels(ctx context.Context) []api.Channel {
	ctx, cancel := context.WithTimeout(ctx, channelsPatience)
	defer cancel()
	queries, byNode := map[string]nodeapi.Query{}, map[string][]api.Channel{}
	for _, node := range d.hub.Nodes() {
		queries[node] = nodeapi.Query{Channels: true}
	}
	for node, answer := range d.relay.AskAll(ctx, queries) {
		byNode[node] = answer.Channels
	}
	return d.hub.Channels(byNode)
}

// beginAnnouncing spares a domain that work until the first subscription to one of its own channels.
func (d *Domain) beginAnnouncing(subscribed []string) {
	if !slices.ContainsFunc(subscribed, api.IsDomainChannel) {
		return
	}
	d.firstSubscription.Do(func() {
		d.lock()
		defer d.unlock()
		d.announced = &announced{sources: sourcesOf(d.core.REDHAWKObjects()), lastEvent: d.core.LastEvent()}
	})
}

// announce publishes what a commit has changed.
func (d *Domain) announce() {
	told := d.announced
	if told == nil {
		return
	}
	for ; told.lastEvent < d.core.LastEvent(); told.lastEvent++ {
		if crash, found := d.core.Crash(told.lastEvent + 1); found {
			component := face.ComponentIdentifier(crash.Application.Name, crash.ComponentID)
			d.hub.Publish(api.IDMChannel, events.Termination(crash.Node, component, sourceOf(crash.Application).ID))
		}
	}
	sources := sourcesOf(d.core.REDHAWKObjects())
	for _, event := range events.Changes(told.sources, sources) {
		d.hub.Publish(api.ODMChannel, event)
	}
	told.sources = sources
}

func sourcesOf(objects []core.REDHAWKObject) events.Sources {
	sources := events.Sources{}
	for _, o := range objects {
		sources[sourceOf(o)] = o.Started
	}
	return sources
}

func sourceOf(o core.REDHAWKObject) events.Source {
	switch {
	case o.Device == nil:
		return events.Source{Category: events.ApplicationSource, ID: face.ApplicationIdentifier(o.Name, o.ID), Name: o.Name}
	case o.Device.Service:
		return events.Source{Category: events.ServiceSource, ID: o.ID, Name: o.Name}
	}
	return events.Source{Category: events.DeviceSource, ID: o.ID, Name: o.Name}
}
