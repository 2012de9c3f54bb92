package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testcomponent"
)

// messengers is an rh_waveform of them on a node, with the port connected to the channel news.
func (r *redhawk) messengers(name, on string, count int, port string, attributes ...string) string {
	sad, err := testcomponent.WriteMessengers(r.dir+"/sdr", name, count, port, "news")
	require.NoError(r.t, err)
	return waveform(name, on, append(attributes, fmt.Sprintf("sad_file = %q", sad))...)
}

func (r *redhawk) awaitProperty(waveform, property string, want int) {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("%s of %s to be %d", property, waveform, want), func() bool { return r.get(waveform, property) == fmt.Sprint(want) })
}

func (f *fleet) channel(name string) api.Channel {
	list, err := f.operator().Channels(f.t.Context())
	require.NoError(f.t, err)
	if i := slices.IndexFunc(list, func(c api.Channel) bool { return c.Name == name }); i >= 0 {
		return list[i]
	}
	return api.Channel{}
}

// listen follows a channel with the command, and returns a function that waits for a text in its output.
func (f *fleet) listen(name string) (await func(text string)) {
	before := f.channel(name).Count(api.ChannelSubscriber)
	output := f.follow("channels", name)
	eventually(f.t, "the command to subscribe", func() bool { return f.channel(name).Count(api.ChannelSubscriber) > before })
	return func(text string) {
		f.t.Helper()
		eventually(f.t, text+" on "+name, func() bool { return strings.Contains(output(), text) })
	}
}

func TestEventsCrossNodesInOrderAndOutliveAgents(t *testing.T) {
	f := newFleet(t, "a", "b")
	r := f.redhawk()
	odm, idm := f.listen(api.ODMChannel), f.listen(api.IDMChannel)
	nodes, source := r.node("a", 4)+"\n"+r.node("b", 4), r.messengers("source", "a", 1, "messages_out")
	r.write(nodes, source, r.messengers("sink", "b", 1, "", `connections = { news = { from = "channel:news", to = "Messenger_1.messages_in" } }`)).apply()
	r.requireEmptyPlan()
	odm(`"sourceCategory":"APPLICATION","sourceIOR":"","sourceId":"DCE:sink:sink_1","sourceName":"sink"`)
	odm(`"sourceName":"sink","stateChangeFrom":"STOPPED","stateChangeTo":"STARTED"`)

	sent := 100_000
	f.must("set", "source", fmt.Sprint("send=", sent))
	// Each wait has its own time limit, which a busy machine needs. It runs no program, as that would take the events' CPU.
	for delivered := uint64(0); delivered < uint64(sent); {
		before := delivered
		eventually(t, "more events", func() bool { delivered = f.channel("news").Delivered; return delivered > before })
		time.Sleep(250 * time.Millisecond)
	}
	assert.Equal(t, []string{"100000", "0", "0"}, []string{r.get("sink", "last"), r.get("sink", "disordered"), r.get("source", "failed")})
	assert.Regexp(t, `news +1 +1 +100000 +100000 +0 +0\n`, f.must("channels"))

	// The agent of b has the subscriber, and that of a has the publisher and the domain.
	pids := f.pids()
	for _, name := range []string{"b", "a"} {
		f.agents[name].crashAndRestart()
		eventually(t, "both members to be back", func() bool { return len(f.channel("news").Members) == 2 })
		sent += 10
		f.must("set", "source", fmt.Sprint("send=", sent))
		r.awaitProperty("sink", "heard", sent)
	}
	assert.Equal(t, pids, f.pids())

	// A subscription goes with its process, and the next process has its own.
	require.NoError(t, syscall.Kill(pids["sink.Messenger_1"], syscall.SIGKILL))
	idm(`{"applicationId":"DCE:sink:sink_1","componentId":"Messenger_1:sink_1","deviceId":"b"}`)
	r.awaitProperty("sink", "heard", 0)
	eventually(t, "one subscriber", func() bool { return f.channel("news").Count(api.ChannelSubscriber) == 1 })
	news := f.listen("news")
	f.must("set", "source", fmt.Sprint("send=", sent+1))
	r.awaitProperty("sink", "heard", 1)
	news(`"value":[{"id":"news","value":{"news::number":100021,"news::text":"xxxxxxxxxxxxxxxx"}}]`)

	r.write(nodes, source).apply()
	odm(`DomainManagementObjectRemovedEventType:1.0","value":{"producerId":"DCE:rh","sourceCategory":"APPLICATION","sourceId":"DCE:sink:sink_1"`)
	assert.NotContains(t, f.must("channels"), "sink/")
}

func TestAFrozenSubscriberHoldsNobodyUp(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	// Its health check would restart the frozen one, if the test were slow enough.
	sink := r.messengers("sink", "a", 2, "messages_in", "components = { Messenger_1 = { health = { call = false } } }")
	r.write(r.node("a", 4), r.messengers("source", "a", 1, "messages_out"), sink).apply()
	frozen := f.pids()["sink.Messenger_1"]
	require.NoError(t, syscall.Kill(frozen, syscall.SIGSTOP))

	// A queue holds 128 of these. They go in two halves, so that the healthy subscriber's cannot overflow however slow it is.
	for _, sent := range []int{100, 200} {
		f.must("set", "source", "text_bytes=1048000", fmt.Sprint("send=", sent))
		r.awaitProperty("sink", "Messenger_2.heard", sent)
	}
	r.awaitProperty("source", "sent", 200)
	assert.Equal(t, "0", r.get("source", "failed"))
	// One more is on its way to the frozen process.
	assert.Regexp(t, `news +subscriber +sink/Messenger_1 +a +0 +128 +71\n`, f.must("channels"))

	require.NoError(t, syscall.Kill(frozen, syscall.SIGCONT))
	r.awaitProperty("sink", "Messenger_1.last", 200)
	assert.Equal(t, []string{"129", "0"}, []string{r.get("sink", "Messenger_1.heard"), r.get("sink", "Messenger_1.disordered")})
}
