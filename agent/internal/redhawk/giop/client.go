package giop

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
)

// A connection has one call under way at a time, so one id serves.
const requestID = 2

// Call invokes an operation and returns its results, for as long as ctx lasts.
// arguments is nil if there are none, and runs again if the call is forwarded.
// What the object raises is a *UserException or a *SystemException.
func Call(ctx context.Context, target IOR, operation string, arguments func(*Encoder)) (*Decoder, error) {
	client := Client{Target: target}
	defer client.Close()
	return client.Call(ctx, operation, arguments)
}

// Client makes one call after another to an object, and keeps its connection between them.
// The peer may close that meanwhile. The next call then fails with ErrUnreachable, and the one after it dials again.
type Client struct {
	Target IOR

	// socket is nil while there is no connection.
	socket   net.Conn
	endpoint Endpoint
	replies  *messageReader
}

// Close ends the connection, if there is one.
func (c *Client) Close() {
	if c.socket != nil {
		_ = c.socket.Close()
		c.socket = nil
	}
}

// Call is as the function of that name. A forward holds for as long as its connection does.
func (c *Client) Call(ctx context.Context, operation string, arguments func(*Encoder)) (*Decoder, error) {
	target := c.Target
	for range MaxForwards + 1 {
		reply, err := c.exchange(ctx, target, operation, arguments)
		if err != nil || reply.kind != replyMessage {
			c.Close()
		}
		if err != nil {
			return nil, err
		}
		forward, err := readReply(reply)
		if err != nil {
			return nil, err
		}
		if forward == nil {
			return reply.body, nil
		}
		c.Close()
		target = *forward
	}
	return nil, fmt.Errorf("forwarded more than %d times", MaxForwards)
}

func (c *Client) exchange(ctx context.Context, target IOR, operation string, arguments func(*Encoder)) (message, error) {
	if c.socket == nil {
		socket, endpoint, err := dial(ctx, target)
		if err != nil {
			return message{}, err
		}
		c.socket, c.endpoint, c.replies = socket, endpoint, newMessageReader(bufio.NewReader(socket), MaxReplySize)
	}
	socket := c.socket
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	request, err := encodeRequest(c.endpoint, operation, arguments)
	if err != nil {
		return message{}, err
	}
	var reply message
	_, err = socket.Write(request)
	if err == nil {
		reply, err = c.replies.next()
	}
	switch {
	case err == nil || errors.Is(err, ErrMalformed):
		return reply, err
	case ctx.Err() != nil:
		return message{}, fmt.Errorf("no answer from %s: %w", c.endpoint.Address(), ctx.Err())
	}
	return message{}, fmt.Errorf("%w: the connection to %s broke: %w", ErrUnreachable, c.endpoint.Address(), err)
}

func dial(ctx context.Context, target IOR) (net.Conn, Endpoint, error) {
	endpoints, err := target.Endpoints()
	if err != nil {
		return nil, Endpoint{}, err
	}
	var firstErr error
	for _, endpoint := range endpoints {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", endpoint.Address())
		if err == nil {
			return connection, endpoint, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, Endpoint{}, fmt.Errorf("%w: %w", ErrUnreachable, firstErr)
}

func encodeRequest(to Endpoint, operation string, arguments func(*Encoder)) ([]byte, error) {
	return encodeMessage(header{minor: to.Minor, kind: requestMessage, littleEndian: true}, func(e *Encoder) {
		if to.Minor < 2 {
			e.Length(0) // service contexts
			e.Ulong(requestID)
			e.Bool(true) // a reply is expected
		} else {
			e.Ulong(requestID)
			e.data = append(e.data, 3, 0, 0, 0) // likewise, and three reserved bytes
			e.Ushort(addressedByKey)
		}
		e.Octets(to.Key)
		e.Text(operation)
		if to.Minor < 2 {
			e.Length(0) // the principal
		} else {
			e.codeSetsChosen()
		}
		if arguments != nil {
			if to.Minor == 2 {
				e.align(8)
			}
			arguments(e)
		}
	})
}

// readReply leaves the body at the results, unless the call failed or must go elsewhere.
func readReply(reply message) (forward *IOR, err error) {
	switch reply.kind {
	case replyMessage:
	case closeConnectionMessage:
		return nil, fmt.Errorf("%w: the peer closed the connection", ErrUnreachable)
	case errorMessage:
		return nil, errors.New("the peer rejected the message, which may be too large for it")
	default:
		return nil, malformed("a message of type %d in place of a reply", reply.kind)
	}
	d := reply.body
	if reply.minor < 2 {
		d.skipServiceContexts()
	}
	id, status := d.Ulong(), d.Ulong()
	if reply.minor == 2 {
		d.skipServiceContexts()
		d.alignBody()
	}
	if id != requestID {
		d.fail("a reply to another request")
	}
	switch status {
	case noException:
	case userException:
		err = &UserException{ID: d.Text(), Members: d}
	case systemException:
		err = &SystemException{Name: unqualified(d.Text()), Minor: d.Ulong()}
	case locationForward, permanentForward:
		forward = new(d.IOR())
	default:
		d.fail("reply status %d is not supported", status)
	}
	if d.err != nil {
		return nil, d.err
	}
	return forward, err
}
