package giop

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"
)

const (
	idleTimeout  = 30 * time.Second
	writeTimeout = 5 * time.Second
	acceptPause  = 50 * time.Millisecond

	completedMaybe = 2
)

// Servant carries out an operation. An error other than a *SystemException
// reaches the caller as MARSHAL.
type Servant func(operation string, arguments *Decoder, results *Encoder) error

// Server serves objects on loopback, each connection concurrently.
type Server struct {
	listener *net.TCPListener
	stop     context.CancelFunc
	running  sync.WaitGroup

	mutex    sync.Mutex
	servants map[string]Servant
}

// NewServer listens on a free port of 127.0.0.1.
func NewServer() (*Server, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{listener: listener, stop: stop, servants: map[string]Servant{}}
	s.running.Go(func() { s.accept(ctx) })
	return s, nil
}

// Add serves an object under key, and returns its reference.
func (s *Server) Add(key, typeID string, servant Servant) IOR {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.servants[key] = servant
	address := s.listener.Addr().(*net.TCPAddr).AddrPort()
	return NewIOR(typeID, Endpoint{Minor: newestMinor, Host: address.Addr().String(), Port: address.Port(), Key: []byte(key)})
}

// Remove makes later calls to key raise OBJECT_NOT_EXIST.
func (s *Server) Remove(key string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.servants, key)
}

// Close stops listening, and waits for the replies that are under way.
func (s *Server) Close() {
	s.stop()
	_ = s.listener.Close()
	s.running.Wait()
}

func (s *Server) accept(ctx context.Context) {
	slots := make(chan struct{}, MaxConnections)
	for ctx.Err() == nil {
		slots <- struct{}{}
		connection, err := s.listener.AcceptTCP()
		if err != nil {
			<-slots
			if ctx.Err() == nil {
				time.Sleep(acceptPause) // out of descriptors, most likely
			}
			continue
		}
		s.running.Go(func() {
			s.serve(ctx, connection)
			<-slots
		})
	}
}

func (s *Server) serve(ctx context.Context, connection *net.TCPConn) {
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { _ = connection.CloseRead() })()
	send := func(data []byte) error {
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
		_, err := connection.Write(data)
		return err
	}
	// CloseConnection tells an ORB that it may send its next request again.
	farewell := header{kind: closeConnectionMessage}
	for ctx.Err() == nil {
		_ = connection.SetReadDeadline(time.Now().Add(idleTimeout))
		received, err := readMessage(connection, MaxRequestSize)
		var reply []byte
		if err == nil {
			farewell.minor = received.minor
			if received.kind == closeConnectionMessage {
				return
			}
			reply, err = s.answer(received)
		}
		if errors.Is(err, ErrMalformed) {
			farewell.kind = errorMessage
		}
		if err != nil || send(reply) != nil {
			break
		}
	}
	data, _ := encodeMessage(farewell, nil)
	_ = send(data)
}

// answer returns nothing for a message that wants no reply.
func (s *Server) answer(received message) ([]byte, error) {
	if received.kind == cancelRequestMessage {
		return nil, nil
	}
	r, err := readRequest(received)
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	servant := s.servants[r.key]
	s.mutex.Unlock()

	if received.kind == locateRequestMessage {
		return encodeMessage(header{minor: received.minor, kind: locateReplyMessage}, func(e *Encoder) {
			const unknownObject, objectHere = 0, 1
			e.Ulong(r.id)
			if servant == nil {
				e.Ulong(unknownObject)
			} else {
				e.Ulong(objectHere)
			}
		})
	}
	status, body := invoke(servant, r.operation, received.body)
	if r.oneway {
		return nil, nil
	}
	return encodeReply(header{minor: received.minor, kind: replyMessage}, r.id, status, body)
}

func invoke(servant Servant, operation string, arguments *Decoder) (status uint32, body []byte) {
	raised := &SystemException{Name: "OBJECT_NOT_EXIST"}
	if servant != nil {
		var results Encoder
		err := errors.Join(servant(operation, arguments, &results), arguments.err, results.err)
		if err == nil {
			return noException, results.data
		}
		if !errors.As(err, &raised) {
			raised.Name = "MARSHAL"
		}
	}
	var e Encoder
	e.Text("IDL:omg.org/CORBA/" + raised.Name + ":1.0")
	e.Ulong(raised.Minor)
	e.Ulong(completedMaybe)
	return systemException, e.data
}

// encodeReply can take a finished body, since in every version it starts at a multiple of 8.
func encodeReply(h header, id, status uint32, body []byte) ([]byte, error) {
	return encodeMessage(h, func(e *Encoder) {
		if h.minor < 2 {
			e.Length(0) // service contexts
		}
		e.Ulong(id)
		e.Ulong(status)
		if h.minor == 2 {
			e.Length(0)
		}
		e.data = append(e.data, body...)
	})
}
