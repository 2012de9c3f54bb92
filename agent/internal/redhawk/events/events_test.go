package events

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// away is a domain that cannot be reached. All that is tested here must work without one.
type away struct{}

func (away) SendEvents(context.Context, api.ChannelBatch) (api.ChannelReceipt, error) {
	return api.ChannelReceipt{}, client.ErrUnreachable
}

func (away) ReceiveEvents(context.Context, api.ChannelPoll) (api.ChannelDelivery, error) {
	return api.ChannelDelivery{}, client.ErrUnreachable
}

func (away) Channels(context.Context) ([]api.Channel, error) { return nil, client.ErrUnreachable }

type served struct {
	t       *testing.T
	service *Service
	at      *giop.Listener
}

func serve(t *testing.T, config Config) served {
	config.Domain = away{}
	service, server := New(config, nil), giop.NewServer([]byte("secret"), func(giop.Unserved) {})
	t.Cleanup(service.Close)
	t.Cleanup(server.Close)
	server.Route(face.ChannelsKind, func(at *giop.Listener, name string) *giop.Object {
		owner, rest, _ := strings.Cut(name, "/")
		return Scope{Service: service, At: at, Owner: owner, Name: owner}.Object(rest)
	})
	at, err := server.Listen("127.0.0.1", 0)
	require.NoError(t, err)
	return served{t, service, at}
}

func (s served) manager(owner string) giop.IOR {
	return s.at.Reference(face.ChannelsKind, owner, face.EventChannelManagerID)
}

func (s served) try(target giop.IOR, operation string, arguments ...any) (*giop.Decoder, error) {
	return giop.Call(s.t.Context(), target, operation, func(e *giop.Encoder) {
		for _, argument := range arguments {
			switch value := argument.(type) {
			case string:
				e.Text(value)
			case giop.IOR:
				e.IOR(value)
			case int:
				e.Length(value)
			case []byte:
				e.RawAny(value)
			}
		}
	})
}

func (s served) call(target giop.IOR, operation string, arguments ...any) *giop.Decoder {
	results, err := s.try(target, operation, arguments...)
	require.NoError(s.t, err, operation)
	return results
}

func (s served) raises(exception string, target giop.IOR, operation string, arguments ...any) {
	_, err := s.try(target, operation, arguments...)
	assert.ErrorContains(s.t, err, exception, operation)
}

func (s served) publisher(channel string) giop.IOR {
	results := s.call(s.manager("source"), "registerPublisher", channel, "", giop.IOR{})
	results.Text()
	results.Text()
	results.IOR()
	return results.IOR()
}

// consumer returns a PushConsumer that passes on each event as JSON, and any other call by its name. It raises what fail returns.
func (s served) consumer(key string, fail func(event string) error) (giop.IOR, <-chan string) {
	calls := make(chan string, 10)
	return s.at.Add(key, &giop.Object{Types: []string{commID("PushConsumer")}, Serve: func(operation string, arguments *giop.Decoder, _ *giop.Encoder) error {
		if operation == "push" {
			operation = asJSON(s.t, arguments.RawAny())
		}
		calls <- operation
		return fail(operation)
	}}), calls
}

func never(string) error { return nil }

func asJSON(t *testing.T, event giop.RawAny) string {
	value, err := event.Decode()
	assert.NoError(t, err)
	encoded, err := sca.AnyJSON(value)
	assert.NoError(t, err)
	return string(encoded)
}

func textEvent(value string) []byte {
	event, _ := giop.NewRawAny(giop.Any{Type: text, Value: value})
	return event
}

