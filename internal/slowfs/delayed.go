//go:build linux

package slowfs

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// delayed slows the operations on files, once for each system call. Walking a
// path stays fast, as it does in an NFS client's cache.
type delayed struct {
	fuse.RawFileSystem
	fs *FS
}

func (d delayed) openFlags() uint32 {
	if d.fs.options.Cached {
		return fuse.FOPEN_KEEP_CACHE
	}
	return fuse.FOPEN_DIRECT_IO
}

func (d delayed) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	d.fs.delay()
	status := d.RawFileSystem.Create(cancel, in, name, out)
	out.OpenFlags, out.BackingID = d.openFlags(), 0
	return status
}

func (d delayed) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	d.fs.delay()
	status := d.RawFileSystem.Open(cancel, in, out)
	out.OpenFlags, out.BackingID = d.openFlags(), 0
	return status
}

func (d delayed) Write(cancel <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	d.delayWrite(in.Fh)
	return d.RawFileSystem.Write(cancel, in, data)
}

func (d delayed) Writev(cancel <-chan struct{}, in *fuse.WriteIn, data [][]byte) (uint32, fuse.Status) {
	d.delayWrite(in.Fh)
	return d.RawFileSystem.Writev(cancel, in, data)
}

func (d delayed) delayWrite(handle uint64) {
	d.fs.mu.Lock()
	d.fs.written[handle] = time.Now()
	d.fs.mu.Unlock()
	d.fs.delay()
}

func (d delayed) Release(cancel <-chan struct{}, in *fuse.ReleaseIn) {
	d.fs.mu.Lock()
	delete(d.fs.written, in.Fh)
	d.fs.mu.Unlock()
	d.RawFileSystem.Release(cancel, in)
}

// Fsync does not reach the real disk, whose latency would blur the model's.
func (d delayed) Fsync(<-chan struct{}, *fuse.FsyncIn) fuse.Status {
	d.fs.delay()
	return fuse.OK
}

func (d delayed) Read(cancel <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	d.fs.delay()
	time.Sleep(d.fs.options.Read)
	return d.RawFileSystem.Read(cancel, in, buffer)
}

func (d delayed) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	status := d.RawFileSystem.GetAttr(cancel, in, out)
	if out.IsRegular() {
		d.fs.delay()
	}
	return status
}

func (d delayed) Unlink(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	d.fs.delay()
	return d.RawFileSystem.Unlink(cancel, in, name)
}

func (d delayed) StatFs(cancel <-chan struct{}, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	d.fs.delay()
	return d.RawFileSystem.StatFs(cancel, in, out)
}
