package client

import (
	"context"
	"io"
	"net/http"
)

// Stream carries bytes both ways between a user and a node, through the domain.
// It ends for both as soon as it ends for one.
type Stream struct {
	incoming io.Reader
	outgoing *io.PipeWriter
	close    context.CancelFunc
}

// OpenStream begins a request whose body and answer are the two directions of a stream, which lasts
// at most as long as ctx. It has a connection of its own, since on a shared one a stream that is
// not being read would hold up every other request.
func (c *Client) OpenStream(ctx context.Context, path string) (*Stream, error) {
	connection, err := c.link.transport.Load().NewClientConn(ctx, "https", "domain:443")
	if err != nil {
		return nil, c.Explain(ctx, err)
	}
	body, outgoing := io.Pipe()
	open, cancel := context.WithCancel(ctx)
	context.AfterFunc(open, func() {
		_ = body.Close()
		_ = connection.Close()
	})
	request, err := http.NewRequestWithContext(open, http.MethodPost, "https://domain"+path, body)
	if err != nil {
		cancel()
		return nil, err
	}
	c.authorize(request)
	response, err := connection.RoundTrip(request) //nolint:bodyclose // It is closed with the connection.
	incoming, err := c.bodyOf(ctx, response, err)
	if err != nil {
		cancel()
		return nil, err
	}
	return &Stream{incoming: incoming, outgoing: outgoing, close: cancel}, nil
}

func (s *Stream) Read(p []byte) (int, error) { return s.incoming.Read(p) }

// Write waits while the other side does not read.
func (s *Stream) Write(p []byte) (int, error) { return s.outgoing.Write(p) }

// Finish ends the stream once all that was written has been passed on. Read then returns io.EOF.
func (s *Stream) Finish() { _ = s.outgoing.Close() }

// Close ends the stream at once. What is still on its way may be lost.
func (s *Stream) Close() error {
	s.close()
	return nil
}
