package logkeeper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/wait"
)

// restartPause keeps a keeper that dies at once from being started without end.
const restartPause = 250 * time.Millisecond

// Source is an instance whose output goes to a component's log.
type Source struct{ Instance, Waveform, Component string }

func (s Source) request(pipe, mark string) request {
	return request{Waveform: s.Waveform, Component: s.Component, Pipe: pipe, Mark: fmt.Sprintf("%.*s", maxTextLength, mark)}
}

// Client is the agent's side. It makes the pipes, and sees that a keeper runs while there are any.
type Client struct {
	dataDir string
	log     *slog.Logger
	// keeperLost holds a signal if the keeper may not be following every pipe.
	keeperLost chan struct{}
	inFlight   chan struct{}

	mu sync.Mutex
	// readEnds are never read. They keep what a pipe holds if its component ends while no keeper runs.
	readEnds map[Source]int
	// notifySockets are never read either. They stay bound if the keeper dies.
	notifySockets map[NotifySocket]int
	// link is nil while there is no pipe, socket or request, which lets the keeper exit.
	link   *link
	lastID uint64
}

// NewClient returns one for the keeper of a data directory.
func NewClient(dataDir string, log *slog.Logger) *Client {
	return &Client{
		dataDir: dataDir, log: log, keeperLost: make(chan struct{}, 1), inFlight: make(chan struct{}, maxInFlight),
		readEnds: map[Source]int{}, notifySockets: map[NotifySocket]int{},
	}
}

func (c *Client) pipeOf(s Source) string { return filepath.Join(c.dataDir, pipesDir, s.Instance) }

// Begin makes the pipe for a launch, and marks that in the log. It returns the file to give to the
// process, which is open for reading too, so that a write raises no SIGPIPE while no keeper runs.
// The pipe belongs to the user, who could not open /dev/stdout otherwise. End must follow a success.
func (c *Client) Begin(s Source, uid int) (*os.File, error) {
	path := c.pipeOf(s)
	c.release(s)
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = errors.Join(unix.Mkfifo(path, 0o600), os.Chown(path, uid, -1))
	}
	if err == nil {
		err = c.hold(s)
	}
	// os.OpenFile would make the file non-blocking.
	fd := -1
	if err == nil {
		fd, err = unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	}
	if err == nil {
		_, err = c.ask(s.request(s.Instance, "launched"))
	}
	if err != nil {
		_ = unix.Close(fd)
		c.release(s)
		return nil, fmt.Errorf("cannot prepare its log: %w", err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// Resume takes over the pipe of a launch by an earlier agent. A process that was imported, or
// launched by release 0.1.0, has none.
func (c *Client) Resume(s Source) {
	err := c.hold(s)
	if err != nil {
		return
	}
	_, err = c.ask(s.request(s.Instance, ""))
	if err != nil {
		c.noteLoss()
	}
}

// End waits until the log has all that a launch wrote, adds a mark, and removes the pipe.
func (c *Client) End(s Source, mark string) {
	pipe := ""
	err := c.hold(s)
	if err == nil {
		pipe = s.Instance
	}
	c.tell(s.request(pipe, mark))
	c.release(s)
}

// Mark adds a mark to the log.
func (c *Client) Mark(s Source, text string) { c.tell(s.request("", text)) }

func (c *Client) tell(r request) {
	_, err := c.ask(r)
	if err != nil {
		c.log.Error("cannot write to the component's log", "waveform", r.Waveform, "component", r.Component, "error", err)
	}
}

func (c *Client) hold(s Source) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, held := c.readEnds[s]; held {
		return nil
	}
	fd, err := unix.Open(c.pipeOf(s), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		c.readEnds[s] = fd
	}
	return err
}

func (c *Client) release(s Source) {
	_ = os.Remove(c.pipeOf(s))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeReadEnd(s)
}

// closeReadEnd is called with the lock held.
func (c *Client) closeReadEnd(s Source) {
	if fd, held := c.readEnds[s]; held {
		_ = unix.Close(fd)
		delete(c.readEnds, s)
		c.hangUpIfIdle()
	}
}

func (c *Client) noteLoss() {
	select {
	case c.keeperLost <- struct{}{}:
	default:
	}
}

// Run replaces a keeper that has died, until ctx ends.
func (c *Client) Run(ctx context.Context) {
	for failing := false; ctx.Err() == nil; wait.For(ctx, restartPause) {
		select {
		case <-ctx.Done():
			return
		case <-c.keeperLost:
		}
		err := c.followAll(ctx)
		if err != nil {
			c.noteLoss()
		}
		if err != nil && !failing {
			c.log.Error("cannot start a log keeper, and keeps trying", "error", err)
		}
		failing = err != nil
	}
}

func (c *Client) followAll(ctx context.Context) error {
	c.mu.Lock()
	sources, sockets := slices.Collect(maps.Keys(c.readEnds)), slices.Collect(maps.Keys(c.notifySockets))
	c.mu.Unlock()
	for _, s := range sources {
		_, err := c.ask(s.request(s.Instance, ""))
		// Its launch may have ended since, and then its pipe is gone.
		if _, statErr := os.Stat(c.pipeOf(s)); err != nil && statErr == nil || ctx.Err() != nil {
			return err
		}
	}
	// A component would block on a socket that nobody reads.
	for _, s := range sockets {
		_, _ = c.ask(request{Notify: &s}) // If this fails, its next check hands it over.
	}
	return nil
}

// Close leaves the pipes and the sockets to the keeper.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for s := range c.readEnds {
		c.closeReadEnd(s)
	}
	for s := range c.notifySockets {
		c.releaseNotify(s)
	}
}
