package corba

import (
	"encoding/json"
	"fmt"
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
func (s *Server) openChannels(running []supervise.Record) error {
	var earlier []events.Record
	err := s.Store.Each(channelsTable, func(_ string, stored []byte) error {
		earlier = append(earlier, events.Record{})
		return json.Unmarshal(stored, &earlier[len(earlier)-1])
	})
	if err != nil {
		return fmt.Errorf("cannot read the node's event channels: %w", err)
	}
	earlier = slices.DeleteFunc(earlier, func(member events.Record) bool {
		ended := !slices.ContainsFunc(running, func(r supervise.Record) bool { return r.ID == member.Owner && r.Launched && r.Boot == s.Boot })
		if ended {
			s.saveChannelMember(member.Key(), nil)
		}
		return ended
	})
	s.Channels = events.New(events.Config{Domain: s.Domain, Save: s.saveChannelMember}, earlier)
	s.routeByInstance(face.ChannelsKind, func(at *giop.Listener, r supervise.Record, rest string) *giop.Object {
		return s.channelsOf(at, r).Object(rest)
	})
	return nil
}

func (s *Server) channelsOf(at *giop.Listener, r supervise.Record) events.Scope {
	return events.Scope{Service: s.Channels, At: at, Owner: r.ID, Name: r.Waveform + "/" + r.Component}
}

// saveChannelMember does not fail the component's call, since only the next agent needs what it writes.
func (s *Server) saveChannelMember(key string, member *events.Record) {
	write := store.Write{Table: channelsTable, Key: key}
	if member != nil {
		write.Value, _ = json.Marshal(member) // It holds only strings and numbers.
	}
	err := s.Store.Commit([]store.Write{write})
	if err != nil {
		s.Log.Error("cannot record a change to an event channel, so it will not outlast this agent", "member", key, "error", err)
	}
}
