package giop

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testServer serves objects of the kind "thing", each owned by its name.
type testServer struct {
	*Listener
	unserved chan Unserved
	// release ends one call of "wait".
	release chan struct{}
}

func newTestServer(t testing.TB, secret string, port uint16) *testServer {
	s := &testServer{unserved: make(chan Unserved, 1), release: make(chan struct{})}
	server := NewServer([]byte(secret), func(call Unserved) {
		select {
		case s.unserved <- call:
		default:
		}
	})
	t.Cleanup(server.Close)
	server.Route("thing", func(_ *Listener, name string) *Object {
		if name == "gone" {
			return nil
		}
		return &Object{Types: []string{"IDL:Test/Thing:1.0", "IDL:Base:1.0"}, Owner: name, Slow: name == "slow", Serve: s.serve}
	})
	var err error
	s.Listener, err = server.Listen("127.0.0.1", port)
	require.NoError(t, err)
	return s
}

func (s *testServer) serve(operation string, arguments *Decoder, results *Encoder) error {
	switch operation {
	case "echo":
		value := arguments.RawAny()
		results.Ulong(0) // It misaligns the value, which then has to be encoded anew.
		results.RawAny(value)
	case "size":
		results.Length(len(arguments.RawAny()))
	case "refuse":
		return Raise("IDL:Test/Refusal:1.0", func(e *Encoder) { e.Text("why") })
	case "wait":
		<-s.release
	default:
		return ErrNotServed
	}
	return nil
}

func (s *testServer) thing(name string) IOR { return s.Reference("thing", name, "") }

func (s *testServer) endpoint(name string) Endpoint {
	endpoints, _ := s.thing(name).Endpoints()
	return endpoints[0]
}

// testConnection sends bytes as they are.
type testConnection struct {
	t testing.TB
	*net.TCPConn
	replies *messageReader
}

