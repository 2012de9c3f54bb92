package metrics

import "terraform-provider-rh/internal/api"

var (
	channelMembers   = gauge("rh_channel_members", "Publishers or subscribers of the event channel.", "channel", "role")
	channelQueued    = gauge("rh_channel_queued_events", "Events that wait for the channel's subscribers.", "channel")
	channelPublished = counter("rh_channel_published_events_total", "Events that were published on the channel.", "channel")
	channelDelivered = counter("rh_channel_delivered_events_total", "Events that the channel's subscribers on nodes have taken.", "channel")
	channelDropped   = counter("rh_channel_dropped_events_total", "Events that did not reach a subscriber or a node.", "channel")
)

func (s scrape) channel(c api.Channel) {
	for _, role := range []api.ChannelRole{api.ChannelPublisher, api.ChannelSubscriber} {
		s.add(channelMembers, float64(c.Count(role)), c.Name, string(role))
	}
	s.add(channelQueued, float64(c.Queued()), c.Name)
	s.add(channelPublished, float64(c.Published), c.Name)
	s.add(channelDelivered, float64(c.Delivered), c.Name)
	s.add(channelDropped, float64(c.Dropped), c.Name)
}
