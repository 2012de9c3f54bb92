package api

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The event channels that every domain has. Devices publish their changes of state on the
// first, and the domain tells on the second what is added, removed, started and stopped.
const (
	IDMChannel = "IDM_Channel"
	ODMChannel = "ODM_Channel"
)

// IsDomainChannel reports whether a channel is one of those two.
func IsDomainChannel(name string) bool { return name == IDMChannel || name == ODMChannel }

// ChannelPrefix stands before a channel's name at an end of a connection.
const ChannelPrefix = "channel:"

// The limits of event channels.
const (
	MaxChannelNameBytes = 128
	// MaxChannelEventBytes is also the largest message that omniORB takes by default.
	MaxChannelEventBytes = 2 << 20
	// MaxChannels is how many channels one node or one command may use at once.
	MaxChannels = 1024
)

// CheckChannelName follows REDHAWK, which keeps the dot to put a domain's name before a channel's.
func CheckChannelName(name string) error {
	if strings.TrimSpace(name) == "" || len(name) > MaxChannelNameBytes || strings.ContainsAny(name, ".:") ||
		!utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return Errorf(CodeInvalid, "%.80q cannot name an event channel: a name is 1 to %d bytes of text, without a dot or a colon", name, MaxChannelNameBytes)
	}
	return nil
}

// Channel is an event channel with all who use it. The counts are since the agents started.
type Channel struct {
	Name    string          `json:"name"`
	Members []ChannelMember `json:"members"`
	// Published counts each event once. Delivered and Dropped count it for each subscriber,
	// or for each node if it was dropped on its way there.
	Published uint64 `json:"published"`
	Delivered uint64 `json:"delivered"`
	Dropped   uint64 `json:"dropped"`
}

// Count returns the number of members with a role.
func (c Channel) Count(role ChannelRole) (count int) {
	for _, member := range c.Members {
		if member.Role == role {
			count++
		}
	}
	return count
}

// Queued returns the number of events that wait for subscribers on nodes.
func (c Channel) Queued() (count int) {
	for _, member := range c.Members {
		count += member.Queued
	}
	return count
}

// ChannelRole is what a member does on its channel.
type ChannelRole string

// The roles. A creator has made the channel through the event channel manager. A registrant has
// asked the manager for it, and publishes or subscribes as a further member.
const (
	ChannelPublisher  ChannelRole = "publisher"
	ChannelSubscriber ChannelRole = "subscriber"
	ChannelRegistrant ChannelRole = "registrant"
	ChannelCreator    ChannelRole = "creator"
)

// ChannelMember is one use of a channel.
type ChannelMember struct {
	Role ChannelRole `json:"role"`
	// Name is WAVEFORM/COMPONENT on a Node, or else tells of the token with which a user subscribes.
	Name string `json:"name"`
	Node string `json:"node,omitempty"`
	// Registration is its id with the event channel manager, if it has one.
	Registration string `json:"registration,omitempty"`
	// Events counts what a publisher has sent or a subscriber has taken. The other two are a subscriber's.
	Events  uint64 `json:"events"`
	Queued  int    `json:"queued"`
	Dropped uint64 `json:"dropped"`
}

// ChannelEvents are consecutive events of one channel. Each is a CORBA any, in
// little-endian CDR that starts at a multiple of eight bytes.
type ChannelEvents struct {
	Channel string   `json:"channel"`
	Events  [][]byte `json:"events"`
}

// ChannelSession is what each request of a node or a user's program says about it.
type ChannelSession struct {
	// Session tells a token's programs apart. A node has one session, whatever it sends here.
	Session string `json:"session"`
	// Subscribed lists all the channels whose events it wants.
	Subscribed []string `json:"subscribed,omitempty"`
}

// ChannelBatch publishes events, and sets a session's subscriptions.
type ChannelBatch struct {
	ChannelSession
	// ID is new for each batch, so that one which is sent twice is published once.
	ID     string          `json:"id,omitempty"`
	Events []ChannelEvents `json:"events,omitempty"`
	// Last ends the session.
	Last bool `json:"last,omitempty"`
}

// ChannelReceipt says, by channel, why a subscription or the events of a batch were refused.
type ChannelReceipt struct {
	NotSubscribed map[string]string `json:"not_subscribed,omitempty"`
	NotPublished  map[string]string `json:"not_published,omitempty"`
}

// ChannelPoll waits for events. Its Subscribed counts only if the domain does not know the session.
type ChannelPoll struct {
	ChannelSession
	// Received is the ID of the last delivery, which is repeated until it is named here.
	Received string `json:"received,omitempty"`
	// Muted is the list of that name which the caller now follows.
	Muted []string `json:"muted,omitempty"`
}

// ChannelDelivery answers a ChannelPoll.
type ChannelDelivery struct {
	ID     string          `json:"id,omitempty"`
	Events []ChannelEvents `json:"events,omitempty"`
	// Dropped counts, by channel, the events that were lost since the delivery before.
	Dropped map[string]uint64 `json:"dropped,omitempty"`
	// Muted lists channels to which nobody else subscribes, so that the caller need not send their events.
	Muted []string `json:"muted,omitempty"`
}