func (s *testServer) dial(t testing.TB) *testConnection {
	socket, err := net.Dial("tcp", s.endpoint("").Address())
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	require.NoError(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	return &testConnection{t, socket.(*net.TCPConn), newMessageReader(socket, 2*MaxReplySize)}
}

func (c *testConnection) exchange(data []byte) message {
	_, err := c.Write(data)
	require.NoError(c.t, err)
	reply, err := c.replies.next()
	require.NoError(c.t, err)
	return reply
}

// testRequest makes one of GIOP 1.2.
func testRequest(id uint32, key []byte, operation string, oneway bool, arguments func(*Encoder)) []byte {
	data, _ := encodeMessage(header{minor: 2, kind: requestMessage, littleEndian: true}, func(e *Encoder) {
		e.Ulong(id)
		e.Bool(!oneway)
		e.data = append(e.data, 0, 0, 0)
		e.Ushort(addressedByKey)
		e.Octets(key)
		e.Text(operation)
		e.Length(0)
		e.align(8)
		if arguments != nil {
			arguments(e)
		}
	})
	return data
}

func testLocateRequest(key []byte) []byte {
	data, _ := encodeMessage(header{kind: locateRequestMessage}, func(e *Encoder) {
		e.Ulong(1)
		e.Octets(key)
	})
	return data
}

// split cuts a testRequest into two fragments.
func split(request []byte) (first, second []byte) {
	const at = 24
	frame := func(kind messageType, body []byte) []byte {
		data, _ := encodeMessage(header{minor: 2, kind: kind, littleEndian: true}, func(e *Encoder) { e.data = append(e.data, body...) })
		return data
	}
	first = frame(requestMessage, request[headerSize:at])
	first[6] |= moreFragmentsFlag
	return first, frame(fragmentMessage, slices.Concat(request[headerSize:headerSize+4], request[at:]))
}

func TestOnlySignedKeysLeadToObjects(t *testing.T) {
	s := newTestServer(t, "secret", 0)
	mine, c := s.endpoint("a/b").Key, s.dial(t)
	other := newTestServer(t, "another secret", 0).endpoint("a/b").Key
	for key, want := range map[string]uint32{
		string(mine): 1, string(bytes.Replace(mine, []byte("a/b"), []byte("a/c"), 1)): 0, string(other): 0,
		"thing/a/b/": 0, "": 0, string(s.endpoint("gone").Key): 0,
	} {
		reply := c.exchange(testLocateRequest([]byte(key)))
		assert.Equal(t, []uint32{1, want}, []uint32{reply.body.Ulong(), reply.body.Ulong()}, key)
	}
}

func TestAReferenceOutlivesItsServer(t *testing.T) {
	first := newTestServer(t, "secret", 0)
	thing := first.thing("a")
	first.server.Close()
	newTestServer(t, "secret", first.Port)
	gone, err := Call(t.Context(), thing, "_non_existent", nil)
	require.NoError(t, err)
	assert.False(t, gone.Bool())
}

func TestWhatEveryObjectAnswers(t *testing.T) {
	s := newTestServer(t, "secret", 0)
	for id, want := range map[string]bool{"IDL:Test/Thing:1.0": true, "IDL:Base:1.0": true, objectID: true, "IDL:Other:1.0": false} {
		is, err := Call(t.Context(), s.thing("a"), "_is_a", func(e *Encoder) { e.Text(id) })
		require.NoError(t, err)
		assert.Equal(t, want, is.Bool(), id)
	}
	gone, err := Call(t.Context(), s.thing("gone"), "_non_existent", nil)
	require.NoError(t, err)
	assert.True(t, gone.Bool())
	_, err = Call(t.Context(), s.thing("gone"), "echo", nil)
	require.ErrorContains(t, err, "OBJECT_NOT_EXIST")

	_, err = Call(t.Context(), s.thing("a"), "refuse", nil)
	refusal, _ := errors.AsType[*UserException](err)
	assert.Equal(t, []string{"IDL:Test/Refusal:1.0", "why"}, []string{refusal.ID, refusal.Members.Text()})

	_, err = Call(t.Context(), s.thing("a"), "fly", nil)
	require.ErrorContains(t, err, "NO_IMPLEMENT")
	assert.Equal(t, Unserved{Owner: "a", Interface: "Thing", Operation: "fly"}, <-s.unserved)
}

func TestCallsShareAConnection(t *testing.T) {
	s := newTestServer(t, "secret", 0)
	key, c := s.endpoint("a").Key, s.dial(t)
	echo := func(id uint32) []byte {
		return testRequest(id, key, "echo", false, func(e *Encoder) { e.Any(sample()) })
	}
	firstOf3, restOf3 := split(echo(3))
	firstOf4, restOf4 := split(echo(4))
	waiting, oneway := testRequest(1, s.endpoint("slow").Key, "wait", false, nil), testRequest(2, key, "refuse", true, nil)
	assert.EqualValues(t, 4, c.exchange(slices.Concat(waiting, oneway, firstOf3, firstOf4, restOf4)).body.Ulong())
	assert.EqualValues(t, 3, c.exchange(restOf3).body.Ulong())
	s.release <- struct{}{}
	assert.EqualValues(t, 1, c.exchange(nil).body.Ulong())
}

func TestAPeerWithTooManyConnectionsLosesOnlyItsOwn(t *testing.T) {
	s := newTestServer(t, "secret", 0)
	locate := func(c *testConnection, name string) *testConnection {
		assert.Equal(t, locateReplyMessage, c.exchange(testLocateRequest(s.endpoint(name).Key)).kind)
		return c
	}
	modest := locate(s.dial(t), "modest")
	for name, limit := range map[string]int{"greedy": MaxConnectionsPerOwner, "gone": MaxUnknownConnections} {
		oldest := locate(s.dial(t), name)
		for range limit {
			locate(s.dial(t), name)
		}
		assert.Equal(t, closeConnectionMessage, oldest.exchange(nil).kind)
		locate(modest, "modest")
		locate(s.dial(t), "newcomer")
	}
}

func TestUnfinishedLargeMessagesHoldUpOnlyTheirSender(t *testing.T) {
	s := newTestServer(t, "secret", 0)
	large := func(name string) []byte {
		return testRequest(1, s.endpoint(name).Key, "size", false, func(e *Encoder) {
			e.typeCode(&TypeCode{Kind: Sequence, Element: &TypeCode{Kind: Octet}})
			e.Octets(make([]byte, 2<<20))
		})
	}
	var stalled []*testConnection
	for _, name := range slices.Repeat([]string{"stalled", "gone"}, maxLargeMessages) {
		c := s.dial(t)
		c.exchange(slices.Concat(testLocateRequest(s.endpoint(name).Key), large(name)[:200]))
		stalled = append(stalled, c)
	}
	reply := s.dial(t).exchange(large("other"))
	assert.Equal(t, replyMessage, stalled[1].exchange(large("gone")[200:]).kind, "the other one did not wait for it to time out")
	assert.Equal(t, []uint32{1, noException}, []uint32{reply.body.Ulong(), reply.body.Ulong()})
}

func TestASilentConnectionIsClosed(t *testing.T) {
	server := NewServer(nil, nil)
	synctest.Test(t, func(t *testing.T) {
		server.ctx = t.Context()
		at := &Listener{server: server}
		at.Add("key", &Object{Types: []string{objectID}})
		for want, sent := range map[time.Duration][]byte{messageTimeout: nil, idleTimeout: testLocateRequest([]byte("key"))} {
			ours, theirs := net.Pipe()
			go at.newConnection(theirs).serve()
			go func() { _, _ = ours.Write(sent) }()
			began := time.Now()
			_, _ = io.Copy(io.Discard, ours)
			assert.Equal(t, want, time.Since(began))
		}
	})
}

// FuzzServer sends a server any bytes. It must answer with whole messages, and close the connection at their end.
func FuzzServer(f *testing.F) {
	s := newTestServer(f, "secret", 0)
	key := s.endpoint("a").Key
	for _, value := range []Any{sample(), unusualSample()} {
		for minor := range byte(newestMinor + 1) {
			data, _ := encodeRequest(Endpoint{Minor: minor, Key: key}, "echo", func(e *Encoder) { e.Any(value) })
			f.Add(data)
		}
		first, second := split(testRequest(7, s.endpoint("slow").Key, "echo", false, func(e *Encoder) { e.Any(value) }))
		f.Add(slices.Concat(first, testRequest(8, key, "refuse", true, nil), second))
	}
	f.Add(slices.Concat(testLocateRequest(key), testRequest(1, key, "_is_a", false, func(e *Encoder) { e.Text(objectID) })))
	close(s.release)
	f.Fuzz(func(t *testing.T, data []byte) {
		socket := &fuzzSocket{Reader: bytes.NewReader(data)}
		s.newConnection(socket).serve()
		replies := newMessageReader(&socket.written, 2*MaxReplySize)
		for socket.written.Len() > 0 {
			_, err := replies.next()
			require.NoError(t, err)
		}
		assert.Empty(t, s.server.peers.byOwner)
	})
}

// fuzzSocket has the methods of a net.Conn that a Server calls.
type fuzzSocket struct {
	net.Conn
	Reader  io.Reader
	mutex   sync.Mutex
	written bytes.Buffer
}

func (s *fuzzSocket) Read(data []byte) (int, error)  { return s.Reader.Read(data) }
func (*fuzzSocket) Close() error                     { return nil }
func (*fuzzSocket) SetReadDeadline(time.Time) error  { return nil }
func (*fuzzSocket) SetWriteDeadline(time.Time) error { return nil }

func (s *fuzzSocket) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.written.Write(data)
}

