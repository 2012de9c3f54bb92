package giop

import (
	"context"
	"errors"
	"net"
	"reflect"
	"strings"
	"testing"
)

func echoServer(t *testing.T) Endpoint {
	server := NewServer([]byte("secret"), func(Unserved) {})
	at, err := server.Listen("127.0.0.1", 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	endpoints, _ := at.Add("key", &Object{Types: []string{"IDL:Echo:1.0"}, Serve: func(operation string, arguments *Decoder, results *Encoder) error {
		if operation != "echo" {
			return ErrNotServed
		}
		if value := arguments.Any(); arguments.Err() == nil {
			results.Any(value)
		}
		return nil
	}}).Endpoints()
	return endpoints[0]
}

// fakePeer reads each request, and leaves the rest to respond.
func fakePeer(t *testing.T, respond func(connection net.Conn, self IOR)) IOR {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	self := NewIOR("", Endpoint{Minor: 2, Host: "127.0.0.1", Port: uint16(listener.Addr().(*net.TCPAddr).Port)})
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_, _ = newMessageReader(connection, MaxRequestSize).next()
			respond(connection, self)
			_ = connection.Close()
		}
	}()
	return self
}

func forward(connection net.Conn, to IOR) {
	reply, _ := encodeReply(header{minor: 2, kind: replyMessage}, requestID, locationForward, encoded(func(e *Encoder) { e.IOR(to) }))
	_, _ = connection.Write(reply)
}

func checkEcho(t *testing.T, target IOR) {
	t.Helper()
	results, err := Call(t.Context(), target, "echo", func(e *Encoder) { e.Any(sample()) })
	if err != nil {
		t.Fatal(err)
	}
	if got := results.Any(); !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %v, %v", got.Value, results.Err())
	}
}

func TestCallInEachVersion(t *testing.T) {
	endpoint := echoServer(t)
	for endpoint.Minor = range byte(newestMinor + 1) {
		target := NewIOR("", endpoint)
		checkEcho(t, target)
		if _, err := Call(t.Context(), target, "other", nil); !errors.Is(err, ErrUnsupported) {
			t.Errorf("an unknown operation gave %v", err)
		}
		if _, err := Call(t.Context(), target, "echo", nil); err == nil || !strings.Contains(err.Error(), "MARSHAL") {
			t.Errorf("a missing argument gave %v", err)
		}
	}
}

func TestForwarding(t *testing.T) {
	target := NewIOR("", echoServer(t))
	checkEcho(t, fakePeer(t, func(connection net.Conn, _ IOR) { forward(connection, target) }))
	if _, err := Call(t.Context(), fakePeer(t, forward), "echo", nil); err == nil || !strings.Contains(err.Error(), "forwarded more than") {
		t.Errorf("a loop gave %v", err)
	}
}

func TestABrokenConnectionIsUnreachable(t *testing.T) {
	if _, err := Call(t.Context(), fakePeer(t, func(net.Conn, IOR) {}), "echo", nil); !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestCancellationEndsACall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	silent := fakePeer(t, func(net.Conn, IOR) {
		cancel()
		<-t.Context().Done()
	})
	if _, err := Call(ctx, silent, "echo", nil); !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestServerRejectsAnOversizedRequest(t *testing.T) {
	connection, err := net.Dial("tcp", echoServer(t).Address())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	_, _ = connection.Write(unhex("47494f50 01020000 7fffffff"))
	if reply, err := newMessageReader(connection, MaxReplySize).next(); err != nil || reply.kind != errorMessage {
		t.Errorf("got %v, %v", reply.header, err)
	}
}
