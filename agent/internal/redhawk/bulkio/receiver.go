package bulkio

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

const (
	// QueueBytes is how much a Receiver holds for a slow reader before it drops data.
	QueueBytes = 8 << 20
	// An SRI or the end of a stream cannot be dropped without misleading the reader. They
	// are queued up to giveUpBytes, at which the Receiver ends.
	giveUpBytes = QueueBytes + 4<<20

	writeBufferSize = 32 << 10
)

// Receiver is an input port that queues what it is sent, and never makes the sender wait.
type Receiver struct {
	portType Type
	// arrived holds a signal if the queue has grown.
	arrived chan struct{}

	mu    sync.Mutex
	queue [][]byte
	// held counts the bytes in the queue.
	held    int
	dropped uint64
	overrun bool
}

// NewReceiver returns a port of a type.
func NewReceiver(t Type) *Receiver {
	return &Receiver{portType: t, arrived: make(chan struct{}, 1)}
}

// Overrun reports whether the reader has fallen so far behind that the Receiver has ended.
func (r *Receiver) Overrun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.overrun
}

// Serve is its giop.Servant.
func (r *Receiver) Serve(operation string, arguments *giop.Decoder, _ *giop.Encoder) error {
	f := Frame{Type: r.portType}
	if !f.readArguments(operation, arguments) {
		return giop.ErrNotServed
	}
	if err := arguments.Err(); err != nil {
		return err
	}
	return r.add(f)
}

func (r *Receiver) add(f Frame) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.overrun = r.overrun || r.held > giveUpBytes
	if r.overrun {
		return nil
	}
	if p := f.Packet; p != nil && r.held+len(p.Data) > QueueBytes {
		r.dropped += uint64(len(p.Data))
		if !p.EOS {
			return nil
		}
		p.Data, p.Bits = nil, 0
	}
	f.Dropped = r.dropped
	encoded, err := f.encode()
	if err != nil {
		return err
	}
	r.queue, r.held, r.dropped = append(r.queue, encoded), r.held+len(encoded), 0
	select {
	case r.arrived <- struct{}{}:
	default:
	}
	return nil
}

// Send writes the frames as they come, until a write fails or ctx ends.
func (r *Receiver) Send(ctx context.Context, w io.Writer) error {
	buffered := bufio.NewWriterSize(w, writeBufferSize)
	for {
		select {
		case <-r.arrived:
		case <-ctx.Done():
			return ctx.Err()
		}
		for frame := r.next(); frame != nil && ctx.Err() == nil; frame = r.next() {
			_, _ = buffered.Write(binary.LittleEndian.AppendUint32(nil, uint32(len(frame))))
			if _, err := buffered.Write(frame); err != nil {
				return err
			}
		}
		if err := buffered.Flush(); err != nil {
			return err
		}
	}
}

// next takes the oldest frame from the queue, or returns nil.
func (r *Receiver) next() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) == 0 {
		return nil
	}
	frame := r.queue[0]
	r.queue[0], r.queue, r.held = nil, r.queue[1:], r.held-len(frame)
	return frame
}
