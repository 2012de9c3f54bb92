package stream

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"net"
	"time"
)

const (
	dialTimeout    = time.Second
	redialInterval = 250 * time.Millisecond
)

// Sender is the dialing end of a stream. It is not safe for concurrent use.
type Sender[S Sample] struct {
	address  string
	conn     net.Conn // nil while the peer is absent
	nextDial time.Time
	waiting  bool // the current outage has been logged
	buffer   []byte
}

// NewSender returns a Sender to a HOST:PORT, where nothing need listen yet.
func NewSender[S Sample](address string) (*Sender[S], error) {
	// Send retries for ever, so catch here what no retry can fix.
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if number, err := net.LookupPort("tcp", port); err != nil || number == 0 {
		return nil, fmt.Errorf("address %s: invalid port", address)
	}
	return &Sender[S]{address: address}, nil
}

// Send writes samples, connecting first if need be. While the peer is absent
// it drops them: a live signal cannot wait, and a queue would only add delay.
func (s *Sender[S]) Send(ctx context.Context, samples []S) {
	if s.conn == nil && !s.dial(ctx) {
		return
	}
	if err := s.write(ctx, samples); err != nil {
		if ctx.Err() == nil {
			log.Printf("lost output %s: %v", s.address, err)
		}
		s.Close()
	}
}

// Close drops the connection, if there is one.
func (s *Sender[S]) Close() {
	if s.conn != nil {
		_ = s.conn.Close()
		s.conn = nil
	}
}

func (s *Sender[S]) dial(ctx context.Context) bool {
	if time.Now().Before(s.nextDial) {
		return false
	}
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", s.address)
	s.nextDial = time.Now().Add(redialInterval)
	if err != nil {
		if !s.waiting && ctx.Err() == nil {
			log.Printf("waiting for output: %v", err)
		}
		s.waiting = true
		return false
	}
	log.Printf("sending to %s", s.address)
	s.conn, s.waiting = conn, false
	return true
}

func (s *Sender[S]) write(ctx context.Context, samples []S) (err error) {
	if s.buffer, err = binary.Append(s.buffer[:0], binary.LittleEndian, samples); err != nil {
		return err
	}
	defer closeOnCancel(ctx, s.conn)()
	if err = s.conn.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return err
	}
	_, err = s.conn.Write(s.buffer)
	return err
}
