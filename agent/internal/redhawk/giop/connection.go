package giop

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync"
	"time"
)

const (
	// idleTimeout is longer than the two minutes after which omniORB closes a
	// connection itself, so that no oneway call crosses our closing and is lost.
	idleTimeout = 5 * time.Minute
	// messageTimeout is how long a message may take to arrive once it has begun, and a
	// new connection to name an object.
	messageTimeout = 10 * time.Second
	writeTimeout   = 5 * time.Second
	// maxSlowCalls is how many calls to Slow objects one connection may have under way.
	maxSlowCalls = 8
)

// connection is one that a Server has accepted.
type connection struct {
	at     *Listener
	socket net.Conn
	ctx    context.Context
	// end closes it once the calls under way are answered.
	end       context.CancelFunc
	slowCalls chan struct{}
	answering sync.WaitGroup
	isTrusted func() bool

	// These belong to the goroutine that reads. largeTurn is set while it has its peer's turn to hold a large message.
	peer      *peer
	largeTurn chan struct{}
}

func (l *Listener) newConnection(socket net.Conn) *connection {
	c := &connection{at: l, socket: socket, slowCalls: make(chan struct{}, maxSlowCalls)}
	c.ctx, c.end = context.WithCancel(l.server.ctx)
	c.isTrusted = sync.OnceValue(func() bool { return l.server.Trusts == nil || l.server.Trusts(socket) })
	l.server.peers.admit(c)
	return c
}

func (c *connection) serve() {
	defer c.socket.Close()
	// If this process is killed, the kernel then resets the connection. So the peer's next request fails
	// as it is sent, and omniORB repeats it on a new connection. After a plain close it would be lost.
	if socket, ok := c.socket.(*net.TCPConn); ok {
		_ = socket.SetLinger(0)
		defer func() { _ = socket.SetLinger(-1) }()
	}
	defer c.at.server.peers.leave(c)
	defer c.end()
	defer c.endLargeTurn()
	context.AfterFunc(c.ctx, func() { _ = c.socket.SetReadDeadline(time.Now()) })
	_ = c.socket.SetReadDeadline(time.Now().Add(messageTimeout))

	buffered := bufio.NewReader(c.socket)
	reader := newMessageReader(buffered, c.at.server.RequestLimit)
	reader.beforeLarge = c.awaitLargeTurn
	// CloseConnection tells an ORB that it may send its unanswered requests again.
	farewell := header{kind: closeConnectionMessage}
	var err error
	for err == nil {
		var received message
		received, err = c.read(buffered, reader)
		if err == nil {
			farewell.minor = received.minor
			err = c.answer(received)
		}
		if reader.held <= smallMessage {
			c.endLargeTurn()
		}
	}
	if errors.Is(err, ErrMalformed) {
		farewell.kind = errorMessage
	}
	if errors.Is(err, errTooLarge) && c.at.server.OnTooLarge != nil {
		c.at.server.OnTooLarge()
	}
	c.answering.Wait()
	c.send(encodeMessage(farewell, nil))
}

// read waits for a message. Until the connection has named an object, its first deadline stands.
func (c *connection) read(buffered *bufio.Reader, reader *messageReader) (message, error) {
	if !c.peer.known && reader.held == 0 {
		c.identifyEarly(buffered)
	}
	if c.peer.known && reader.held == 0 {
		if c.allow(idleTimeout) {
			_, _ = buffered.Peek(1)
		}
		if buffered.Buffered() == 0 {
			return message{}, net.ErrClosed
		}
		c.allow(messageTimeout)
	}
	if c.ctx.Err() != nil {
		return message{}, net.ErrClosed
	}
	return reader.next()
}

// identifyEarly looks for the object in what has arrived of a message, so that a
// large first request does not have to wait for its turn among unknown connections.
func (c *connection) identifyEarly(buffered *bufio.Reader) {
	_, _ = buffered.Peek(headerSize)
	start, _ := buffered.Peek(buffered.Buffered())
	if len(start) <= headerSize {
		return
	}
	h := parseHeader(start)
	body := newDecoder(start, h.littleEndian)
	body.position = headerSize
	r, _ := readRequest(message{h, body}) // If the key has not arrived, no object is found.
	c.identify(c.find(r.key))
}

// forbidden stands in for an Exposed object on a connection that is not trusted.
var forbidden = &Object{Serve: func(string, *Decoder, *Encoder) error { return &SystemException{Name: "NO_PERMISSION"} }}

// find returns the object with a key, or nil.
func (c *connection) find(key string) *Object {
	object := c.at.findKey(key)
	if object != nil && object.Exposed && !c.isTrusted() {
		return forbidden
	}
	return object
}

// identify counts the connection among those of the owner of an object, which may be nil.
func (c *connection) identify(object *Object) {
	if object != nil && object != forbidden && !c.peer.known {
		c.at.server.peers.identify(c, object.Owner)
	}
}

// allow sets the time for reading, and reports whether the connection is to go on.
func (c *connection) allow(timeout time.Duration) bool {
	_ = c.socket.SetReadDeadline(time.Now().Add(timeout))
	return c.ctx.Err() == nil
}

func (c *connection) awaitLargeTurn() error {
	if c.largeTurn != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, messageTimeout)
	defer cancel()
	select {
	case c.peer.large <- struct{}{}:
		c.largeTurn = c.peer.large
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *connection) endLargeTurn() {
	if c.largeTurn != nil {
		<-c.largeTurn
		c.largeTurn = nil
	}
}

// send may be called by several goroutines, as a socket does not mix their writes.
func (c *connection) send(data []byte, err error) {
	if err == nil {
		_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
		_, err = c.socket.Write(data)
	}
	if err != nil {
		_ = c.socket.Close()
	}
}

func (c *connection) answer(received message) error {
	switch received.kind {
	case cancelRequestMessage:
		return nil
	case closeConnectionMessage, errorMessage:
		return net.ErrClosed
	}
	r, err := readRequest(received)
	if err != nil {
		return err
	}
	object := c.find(r.key)
	c.identify(object)
	switch {
	case received.kind == locateRequestMessage:
		c.send(encodeLocateReply(received.minor, r.id, object != nil))
	case object != nil && object.Slow && c.largeTurn == nil: // A large message is answered within its turn.
		c.slowCalls <- struct{}{}
		c.answering.Go(func() {
			c.call(object, r, received)
			<-c.slowCalls
		})
	default:
		c.call(object, r, received)
	}
	return nil
}

func (c *connection) call(object *Object, r request, received message) {
	status, body := c.at.server.invoke(object, r.operation, received.body)
	if !r.oneway {
		c.send(encodeReply(header{minor: received.minor, kind: replyMessage, littleEndian: body.littleEndian}, r.id, status, body.data))
	}
}

func encodeLocateReply(minor byte, id uint32, found bool) ([]byte, error) {
	const unknownObject, objectHere = 0, 1
	return encodeMessage(header{minor: minor, kind: locateReplyMessage}, func(e *Encoder) {
		e.Ulong(id)
		if found {
			e.Ulong(objectHere)
		} else {
			e.Ulong(unknownObject)
		}
	})
}
