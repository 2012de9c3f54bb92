package logkeeper

import "golang.org/x/sys/unix"

// A keeper serves later releases of the agent too, so these messages may only gain fields.

const (
	maxMessageBytes = 8 << 10
	// A text of maxTextLength fits into a message, even if JSON escapes all of it.
	maxTextLength = 1000
	// noFD stands for a descriptor that was not sent.
	noFD = -1
)

// request tells the keeper to follow a pipe if it does not yet, to move what is in it now into
// the log, and then to add a mark. Pipe and Mark may be empty.
type request struct {
	ID        uint64 `json:"id"`
	Waveform  string `json:"waveform"`
	Component string `json:"component"`
	Pipe      string `json:"pipe,omitempty"`
	Mark      string `json:"mark,omitempty"`
	// With Notify it asks instead what was sent to that socket, or with CloseNotify has it closed.
	// The socket's descriptor comes with the request if the agent has it, and otherwise with the reply.
	Notify      *NotifySocket `json:"notify,omitempty"`
	CloseNotify bool          `json:"close_notify,omitempty"`
}

// reply answers the request with its ID. Without an ID it reports that output is being dropped.
type reply struct {
	ID            uint64         `json:"id,omitempty"`
	Failure       string         `json:"failure,omitempty"`
	Notifications *Notifications `json:"notifications,omitempty"`
	// Socket says which one the descriptor is that comes with the reply.
	Socket *NotifySocket `json:"socket,omitempty"`
}

// attach returns the control message that sends a descriptor, which may be noFD.
func attach(fd int) []byte {
	if fd == noFD {
		return nil
	}
	return unix.UnixRights(fd)
}

// newControlBuffer returns room for the control message of attach.
func newControlBuffer() []byte { return make([]byte, unix.CmsgSpace(4)) }

// attached returns the descriptor in a control message, or noFD.
func attached(control []byte) int {
	messages, _ := unix.ParseSocketControlMessage(control)
	if len(messages) == 0 {
		return noFD
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	if len(fds) == 0 {
		return noFD
	}
	return fds[0]
}
