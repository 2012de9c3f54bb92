package stream

import (
	"context"
	"errors"
	"net"
	"slices"
	"testing"
	"time"
)

func listen(t *testing.T, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func newSender(t *testing.T, address string) *Sender[float32] {
	t.Helper()
	sender, err := NewSender[float32](address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sender.Close)
	return sender
}

func TestSenderWaitsForItsPeerAndReconnects(t *testing.T) {
	listener := listen(t, "127.0.0.1:0")
	address := listener.Addr().String()
	_ = listener.Close()
	sender := newSender(t, address)
	sender.Send(t.Context(), []float32{-1}) // nobody listens yet

	for _, value := range []float32{1, 2} {
		ctx, cancel := context.WithCancel(t.Context())
		listener := listen(t, address)
		var got []float32
		done := make(chan error)
		go func() {
			done <- Receive(ctx, listener, func(block []float32) error {
				got = append(got, block...)
				if len(got) > 0 {
					cancel()
				}
				return nil
			})
		}()
		for ctx.Err() == nil {
			sender.Send(t.Context(), []float32{value})
			time.Sleep(time.Millisecond)
		}
		if err := <-done; err != nil || got[0] != value {
			t.Fatalf("got %v, %v; want %g", got, err, value)
		}
	}
}

func TestReceiveTakesTheNextPeerOnASampleBoundary(t *testing.T) {
	listener := listen(t, "127.0.0.1:0")
	first, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := first.Write([]byte{0, 0, 0x80, 0x3f, 0xff}); err != nil { // 1.0 and a fragment
		t.Fatal(err)
	}
	_ = first.Close()
	newSender(t, listener.Addr().String()).Send(t.Context(), []float32{2})

	enough := errors.New("enough")
	var got []float32
	err = Receive(t.Context(), listener, func(block []float32) error {
		got = append(got, block...)
		if len(got) >= 2 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) || !slices.Equal(got, []float32{1, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSplitSamplesAreJoined(t *testing.T) {
	near, far := net.Pipe()
	go func() {
		wire := []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0x40, 0, 0, 0, 0x40, 0, 0, 0x80, 0xbf}
		for piece := range slices.Chunk(wire, 3) {
			_, _ = far.Write(piece)
		}
		_ = far.Close()
	}()
	var got []complex64
	err := receiveFrom(t.Context(), near, func(block []complex64) error {
		got = append(got, block...)
		return nil
	})
	if err != nil || !slices.Equal(got, []complex64{1 + 2i, 2 - 1i}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestNewSenderRefusesMalformedAddresses(t *testing.T) {
	for _, address := range []string{"", "127.0.0.1", "127.0.0.1:", "127.0.0.1:70000"} {
		if _, err := NewSender[float32](address); err == nil {
			t.Errorf("accepted %q", address)
		}
	}
}
