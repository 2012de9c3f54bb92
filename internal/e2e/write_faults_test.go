package e2e

import (
	"os/exec"
	"runtime"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// writeCalls are the system calls by which the agent changes what is on its disk. A plain
// write is not among them, since it goes to a temporary file that is then synced and renamed.
var writeCalls = []uint32{unix.SYS_PWRITE64, unix.SYS_FTRUNCATE, unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_RENAMEAT, unix.SYS_LINKAT}

// writeFault strikes a program at one of its writeCalls, by seccomp_unotify(2).
type writeFault struct {
	// at counts the calls from 1. The program is killed before that call, or else the call fails.
	at     int
	kills  bool
	struck atomic.Bool
}

// atEveryWrite runs a test with a kill at each call in turn, and then with a failure of each.
// It ends when the program no longer gets as far as the fault.
func atEveryWrite(t *testing.T, test func(*writeFault)) {
	for _, kills := range []bool{true, false} {
		fault := &writeFault{at: 1, kills: kills}
		for test(fault); fault.struck.Load(); test(fault) {
			fault = &writeFault{at: fault.at + 1, kills: kills}
		}
		t.Logf("%d calls were struck, with kills = %t", fault.at-1, kills)
		if fault.at == 1 {
			t.Fatal("the program wrote nothing")
		}
	}
}

// start starts cmd from a thread that has the filter. A filter stays for good, so that thread
// is never unlocked, and ends with its goroutine.
func (f *writeFault) start(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		listener, err := interceptWrites()
		if err == nil {
			err = cmd.Start()
		}
		if err == nil {
			go f.answer(listener, cmd)
		}
		started <- err
	}()
	return <-started
}

func interceptWrites() (listener int, err error) {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // It loads the number of the call.
	for _, call := range writeCalls {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if err != nil {
		return 0, err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// answer lets all calls pass but one, until no process has the filter any longer.
func (f *writeFault) answer(listener int, cmd *exec.Cmd) {
	defer unix.Close(listener)
	for calls := 0; ; {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		_, err := unix.Poll(ready, -1)
		if err != nil {
			continue // A signal has interrupted it.
		}
		if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		// These are the kernel's seccomp_notif and seccomp_notif_resp.
		var call struct {
			id uint64
			_  [72]byte
		}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call)))
		if errno != 0 {
			continue
		}
		response := struct {
			id    uint64
			_     int64
			errno int32
			flags uint32
		}{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		calls++
		if calls == f.at {
			f.struck.Store(true)
			response.errno, response.flags = -int32(unix.EIO), 0
			if f.kills {
				_ = cmd.Process.Kill()
			}
		}
		// It fails if the caller has gone meanwhile.
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&response)))
	}
}
