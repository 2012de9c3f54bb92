package logkeeper

import (
	"errors"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The keeper also takes the components' messages of sd_notify(3), so that none is lost while no agent runs.
// Some programs connect their socket only once, so ours must outlive both processes: the keeper
// reads it, the agent holds it too, and whichever of them is new gets it from the other.

const (
	// maxNotifyBytes is the longest message that systemd takes.
	maxNotifyBytes = 4096
	// notifyBatch is how many messages of one socket are read in a turn.
	notifyBatch = 64
)

// Notifications is what one run of a component has sent.
type Notifications struct {
	// These are set once it has sent READY=1, WATCHDOG=1 and WATCHDOG=trigger.
	Ready     bool `json:"ready,omitempty"`
	Pinged    bool `json:"pinged,omitempty"`
	Triggered bool `json:"triggered,omitempty"`
	// Silence is the time since the latest WATCHDOG=1, or else since this keeper began to listen.
	Silence time.Duration `json:"silence,omitempty"`
	// Status is the latest line that begins with STATUS=.
	Status string `json:"status,omitempty"`
}

// NotifySocket is an abstract address. Anybody can send to one, so only messages from UID and from root are taken.
type NotifySocket struct {
	Address string `json:"address"`
	UID     int    `json:"uid"`
}

// Notifications returns what has been sent to a socket, and begins to listen there if nobody does yet.
// Calls for one socket are made one at a time, and CloseNotify follows the last.
func (c *Client) Notifications(s NotifySocket) (Notifications, error) {
	c.mu.Lock()
	_, held := c.notifySockets[s]
	c.mu.Unlock()
	if !held {
		fd, err := bindNotify(s.Address)
		if err == nil {
			c.holdNotify(s, fd)
		} else if !errors.Is(err, unix.EADDRINUSE) { // If it is in use, the keeper has it from an earlier agent.
			return Notifications{}, err
		}
	}
	answer, err := c.ask(request{Notify: &s})
	if err != nil {
		return Notifications{}, err
	}
	if answer.Notifications == nil {
		return Notifications{}, errors.New("the log keeper does not answer")
	}
	return *answer.Notifications, nil
}

// CloseNotify ends the listening on a socket, and forgets what was sent to it.
func (c *Client) CloseNotify(s NotifySocket) {
	c.tell(request{Notify: &s, CloseNotify: true})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.releaseNotify(s)
}

func bindNotify(address string) (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return noFD, err
	}
	err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PASSCRED, 1), unix.Bind(fd, &unix.SockaddrUnix{Name: address}))
	if err != nil {
		_ = unix.Close(fd)
		return noFD, err
	}
	return fd, nil
}

func (c *Client) holdNotify(s NotifySocket, fd int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, held := c.notifySockets[s]; held {
		_ = unix.Close(fd)
		return
	}
	c.notifySockets[s] = fd
}

// releaseNotify is called with the lock held.
func (c *Client) releaseNotify(s NotifySocket) {
	if fd, held := c.notifySockets[s]; held {
		_ = unix.Close(fd)
		delete(c.notifySockets, s)
		c.hangUpIfIdle()
	}
}

// copyOfNotify returns a descriptor to send with a request, or noFD. It is a copy, as the socket may be closed meanwhile.
func (c *Client) copyOfNotify(r request) int {
	if r.Notify == nil || r.CloseNotify {
		return noFD
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	fd, held := c.notifySockets[*r.Notify]
	if !held {
		return noFD
	}
	fd, _ = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) // A failure returns noFD.
	return fd
}

// notifyListener is the keeper's side of a socket.
type notifyListener struct {
	NotifySocket
	fd       int
	heard    Notifications
	lastPing time.Time
}

// serveNotify carries out a request about a socket. offered is the agent's descriptor for it, which
// the keeper now owns, or noFD. In that case the keeper's own is returned, to be sent to the agent.
func (k *keeper) serveNotify(r request, offered int) (heard *Notifications, send int, err error) {
	l := k.notifyByAddress[r.Notify.Address]
	switch {
	case r.CloseNotify:
		k.closeNotify(l)
		return nil, noFD, nil
	case l == nil && offered == noFD:
		return nil, noFD, errors.New("another process has the address")
	case l == nil:
		err := k.watch(offered)
		if err != nil {
			_ = unix.Close(offered)
			return nil, noFD, err
		}
		l = &notifyListener{NotifySocket: *r.Notify, fd: offered, lastPing: time.Now()}
		k.notifyByAddress[l.Address], k.notifyByFD[l.fd] = l, l
	case offered != noFD:
		_ = unix.Close(offered)
	}
	l.receive()
	l.heard.Silence = time.Since(l.lastPing)
	if offered == noFD {
		return &l.heard, l.fd, nil
	}
	return &l.heard, noFD, nil
}

func (k *keeper) closeNotify(l *notifyListener) {
	if l == nil {
		return
	}
	// Closing alone would leave it watched for as long as the agent has it open.
	_ = unix.EpollCtl(k.epoll, unix.EPOLL_CTL_DEL, l.fd, nil)
	_ = unix.Close(l.fd)
	delete(k.notifyByAddress, l.Address)
	delete(k.notifyByFD, l.fd)
}

// receive reads the messages that are waiting.
func (l *notifyListener) receive() {
	// The control buffer has room only for the sender. So the kernel closes any file that is
	// sent along, which is the answer that systemd-notify waits for after BARRIER=1.
	var message [maxNotifyBytes]byte
	control := make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	for range notifyBatch {
		n, controlBytes, _, _, err := unix.Recvmsg(l.fd, message[:], control, 0)
		if err != nil {
			return
		}
		if sentBy(control[:controlBytes], l.UID) {
			l.note(string(message[:n]))
		}
	}
}

func (l *notifyListener) note(message string) {
	for line := range strings.SplitSeq(message, "\n") {
		switch {
		case line == "READY=1":
			l.heard.Ready = true
		case line == "WATCHDOG=1":
			l.heard.Pinged, l.lastPing = true, time.Now()
		case line == "WATCHDOG=trigger":
			l.heard.Triggered = true
		// A long one is left out and not shortened, since half of a secret could not be masked.
		case strings.HasPrefix(line, "STATUS=") && len(line) <= maxTextLength:
			l.heard.Status = line
		}
	}
}

func sentBy(control []byte, uid int) bool {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return false
	}
	sender, err := unix.ParseUnixCredentials(&messages[0])
	return err == nil && (int(sender.Uid) == uid || sender.Uid == 0)
}