func TestRegistrationsAreListedAndEndOnlyWithTheirOwner(t *testing.T) {
	s := serve(t, Config{})
	mine, theirs := s.manager("mine"), s.manager("theirs")
	s.raises("ChannelDoesNotExist", mine, "get", "news")
	s.raises("InvalidChannelName", mine, "registerResource", "a:b", "")
	registered := s.call(mine, "registerResource", "rh.news", "")
	assert.Equal(t, "news", registered.Text())
	madeUp := registered.Text()
	s.call(mine, "registerResource", "news", "a/b")
	s.raises("RegistrationAlreadyExists", mine, "registerResource", "news", "a/b")
	s.raises("ChannelAlreadyExists", theirs, "create", "news")
	s.raises("RegistrationsExists", theirs, "release", "news")
	s.raises("RegistrationDoesNotExist", theirs, "unregister", "news", madeUp)
	s.call(theirs, "forceRelease", "news")

	list := s.call(theirs, "listRegistrants", "news", 1)
	assert.Equal(t, []any{uint32(1), "news", madeUp}, []any{list.Ulong(), list.Text(), list.Text()})
	rest := list.IOR()
	next := s.call(rest, "next_one")
	assert.Equal(t, []any{true, "news", "a/b"}, []any{next.Bool(), next.Text(), next.Text()})
	assert.False(t, s.call(rest, "next_n", 100).Bool())

	s.call(mine, "unregister", "news", madeUp)
	s.service.EndOwner("mine")
	assert.EqualValues(t, 2, s.call(theirs, "listChannels", 100).Ulong(), "only the domain's own two are left")
	s.call(theirs, "create", "news")
	s.call(mine, "get", "news")
	s.call(theirs, "release", "news")
	s.raises("ChannelDoesNotExist", mine, "get", "news")
}

func TestASubscriberThatRaisesMissesOneEventAndOneThatIsGoneIsRemoved(t *testing.T) {
	s := serve(t, Config{})
	consumer, calls := s.consumer("picky", func(event string) error {
		return map[string]error{`"bad"`: errors.New("refused"), `"last"`: giop.Raise(commID("Disconnected"), nil)}[event]
	})
	s.call(s.manager("sink"), "registerWithEventChannel", consumer, "id", "news")
	s.raises("AlreadyConnected", s.manager("sink"), "registerWithEventChannel", consumer, "id", "news")
	s.raises("BAD_PARAM", s.manager("sink"), "registerWithEventChannel", giop.IOR{}, "nil", "news")
	proxy := s.publisher("news")
	for _, event := range []string{"bad", "good", "last"} {
		s.call(proxy, "push", textEvent(event))
		assert.Equal(t, `"`+event+`"`, <-calls)
	}
	require.Eventually(t, func() bool { return s.service.Channels()[0].Dropped == 2 }, time.Minute, time.Millisecond)
	news := s.service.Channels()[0]
	assert.Equal(t, []int{1, 0}, []int{int(news.Delivered), news.Count(api.ChannelSubscriber)})

	s.raises("MARSHAL", proxy, "push", 12345)
	s.call(proxy, "disconnect_push_consumer")
	s.raises("Disconnected", proxy, "push", textEvent("late"))
}

func TestASubscriberIsToldOfAddedObjectsAndOfItsOwnEnd(t *testing.T) {
	application := giop.NewIOR(face.ApplicationID, giop.Endpoint{Host: "127.0.0.1", Port: 1})
	s := serve(t, Config{Locate: func(Source) giop.IOR { return application }})
	consumer, calls := s.consumer("listener", never)
	s.call(s.manager("sink"), "registerConsumer", consumer, api.ODMChannel, "id")
	s.call(s.publisher(api.ODMChannel), "push", Changes(nil, Sources{{ApplicationSource, "id", "fm"}: false})[0])
	assert.Contains(t, <-calls, application.String())
	s.call(s.manager("sink"), "unregister", api.ODMChannel, "id")
	assert.Equal(t, "disconnect_push_consumer", <-calls)
}

func TestChangesTellOfAnApplicationInREDHAWKsOrder(t *testing.T) {
	fm, usrp := Source{ApplicationSource, "DCE:1", "fm"}, Source{DeviceSource, "DCE:2", "usrp"}
	told := func(before, after Sources) (news []string) {
		for _, event := range Changes(before, after) {
			var fields struct{ SourceName, SourceCategory, StateChangeTo string }
			require.NoError(t, json.Unmarshal([]byte(asJSON(t, event)), &fields))
			news = append(news, fields.SourceName+" "+fields.SourceCategory+fields.StateChangeTo)
		}
		return news
	}
	assert.Equal(t, []string{"fm APPLICATION", "fm STARTED"}, told(Sources{usrp: false}, Sources{usrp: false, fm: true}))
	assert.Equal(t, []string{"fm STOPPED", "fm APPLICATION", "usrp DEVICE"}, told(Sources{fm: true}, Sources{usrp: false}))
	assert.Empty(t, told(Sources{fm: true}, Sources{fm: true}))
}
