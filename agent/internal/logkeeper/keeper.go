// Package logkeeper carries the output of components into their logs, and takes their messages of sd_notify.
//
// A component writes to a FIFO, because opening /dev/stderr would empty a file, and because
// only a reader can note times. One keeper reads all the FIFOs of a node. It is the agent's
// program in a process of its own, so that it outlives the agent, and it exits when neither
// a component nor the agent needs it.
package logkeeper

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/logfile"
)

const (
	// processName does not contain the agent's, so that a pkill for the agent spares the keeper.
	processName = "rh-log-keeper"
	// pipesDir, within the data directory, holds a FIFO for each running instance, and the socket.
	pipesDir   = "pipes"
	socketName = "keeper.socket"
	// listenerFD is where the keeper finds its socket, which the agent has made.
	listenerFD = 3
	// gatherTime lets lines gather after a write, so that many short ones cost one write and not many.
	gatherTime = 5 * time.Millisecond
)

// Any program that can start a keeper has to be able to become one, test programs included.
// So this is decided here, and not in each main function.
func init() {
	if len(os.Args) != 1 || os.Args[0] != processName {
		return
	}
	// When the machine shuts down, the keeper stays for the components' last lines.
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGTSTP)
	_ = os.WriteFile("/proc/self/comm", []byte(processName), 0)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("-1000"), 0) // only root may
	staySmall()
	if keep() != nil {
		os.Exit(1)
	}
	unix.Exit(0) // Under the race detector, os.Exit would linger for a second.
}

// staySmall has garbage collected early, once collecting has begun. The first collection takes a
// megabyte for the collector's own tables, so it waits until there is about as much garbage.
func staySmall() {
	const untilFirst, afterwards = 75, 25
	debug.SetGCPercent(untilFirst)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, afterwards)
}

// keeper runs in the data directory, in one goroutine.
type keeper struct {
	logs  *logfile.Dir
	epoll int
	// streams and agents are by descriptor. Of the streams, byInode finds one that is followed already.
	streams map[int]*stream
	byInode map[uint64]*stream
	agents  map[int]bool
	// These two hold the same listeners.
	notifyByFD      map[int]*notifyListener
	notifyByAddress map[string]*notifyListener
	// message is the buffer for every request, since one for each would be most of the keeper's garbage.
	message [maxMessageBytes]byte
}

func keep() error {
	epoll, err := unix.EpollCreate1(0)
	if err != nil {
		return err
	}
	k := keeper{
		logs: logfile.NewDir("."), epoll: epoll, streams: map[int]*stream{}, byInode: map[uint64]*stream{}, agents: map[int]bool{},
		notifyByFD: map[int]*notifyListener{}, notifyByAddress: map[string]*notifyListener{},
	}
	err = k.watch(listenerFD)
	if err != nil {
		return err
	}
	k.accept() // The agent has connected before it started the keeper.
	events := make([]unix.EpollEvent, 256)
	for len(k.streams)+len(k.agents) > 0 {
		n, err := unix.EpollWait(epoll, events, -1)
		if err != nil && err != unix.EINTR { //nolint:errorlint // it is an Errno
			return err
		}
		k.handle(events[:max(n, 0)])
	}
	return os.Remove(filepath.Join(pipesDir, socketName))
}

func (k *keeper) watch(fd int) error {
	err := unix.SetNonblock(fd, true)
	if err != nil {
		return err
	}
	return unix.EpollCtl(k.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)})
}

// handle gives each pipe one turn, so that a flood holds up no other. Requests come last,
// as they may open a descriptor with the number of one that an event is about.
func (k *keeper) handle(events []unix.EpollEvent) {
	var wrote, hurry bool
	var others []int
	for _, event := range events {
		if l := k.notifyByFD[int(event.Fd)]; l != nil {
			l.receive()
			continue
		}
		s := k.streams[int(event.Fd)]
		if s == nil {
			others = append(others, int(event.Fd))
			continue
		}
		taken := k.drain(s)
		wrote, hurry = true, hurry || taken >= s.capacity/4
		if taken == 0 && event.Events&unix.EPOLLHUP != 0 {
			k.forget(s)
		}
	}
	for _, fd := range others {
		if fd == listenerFD {
			k.accept()
		} else {
			k.serve(fd)
		}
	}
	if wrote && !hurry && len(events) < cap(events) {
		k.awaitRequest(gatherTime)
	}
}

func (k *keeper) awaitRequest(limit time.Duration) {
	var agents []unix.PollFd
	for fd := range k.agents {
		agents = append(agents, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	_, _ = unix.Poll(agents, int(limit.Milliseconds()))
}

func (k *keeper) accept() {
	fd, _, err := unix.Accept(listenerFD)
	if err != nil {
		return
	}
	if k.watch(fd) != nil {
		_ = unix.Close(fd)
		return
	}
	k.agents[fd] = true
}

func (k *keeper) serve(agent int) {
	message, control := k.message[:], newControlBuffer()
	n, controlBytes, _, _, err := unix.Recvmsg(agent, message, control, 0)
	if err == unix.EAGAIN || err == unix.EINTR { //nolint:errorlint // it is an Errno
		return
	}
	var r request
	if err != nil || json.Unmarshal(message[:n], &r) != nil {
		delete(k.agents, agent)
		_ = unix.Close(agent)
		return
	}
	answer, fd := reply{ID: r.ID, Socket: r.Notify}, noFD
	if r.Notify != nil {
		answer.Notifications, fd, err = k.serveNotify(r, attached(control[:controlBytes]))
	} else {
		err = k.carryOut(r)
	}
	if err != nil {
		answer.Failure = err.Error()
	}
	send(agent, answer, fd)
}

// carryOut fails only if the pipe cannot be followed. A full disk keeps no component from running.
func (k *keeper) carryOut(r request) error {
	if r.Pipe != "" {
		s, err := k.follow(r)
		if err != nil {
			return fmt.Errorf("the log keeper cannot open its pipe: %w", err)
		}
		k.drain(s)
		if r.Mark != "" { // A run begins or ends.
			k.flush(s)
		}
		s.markDropped()
	}
	if r.Mark != "" {
		err := k.logs.Of(r.Waveform, r.Component).Mark(r.Mark)
		if err != nil {
			k.report(r.Waveform, r.Component, err)
		}
	}
	return nil
}

// report tells the agent, if one runs, that a log cannot be written.
func (k *keeper) report(waveform, component string, err error) {
	for agent := range k.agents {
		send(agent, reply{Failure: fmt.Sprintf("%s of %s: %v", component, waveform, err)}, noFD)
	}
}

// send never waits for an agent that does not read.
func send(agent int, r reply, fd int) {
	message, _ := json.Marshal(r)
	_ = unix.Sendmsg(agent, message, attach(fd), nil, unix.MSG_NOSIGNAL)
}
