package node

import (
	"slices"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/redhawk/events"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/store"
)

// channelsTable has the publishers and subscribers of event channels. REDHAWK's classes connect once and pass over
// a push that fails, so their references must work again under the next agent.
const channelsTable = "channels"

// openChannels serves event channels to the instances, and carries on for those that an earlier agent left running.
func (n *Node) openChannels(earlier []events.Record) {
	earlier = slices.DeleteFunc(earlier, func(member events.Record) bool {
		owner, exists := n.recordOf(member.Owner)
		ended := !exists || !owner.Launched || owner.Boot != n.Facts.Machine
		if ended {
			n.saveChannelMember(member.Key(), nil)
		}
		return ended
	})
	n.channels = events.New(events.Config{Domain: n.Domain, Save: n.saveChannelMember}, earlier)
	n.routeByInstance(face.ChannelsKind, func(at *giop.Listener, in *instance, rest string) *giop.Object {
		return n.channelsOf(at, in.record()).Object(rest)
	})
}

func (n *Node) channelsOf(at *giop.Listener, r supervise.Record) events.Scope {
	return events.Scope{Service: n.channels, At: at, Owner: r.ID, Name: r.Waveform + "/" + r.Component}
}

// channelFor returns the reference by which an instance reaches an event channel.
func (n *Node) channelFor(r supervise.Record, name string) (string, error) {
	at, err := n.corba.At(r.Launch.Address)
	if err != nil {
		return "", err
	}
	return n.channelsOf(at, r).Channel(name).String(), nil
}

// saveChannelMember does not fail the component's call, since only the next agent needs what it writes.
func (n *Node) saveChannelMember(key string, member *events.Record) {
	write := store.Write{Table: channelsTable, Key: key}
	if member != nil {
		write = put(channelsTable, key, member)
	}
	err := n.commit(write)
	if err != nil {
		n.Log.Error("cannot record a change to an event channel, so it will not outlast this agent", "member", key, "error", err)
	}
}
