// Package line carries calls over the one connection that a node keeps open to the domain.
//
// HTTP/2 could carry them too, but it passes each request through four goroutines, and keeps
// about three times the memory for each connection. On a line a heartbeat is one read and one write.
//
// A line is a TLS connection that has negotiated Protocol. A long message is cut into frames, so that
// heartbeats and other short ones can pass between them. Long ones are sent one after another, so the
// receiver puts together only one at a time. A frame begins with the number of its call (4 bytes), its
// Kind (1), a 1 if more frames follow (1), and the length of the rest (2), all big-endian.
package line

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"time"
)

// Protocol is the name under which TLS negotiates a line.
const Protocol = "rh-line/1"

// Kind says what a message is. The numbers are sent, so they must not change.
type Kind byte

// The domain answers a Heartbeat with another, and each call with a Result or a Refusal. All bodies are JSON.
const (
	Heartbeat Kind = iota
	Result
	Refusal
	Report
	Assignments
	Queries
	Answer
)

const (
	headerBytes = 8
	// frameBytes lets a frame fit into one TLS record.
	frameBytes = 16<<10 - headerBytes
)

// Message is a call or its reply, which has the same ID.
type Message struct {
	ID   uint32
	Kind Kind
	Body []byte
}

// Conn is either end of a line. Any goroutine may Send, but only one may Receive.
type Conn struct {
	conn *tls.Conn
	// patience is how long the other end may be silent, and limit is the most bytes that a message from it may have.
	patience time.Duration
	limit    int

	// sendingLong is held while a message of several frames is being sent.
	sendingLong sync.Mutex

	header [headerBytes]byte
	// unfinished is the message of which more frames are to come. Its Body is nil if there is none.
	unfinished Message
}

// New takes over a connection. The line fails if nothing arrives for as long as patience, or if a
// message that arrives is longer than limit.
func New(conn *tls.Conn, patience time.Duration, limit int) *Conn {
	return &Conn{conn: conn, patience: patience, limit: limit}
}

// Send writes a message. If it cannot, it closes the line, so that Receive fails.
func (c *Conn) Send(m Message) {
	if len(m.Body) > frameBytes {
		c.sendingLong.Lock()
		defer c.sendingLong.Unlock()
	}
	frame := make([]byte, 0, headerBytes+min(len(m.Body), frameBytes))
	for rest, more := m.Body, byte(1); more == 1; {
		length := min(len(rest), frameBytes)
		if length == len(rest) {
			more = 0
		}
		frame = binary.BigEndian.AppendUint32(frame[:0], m.ID)
		frame = binary.BigEndian.AppendUint16(append(frame, byte(m.Kind), more), uint16(length))
		frame, rest = append(frame, rest[:length]...), rest[length:]
		_, err := c.conn.Write(frame)
		if err != nil {
			c.Close()
			return
		}
	}
}

// Receive returns the next message that is whole. After an error the line is of no further use.
func (c *Conn) Receive() (Message, error) {
	for {
		m, more, err := c.readFrame()
		if err != nil || !more {
			return m, err
		}
		c.unfinished = m
	}
}

// readFrame returns as much of the frame's message as has arrived.
func (c *Conn) readFrame() (m Message, more bool, err error) {
	// The deadline also ends a write to an end that has stopped reading.
	_ = c.conn.SetDeadline(time.Now().Add(c.patience)) // If this fails, so does the read.
	_, err = io.ReadFull(c.conn, c.header[:])
	if err != nil {
		return m, false, err
	}
	m.ID, m.Kind, more = binary.BigEndian.Uint32(c.header[:]), Kind(c.header[4]), c.header[5] == 1
	length := int(binary.BigEndian.Uint16(c.header[6:]))
	if m.ID == c.unfinished.ID {
		m.Body, c.unfinished = c.unfinished.Body, Message{}
	}
	switch {
	case len(m.Body)+length > c.limit:
		return m, false, errors.New("a message is too long")
	case more && c.unfinished.Body != nil:
		return m, false, errors.New("a long message has begun before the last one has ended")
	case more && length != frameBytes:
		return m, false, errors.New("a frame that is not the last of its message is not full")
	}
	m.Body = append(m.Body, make([]byte, length)...)
	_, err = io.ReadFull(c.conn, m.Body[len(m.Body)-length:])
	return m, more, err
}

// Close ends the line at once. TLS's own Close could wait for an end that has stopped reading.
func (c *Conn) Close() { _ = c.conn.NetConn().Close() }
