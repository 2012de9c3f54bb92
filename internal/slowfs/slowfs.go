//go:build linux

// Package slowfs is a FUSE loopback file system that behaves like a busy filer:
// each operation takes longer with every file that is being written.
package slowfs

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// Window is how long an open file counts as load after a write to it.
const Window = 500 * time.Millisecond

// Options give the latency of an operation: Base, plus Slope for each writer.
type Options struct {
	Base, Slope time.Duration
	// Read is added for a read.
	Read time.Duration
	// Cached lets the kernel keep the content of files, as an NFS client does.
	Cached bool
}

// FS is a mounted file system.
type FS struct {
	options    Options
	mountPoint string
	server     *fuse.Server

	mu      sync.Mutex
	thawed  *sync.Cond
	written map[uint64]time.Time // by file handle
	outside int
	hung    bool
	stuck   int
}

// Mount shows the folder backing at mountPoint, to all users if the caller is root.
func Mount(backing, mountPoint string, options Options) (*FS, error) {
	root, err := fs.NewLoopbackRoot(backing)
	if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w", backing, err)
	}
	f := &FS{options: options, mountPoint: mountPoint, written: map[uint64]time.Time{}}
	f.thawed = sync.NewCond(&f.mu)
	settings := &fs.Options{AttrTimeout: new(time.Second), EntryTimeout: new(time.Second), MountOptions: fuse.MountOptions{
		Name: "slowfs", FsName: backing, DirectMount: true, AllowOther: os.Geteuid() == 0,
		// Otherwise every user would reach the backing folder with the server's rights.
		Options: []string{"default_permissions"},
		// With passthrough, reads and writes would never come here.
		DisabledCapabilities: fuse.CAP_PASSTHROUGH,
		// Otherwise the kernel drops what it has cached of a file when a stat shows a later time.
		ExplicitDataCacheControl: options.Cached,
	}}
	if f.server, err = fuse.NewServer(delayed{fs.NewNodeFS(root, settings), f}, mountPoint, &settings.MountOptions); err != nil {
		return nil, fmt.Errorf("cannot mount %s: %w", mountPoint, err)
	}
	go f.server.Serve()
	if err := f.server.WaitMount(); err != nil {
		_ = f.Unmount()
		return nil, fmt.Errorf("cannot mount %s: %w", mountPoint, err)
	}
	return f, nil
}

// SetOutsideLoad adds the load of that many writers that no throttle controls.
func (f *FS) SetOutsideLoad(writers int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outside = writers
}

// SetHung makes operations wait, past even SIGKILL, or lets them go on.
func (f *FS) SetHung(hung bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hung = hung
	f.thawed.Broadcast()
}

// Stuck counts the operations that wait for a hang to end.
func (f *FS) Stuck() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stuck
}

// Load returns the number of writers, with the outside load, and the latency that they cause.
func (f *FS) Load() (writers int, latency time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	writers = f.outside
	for _, at := range f.written {
		if time.Since(at) < Window {
			writers++
		}
	}
	return writers, f.options.Base + time.Duration(writers)*f.options.Slope
}

func (f *FS) delay() {
	f.mu.Lock()
	f.stuck++
	for f.hung {
		f.thawed.Wait()
	}
	f.stuck--
	f.mu.Unlock()
	_, latency := f.Load()
	time.Sleep(latency)
}

// Unmount ends any hang and removes the mount, as root even while it is in use.
func (f *FS) Unmount() error {
	f.SetHung(false)
	// The server's own way waits for the copies of the mount in components' namespaces.
	if syscall.Unmount(f.mountPoint, syscall.MNT_FORCE|syscall.MNT_DETACH) == nil {
		return nil
	}
	return f.server.Unmount()
}
