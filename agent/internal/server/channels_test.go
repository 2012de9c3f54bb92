package server

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

func TestATokenReachesOnlyTheChannelsOfItsRoleAndPrefix(t *testing.T) {
	s, ctx := serve(t), t.Context()
	names := []string{api.ODMChannel, "other", "team-news"}
	batch := api.ChannelBatch{ChannelSession: api.ChannelSession{Session: "s", Subscribed: names}}
	for _, name := range names {
		batch.Events = append(batch.Events, api.ChannelEvents{Channel: name, Events: [][]byte{[]byte(name)}})
	}
	team := client.WithToken(s.address, s.create("team", teamScope, 0))
	// A poll can begin a session too, and must be held to the same rule.
	polled := make(chan api.ChannelDelivery)
	go func() {
		delivery, err := team.ReceiveEvents(ctx, api.ChannelPoll{ChannelSession: api.ChannelSession{Session: "poll", Subscribed: names}})
		assert.NoError(t, err)
		polled <- delivery
	}()
	require.Eventually(t, func() bool { return len(s.domain.Channels(ctx)) == 3 }, time.Minute, time.Millisecond)

	receipt, err := s.as(token.Planner).SendEvents(ctx, batch)
	require.NoError(t, err)
	assert.Empty(t, receipt.NotSubscribed)
	assert.Equal(t, names, slices.Sorted(maps.Keys(receipt.NotPublished)))

	_, err = s.as(token.Operator).SendEvents(ctx, batch)
	require.NoError(t, err)
	assert.Equal(t, []api.ChannelEvents{batch.Events[0], batch.Events[2]}, (<-polled).Events)

	receipt, err = team.SendEvents(ctx, batch)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"other": `the token team has the prefix "team-", and so may not subscribe to the channel "other"`}, receipt.NotSubscribed)
	assert.Equal(t, names[:2], slices.Sorted(maps.Keys(receipt.NotPublished)))
}
