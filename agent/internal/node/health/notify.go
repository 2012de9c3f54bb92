package health

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/node/supervise"
)

// readyWait is how long one check waits for READY=1. It is short, as start_timeout is looked at between checks.
const readyWait = 250 * time.Millisecond

// maxNotifyBytes is the longest message that systemd takes.
const maxNotifyBytes = 4096

// notifyListener takes the messages of one run; see sd_notify(3).
type notifyListener struct {
	socket *net.UnixConn
	// ready is closed on the first READY=1.
	ready chan struct{}

	mu    sync.Mutex
	heard notifications
}

// notifications is what a run has said to this agent.
type notifications struct {
	// lastPing is the time of the latest WATCHDOG=1, or else when listening began.
	lastPing          time.Time
	pinged, triggered bool
	status            string
}

func (c *Checker) checkNotify(ctx context.Context, r supervise.Record) (supervise.Done, error) {
	err := c.BeginRun(r)
	if err != nil {
		return supervise.Done{}, err
	}
	if r.Checks.Unready {
		select {
		case <-c.notify.ready:
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(readyWait):
			err = errors.New("it has not sent READY=1")
		}
	}
	heard := c.notify.latest()
	done := supervise.Done{WatchdogArmed: heard.pinged || r.Checks.WatchdogArmed}
	// A running process cannot be told that the interval has become shorter.
	period := max(r.Checks.WatchdogPeriod, r.Policy.Health.Interval)
	switch {
	case heard.triggered:
		err = errors.New("it has sent WATCHDOG=trigger")
	case !r.Checks.Unready && done.WatchdogArmed && time.Since(heard.lastPing) > period:
		err = fmt.Errorf("it has not sent WATCHDOG=1 within %s", period)
	}
	if err != nil {
		done.Output = heard.status
	}
	return done, err
}

// listenForNotify takes messages only from uid and from root, since anybody can send to an abstract address.
func listenForNotify(address string, uid int) (*notifyListener, error) {
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		_ = raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PASSCRED, 1) }) // The socket is open.
		return err
	}}
	socket, err := config.ListenPacket(context.Background(), "unixgram", address)
	if err != nil {
		return nil, fmt.Errorf("the agent cannot listen on its NOTIFY_SOCKET: %w", err)
	}
	l := &notifyListener{socket: socket.(*net.UnixConn), ready: make(chan struct{}), heard: notifications{lastPing: time.Now()}}
	go l.receive(uint32(uid))
	return l, nil
}

func (l *notifyListener) receive(uid uint32) {
	// The control buffer has room only for the sender. So the kernel closes any file that is
	// sent along, which is the answer that systemd-notify waits for after BARRIER=1.
	message, control := make([]byte, maxNotifyBytes), make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	markReady := sync.OnceFunc(func() { close(l.ready) })
	for {
		n, controlBytes, _, _, err := l.socket.ReadMsgUnix(message, control)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil || !sentBy(control[:controlBytes], uid) {
			continue
		}
		l.mu.Lock()
		for line := range strings.SplitSeq(string(message[:n]), "\n") {
			switch {
			case line == "READY=1":
				markReady()
			case line == "WATCHDOG=1":
				l.heard.lastPing, l.heard.pinged = time.Now(), true
			case line == "WATCHDOG=trigger":
				l.heard.triggered = true
			case strings.HasPrefix(line, "STATUS="):
				l.heard.status = line
			}
		}
		l.mu.Unlock()
	}
}

func sentBy(control []byte, uid uint32) bool {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return false
	}
	sender, err := unix.ParseUnixCredentials(&messages[0])
	return err == nil && (sender.Uid == uid || sender.Uid == 0)
}

func (l *notifyListener) latest() notifications {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.heard
}

func (l *notifyListener) close() { _ = l.socket.Close() }
