package logkeeper

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/agent/internal/node/secrets"
)

// A large pipe carries its component through a slow disk or the loss of the keeper. But the pipes of
// a user other than root may have 64 MiB in all, after which each new one is tiny, the components'
// own included. So only the first few of such a user are large, and 3,000 fit into that limit.
const (
	largePipeBytes = 1 << 20
	smallPipeBytes = 16 << 10
	largePipes     = 16
)

// stream is a pipe that the keeper follows.
type stream struct {
	fd, capacity        int
	inode               uint64
	waveform, component string
	log                 logfile.Log
	// masker is nil unless the node had secrets of the waveform when the keeper began to follow the pipe.
	masker *secrets.Masker
	// dropped counts the bytes that could not be written, and that no mark has told of yet.
	dropped int64
}

func (k *keeper) follow(r request) (*stream, error) {
	path := filepath.Join(pipesDir, r.Pipe)
	var info unix.Stat_t
	err := unix.Stat(path, &info)
	if err != nil {
		return nil, err
	}
	if s := k.byInode[info.Ino]; s != nil {
		return s, nil
	}
	values, err := secrets.Read(".", r.Waveform)
	if err != nil {
		return nil, err
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	// The kernel reports that the last writer has gone only to a reader that has seen one come.
	writer, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK, 0)
	if err == nil {
		_ = unix.Close(writer)
		err = k.watch(fd)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, err
	}

	size := largePipeBytes
	if os.Geteuid() != 0 && len(k.streams) >= largePipes {
		size = smallPipeBytes
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) // any size works
	s := &stream{fd: fd, inode: info.Ino, waveform: r.Waveform, component: r.Component, log: k.logs.Of(r.Waveform, r.Component)}
	s.masker = secrets.NewMasker(values)
	s.capacity, _ = unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0)
	k.streams[fd], k.byInode[s.inode] = s, s
	return s, nil
}

func (k *keeper) forget(s *stream) {
	k.flush(s)
	s.markDropped()
	delete(k.streams, s.fd)
	delete(k.byInode, s.inode)
	_ = unix.Close(s.fd)
}

// drain moves what is in the pipe now into the log, and returns how much that was. What
// cannot be written is dropped, or the component would block.
func (k *keeper) drain(s *stream) int {
	waiting, _ := unix.IoctlGetInt(s.fd, unix.TIOCINQ) // FIONREAD, by its other name
	if s.masker != nil {
		k.drainMasked(s, waiting)
		return waiting
	}
	for left := waiting; left > 0; {
		moved, err := s.log.Append(s.fd, left, s.droppedMark())
		if err == unix.EAGAIN || err == nil && moved == 0 { //nolint:errorlint // it is an Errno
			break // The component has read from its own output.
		}
		if err != nil {
			k.drop(s, left, err)
			break
		}
		left, s.dropped = left-moved, 0
	}
	return waiting
}

// drainMasked is drain for output that may hold a secret, which never reaches the disk.
func (k *keeper) drainMasked(s *stream, n int) {
	var buffer [32 << 10]byte
	for n > 0 {
		read, _ := unix.Read(s.fd, buffer[:min(n, len(buffer))])
		if read <= 0 {
			return
		}
		k.write(s, s.masker.Write(buffer[:read]))
		n -= read
	}
}

// flush writes what was held back as the possible start of a secret.
func (k *keeper) flush(s *stream) {
	if s.masker != nil {
		k.write(s, s.masker.Flush())
	}
}

func (k *keeper) write(s *stream, text []byte) {
	if len(text) == 0 {
		return
	}
	_, err := s.log.AppendText(text, s.droppedMark())
	if err != nil {
		k.beginDropping(s, err)
		s.dropped += int64(len(text))
		return
	}
	s.dropped = 0
}

func (k *keeper) beginDropping(s *stream, cause error) {
	if s.dropped == 0 {
		// The last block of the index nearly always has room for this, even on a full disk.
		_ = s.log.Mark("output is being dropped: " + cause.Error())
		k.report(s.waveform, s.component, cause)
	}
}

func (k *keeper) drop(s *stream, n int, cause error) {
	k.beginDropping(s, cause)
	var buffer [32 << 10]byte
	for n > 0 {
		read, _ := unix.Read(s.fd, buffer[:min(n, len(buffer))])
		if read <= 0 {
			return
		}
		n, s.dropped = n-read, s.dropped+int64(read)
	}
}

func (s *stream) droppedMark() string {
	if s.dropped == 0 {
		return ""
	}
	return fmt.Sprintf("%d bytes of output were dropped", s.dropped)
}

func (s *stream) markDropped() {
	if s.dropped > 0 && s.log.Mark(s.droppedMark()) == nil {
		s.dropped = 0
	}
}
