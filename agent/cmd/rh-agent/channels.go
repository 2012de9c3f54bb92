package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/channels"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func channelsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "channels [CHANNEL]",
		Short: "List REDHAWK's event channels, or print the events of one",
		Long: `With a CHANNEL, it prints a line of JSON for each event that is published from now on.
The channel need not be in use yet. For what has happened in the domain itself, see rh-agent events.`,
		Args: cobra.MaximumNArgs(1),
	}
	count := cmd.Flags().Uint64P("count", "n", 0, "exit after this `NUMBER` of events")
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		// This also tells of a wrong endpoint or token, which a subscription would wait out.
		list, err := c.Channels(cmd.Context())
		if err != nil {
			return err
		}
		if len(args) == 1 {
			return followChannel(cmd, c, args[0], *count)
		}
		return out.tables(list, "", channelTables(list)...)
	})
}

func channelTables(list []api.Channel) [][][]string {
	totals := [][]string{{"CHANNEL", "PUBLISHERS", "SUBSCRIBERS", "PUBLISHED", "DELIVERED", "QUEUED", "DROPPED"}}
	members := [][]string{{"CHANNEL", "ROLE", "NAME", "NODE", "EVENTS", "QUEUED", "DROPPED"}}
	cells := func(values ...any) (row []string) {
		for _, value := range values {
			row = append(row, fmt.Sprint(value))
		}
		return row
	}
	for _, c := range list {
		totals = append(totals, cells(c.Name, c.Count(api.ChannelPublisher), c.Count(api.ChannelSubscriber), c.Published, c.Delivered, c.Queued(), c.Dropped))
		for _, m := range c.Members {
			switch {
			case m.Node == "":
				members = append(members, cells(c.Name, m.Role, m.Name, "", "", "", ""))
			case m.Role == api.ChannelPublisher:
				members = append(members, cells(c.Name, m.Role, m.Name, m.Node, m.Events, "", ""))
			case m.Role == api.ChannelSubscriber:
				members = append(members, cells(c.Name, m.Role, m.Name, m.Node, m.Events, m.Queued, m.Dropped))
			}
		}
	}
	return [][][]string{totals, members}
}

// followChannel prints events until it is interrupted, or has printed count of them if that is not 0.
func followChannel(cmd *cobra.Command, c *client.Client, name string, count uint64) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	broker := channels.NewBroker(c)
	defer broker.Close()
	subscriber, err := broker.Join(name, api.ChannelMember{Role: api.ChannelSubscriber})
	if err != nil {
		return err
	}
	broker.Connect()
	err = subscriber.AwaitDomain(ctx)
	if err != nil {
		return err
	}
	cmd.PrintErrf("Listening to %s.\n", name)
	refused := make(chan error, 1)
	go func() {
		refused <- broker.AwaitRefusal(ctx)
		stop()
	}()
	var printed, dropped uint64
	subscriber.Consume(ctx, func(event []byte) bool {
		if now := subscriber.Dropped(); now > dropped {
			cmd.PrintErrf("rh-agent: %d events were dropped, as they came faster than they were printed\n", now-dropped)
			dropped = now
		}
		err = printChannelEvent(cmd.OutOrStdout(), name, event)
		printed++
		if err != nil || printed == count {
			stop()
		}
		return true
	})
	if err != nil {
		return err
	}
	return <-refused
}

// channelEvent is one line of output. Time is when it was printed, as an event has none of its own.
type channelEvent struct {
	Time    time.Time `json:"time"`
	Channel string    `json:"channel"`
	// Type is the repository id of the value's type, if that has one.
	Type  string          `json:"type,omitempty"`
	Value json.RawMessage `json:"value"`
	Error string          `json:"error,omitempty"`
}

// eventJSON spells a sequence as a list, even one of properties. Several messages in one event may have the same id, and an object would keep only the last.
func eventJSON(value giop.Any) (_ json.RawMessage, err error) {
	elements, isList := value.Value.([]any)
	sequence := value.Type.Unaliased()
	if !isList || sequence.Kind != giop.Sequence {
		return sca.AnyJSON(value)
	}
	list := make([]json.RawMessage, len(elements))
	for i, element := range elements {
		list[i], err = sca.AnyJSON(giop.Any{Type: sequence.Element, Value: element})
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(list)
}

func printChannelEvent(out io.Writer, channel string, event giop.RawAny) error {
	line := channelEvent{Time: time.Now(), Channel: channel}
	value, err := event.Decode()
	if err == nil {
		line.Type = value.Type.ID
		line.Value, err = eventJSON(value)
	}
	if err != nil {
		line.Error = err.Error()
	}
	return json.NewEncoder(out).Encode(line)
}
