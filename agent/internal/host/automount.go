package host

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// automountWait is how long one call waits for an automounter.
	automountWait = 30 * time.Second
	// triggerPause follows an attempt that has failed. systemd gives up for good on a mount
	// that is started more than five times in ten seconds.
	triggerPause = 3 * time.Second
)

// triggers holds, by path, a channel that is closed when the attempt to mount it has ended. A
// server that hangs so costs one thread for each path, however many wait for it and how often.
var triggers sync.Map

// triggerAutomount has path mounted, and waits for that until ctx ends or automountWait has passed.
func triggerAutomount(ctx context.Context, path string) {
	ended := make(chan struct{})
	attempt, begun := triggers.LoadOrStore(path, ended)
	if !begun {
		go func() {
			// O_DIRECTORY triggers the mount, and with O_PATH nothing more is asked of its server.
			fd, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
			if err == nil {
				_ = unix.Close(fd)
				triggers.Delete(path)
			} else {
				time.AfterFunc(triggerPause, func() { triggers.Delete(path) })
			}
			close(ended)
		}()
	}
	select {
	case <-attempt.(chan struct{}):
	case <-ctx.Done():
	case <-time.After(automountWait):
	}
}
