package logkeeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// replyWait bounds the wait for a keeper that is stuck, as on a disk that hangs. The request
	// stays in its queue, so the launch or the stop can go on without the reply.
	replyWait = 10 * time.Second
	// askTries allows for a keeper that was just exiting, and for one that is killed.
	askTries = 3
	// maxInFlight is how many requests are sent ahead of their replies. The keeper never waits
	// for the agent, so it would drop the replies that the socket has no room for.
	maxInFlight = 32
)

var errKeeperGone = errors.New("the log keeper has exited")

// link is a connection to the keeper.
type link struct {
	conn *net.UnixConn
	// lost is closed when the connection has ended.
	lost chan struct{}
	// waiting is by the ID of a request, and is guarded by the client's lock.
	waiting map[uint64]chan reply
}

// ask has the keeper carry out a request, and starts one if need be. The reply is empty if none came in time.
func (c *Client) ask(r request) (answer reply, err error) {
	for range askTries {
		answer, err = c.askOnce(r)
		if !errors.Is(err, errKeeperGone) {
			break
		}
	}
	return answer, err
}

func (c *Client) askOnce(r request) (reply, error) {
	patience, cancel := context.WithTimeout(context.Background(), replyWait)
	defer cancel()
	select {
	case c.inFlight <- struct{}{}:
		defer func() { <-c.inFlight }()
	case <-patience.Done():
	}
	answer := make(chan reply, 1)
	l, err := c.enqueue(&r, answer)
	if err != nil {
		return reply{}, err
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(l.waiting, r.ID)
		c.hangUpIfIdle()
	}()

	message, _ := json.Marshal(r)
	_ = l.conn.SetWriteDeadline(time.Now().Add(replyWait))
	socket := c.copyOfNotify(r)
	_, _, err = l.conn.WriteMsgUnix(message, attach(socket), nil)
	if socket != noFD {
		_ = syscall.Close(socket)
	}
	if err != nil {
		_ = l.conn.Close()
	}
	select {
	case <-l.lost:
		return reply{}, errKeeperGone
	case <-patience.Done():
		c.log.Warn("the log keeper does not answer", "waveform", r.Waveform, "component", r.Component)
		return reply{}, nil
	case answer := <-answer:
		if answer.Failure != "" {
			return answer, errors.New(answer.Failure)
		}
		return answer, nil
	}
}

// enqueue gives a request its ID, and returns the link to send it on.
func (c *Client) enqueue(r *request, answer chan reply) (*link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == nil {
		conn, err := connect(c.dataDir)
		if err != nil {
			return nil, err
		}
		c.link = &link{conn: conn, lost: make(chan struct{}), waiting: map[uint64]chan reply{}}
		go c.readReplies(c.link)
	}
	c.lastID++
	r.ID, c.link.waiting[c.lastID] = c.lastID, answer
	return c.link, nil
}

// hangUpIfIdle is called with the lock held.
func (c *Client) hangUpIfIdle() {
	if c.link != nil && len(c.link.waiting) == 0 && len(c.readEnds)+len(c.notifySockets) == 0 {
		_ = c.link.conn.Close()
		c.link = nil
	}
}

func (c *Client) readReplies(l *link) {
	defer close(l.lost)
	message, control := make([]byte, maxMessageBytes), newControlBuffer()
	for {
		var r reply
		n, controlBytes, _, _, err := l.conn.ReadMsgUnix(message, control)
		if err != nil || json.Unmarshal(message[:n], &r) != nil {
			break
		}
		if fd := attached(control[:controlBytes]); fd != noFD {
			c.holdNotify(*r.Socket, fd)
		}
		c.mu.Lock()
		answer := l.waiting[r.ID]
		c.mu.Unlock()
		if answer != nil {
			answer <- r
		} else if r.ID == 0 {
			// The agent's own output may be a pipe that is full.
			go c.log.Error("a log cannot be written, so output is being dropped", "error", r.Failure)
		}
	}
	_ = l.conn.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == l {
		c.link = nil
		c.noteLoss()
	}
}

// connect reaches the keeper that runs, or starts one. The agent's lock on the data directory
// ensures that nobody else does the same.
func connect(dataDir string) (*net.UnixConn, error) {
	path := filepath.Join(dataDir, pipesDir)
	err := os.MkdirAll(path, 0o700)
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// The path of a socket may have only 107 bytes, and that of the data directory may be longer.
	address := &net.UnixAddr{Net: "unixpacket", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName)}
	conn, err := net.DialUnix(address.Net, nil, address)
	if !errors.Is(err, syscall.ENOENT) && !errors.Is(err, syscall.ECONNREFUSED) {
		return conn, err
	}

	_ = os.Remove(address.Name)
	listener, err := net.ListenUnix(address.Net, address)
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	conn, err = net.DialUnix(address.Net, nil, address)
	if err != nil {
		return nil, err
	}
	err = start(dataDir, listener)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the log keeper: %w", err), conn.Close())
	}
	return conn, nil
}

func start(dataDir string, listener *net.UnixListener) error {
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	// /proc/self/exe is this very program, even if an upgrade has replaced its file.
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{processName}, Dir: dataDir, ExtraFiles: []*os.File{socket},
		Env: []string{"GOMAXPROCS=1"}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = cmd.Start()
	if err == nil {
		go func() { _ = cmd.Wait() }()
	}
	return err
}
