package channels

import (
	"maps"

	"terraform-provider-rh/internal/api"
)

// Nodes lists those whose brokers are in use.
func (h *Hub) Nodes() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.nodes()
}

func (h *Hub) nodes() (nodes []string) {
	for key := range h.sessions {
		if key.node != "" {
			nodes = append(nodes, key.node)
		}
	}
	return nodes
}

// Channels describes the domain's channels by name, given what the brokers of the nodes say of theirs.
func (h *Hub) Channels(byNode map[string][]api.Channel) []api.Channel {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := map[string]*api.Channel{}
	entry := func(name string) *api.Channel {
		if all[name] == nil {
			all[name] = &api.Channel{Name: name, Members: []api.ChannelMember{}, Published: h.published[name], Dropped: h.dropped[name]}
		}
		return all[name]
	}
	entry(api.IDMChannel)
	entry(api.ODMChannel)
	for node, channels := range api.Sorted(byNode) {
		for _, part := range channels {
			c := entry(part.Name)
			c.Published, c.Delivered, c.Dropped = c.Published+part.Published, c.Delivered+part.Delivered, c.Dropped+part.Dropped
			for _, member := range part.Members {
				member.Node = node
				c.Members = append(c.Members, member)
			}
		}
	}
	for name, sessions := range h.subscribers {
		c := entry(name)
		for _, s := range sessions {
			if s.node == "" {
				c.Members = append(c.Members, api.ChannelMember{Role: api.ChannelSubscriber, Name: "token " + s.token})
			}
		}
	}
	maps.DeleteFunc(all, func(name string, c *api.Channel) bool { return len(c.Members) == 0 && !api.IsDomainChannel(name) })
	isGone := func(name string, _ uint64) bool { return all[name] == nil }
	maps.DeleteFunc(h.published, isGone)
	maps.DeleteFunc(h.dropped, isGone)
	list := make([]api.Channel, 0, len(all))
	for _, c := range api.Sorted(all) {
		list = append(list, *c)
	}
	return list
}
