package server

import (
	"net/http"

	"terraform-provider-rh/agent/internal/channels"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

func (h *handlers) channels(r *http.Request) ([]api.Channel, error) {
	return h.domain.Channels(r.Context()), nil
}

func (h *handlers) sendEvents(r *http.Request, batch api.ChannelBatch) (api.ChannelReceipt, error) {
	return h.domain.SendEvents(r.Context(), channelPeer(r), batch)
}

func (h *handlers) receiveEvents(r *http.Request, poll api.ChannelPoll) (api.ChannelDelivery, error) {
	return h.domain.ReceiveEvents(r.Context(), channelPeer(r), poll)
}

// channelPeer lets a node use every channel. A token reaches those whose names have its prefix, and only an operator's
// publishes. The domain's own two may be heard with any prefix, as they tell no more than the status does.
func channelPeer(r *http.Request) channels.Peer {
	if callerOf(r).role == roleNode {
		return channels.Peer{Node: callerOf(r).node}
	}
	user := userOf(r)
	return channels.Peer{
		Token: user.Name,
		MaySubscribe: func(channel string) error {
			if api.IsDomainChannel(channel) {
				return nil
			}
			return user.CheckName("subscribe to the channel", channel)
		},
		MayPublish: func(channel string) error {
			if user.Role != token.Operator {
				return api.Errorf(api.CodeForbidden, "the %s role may not publish events; that needs the operator token", user.Role)
			}
			return user.CheckName("publish on the channel", channel)
		},
	}
}