// BenchmarkServer measures what a server spends on a call with a small any, apart from the network.
func BenchmarkServer(b *testing.B) {
	s := newTestServer(b, "secret", 0)
	request := testRequest(1, s.endpoint("a").Key, "size", false, func(e *Encoder) { e.Any(sample()) })
	s.newConnection(&fuzzSocket{Reader: bytes.NewReader(bytes.Repeat(request, b.N))}).serve()
}

func TestAnExposedObjectIsServedOnlyOnATrustedConnection(t *testing.T) {
	for _, trusted := range []bool{true, false} {
		server := NewServer(nil, nil)
		t.Cleanup(server.Close)
		server.Trusts = func(net.Conn) bool { return trusted }
		at, err := server.Listen("127.0.0.1", 0)
		require.NoError(t, err)
		serve := func(string, *Decoder, *Encoder) error { return nil }
		_, err = Call(t.Context(), at.Add("private", &Object{Types: []string{objectID}, Serve: serve}), "any", nil)
		require.NoError(t, err)
		_, err = Call(t.Context(), at.Add("exposed", &Object{Types: []string{objectID}, Exposed: true, Serve: serve}), "any", nil)
		if trusted {
			require.NoError(t, err)
		} else {
			assert.Equal(t, &SystemException{Name: "NO_PERMISSION"}, err)
		}
	}
}
