package giop

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"strings"
	"sync"
	"time"
)

const (
	acceptPause = 50 * time.Millisecond
	// signatureSize is the number of hexadecimal digits that end a signed key.
	signatureSize = 32
)

// Server serves objects. It runs nothing until it is told to Listen.
//
// The key in a Reference is a kind, a name and a signature of both. So nobody can guess
// one, and a later Server with the same secret and port honours it with nothing else stored.
type Server struct {
	// RequestLimit is MaxRequestSize unless it is changed before Listen. OnTooLarge,
	// if set, is called when a request is over it, which also ends that connection.
	RequestLimit int
	OnTooLarge   func()
	// Trusts is asked once about each connection that calls an Exposed object. It is set before Listen, or is nil to trust all.
	Trusts func(net.Conn) bool

	secret   []byte
	unserved func(Unserved)
	ctx      context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
	peers    peers

	mutex  sync.RWMutex
	routes map[string]Finder
}

// Finder returns the object of a name, or nil if there is none. It is called
// for each request, and only with names that a Reference was made for.
type Finder func(at *Listener, name string) *Object

// NewServer returns a server that tells unserved of each call that a Servant does not serve.
func NewServer(secret []byte, unserved func(Unserved)) *Server {
	ctx, stop := context.WithCancel(context.Background())
	return &Server{RequestLimit: MaxRequestSize, secret: secret, unserved: unserved, ctx: ctx, stop: stop, routes: map[string]Finder{}}
}

// Route says how to find the objects of a kind, which has no slash in it.
func (s *Server) Route(kind string, find Finder) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.routes[kind] = find
}

// Context ends when the Server is closed, for a Servant that may wait long.
func (s *Server) Context() context.Context { return s.ctx }

// Close stops listening, and waits for the replies that are under way.
func (s *Server) Close() {
	s.stop()
	s.running.Wait()
}

func (s *Server) sign(text string) string {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write([]byte(text))
	return text + hex.EncodeToString(mac.Sum(nil)[:signatureSize/2])
}

// Listener is one address of a Server, and makes the references that lead there.
type Listener struct {
	Host string
	Port uint16

	server *Server
	added  sync.Map // *Object by key
}

// Listen serves on a port of host, or on a free one if port is 0.
func (s *Server) Listen(host string, port uint16) (*Listener, error) {
	socket, err := net.Listen("tcp", Endpoint{Host: host, Port: port}.Address())
	if err != nil {
		return nil, err
	}
	return s.Serve(host, socket), nil
}

// Serve is Listen for a TCP socket on host that the caller has made. The Server closes it.
func (s *Server) Serve(host string, socket net.Listener) *Listener {
	l := &Listener{Host: host, Port: socket.Addr().(*net.TCPAddr).AddrPort().Port(), server: s}
	context.AfterFunc(s.ctx, func() { _ = socket.Close() })
	s.running.Go(func() { l.accept(socket) })
	return l
}

func (l *Listener) accept(socket net.Listener) {
	defer socket.Close()
	for s := l.server; s.ctx.Err() == nil; {
		accepted, err := socket.Accept()
		if err == nil {
			s.running.Go(l.newConnection(accepted).serve)
		} else if s.ctx.Err() == nil {
			time.Sleep(acceptPause) // out of descriptors, most likely
		}
	}
}

// Reference returns a reference to the object that the Finder of kind has for name.
func (l *Listener) Reference(kind, name, typeID string) IOR {
	return l.reference(l.server.sign(kind+"/"+name+"/"), typeID)
}

// Add serves an object under a key of the caller's choice, and returns its reference.
func (l *Listener) Add(key string, object *Object) IOR {
	l.added.Store(key, object)
	return l.reference(key, object.Types[0])
}

// Remove undoes Add.
func (l *Listener) Remove(key string) { l.added.Delete(key) }

func (l *Listener) reference(key, typeID string) IOR {
	return NewIOR(typeID, Endpoint{Minor: newestMinor, Host: l.Host, Port: l.Port, Key: []byte(key)})
}

// Find returns the object that a Reference with that kind and name leads to, or nil.
func (l *Listener) Find(kind, name string) *Object {
	l.server.mutex.RLock()
	find := l.server.routes[kind]
	l.server.mutex.RUnlock()
	if find == nil {
		return nil
	}
	return find(l, name)
}

func (l *Listener) findKey(key string) *Object {
	if object, added := l.added.Load(key); added {
		return object.(*Object)
	}
	text := key[:max(0, len(key)-signatureSize)]
	if !hmac.Equal([]byte(key), []byte(l.server.sign(text))) {
		return nil
	}
	kind, name, _ := strings.Cut(strings.TrimSuffix(text, "/"), "/")
	return l.Find(kind, name)
}
