package bulkio

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"sync"
	"time"
)

const (
	// QueueBytes is how much a Receiver holds for a slow reader before it drops data.
	QueueBytes = 8 << 20
	// An SRI or the end of a stream cannot be dropped without misleading the reader. A
	// full queue takes up to overflowBytes of them, and then the Receiver ends.
	overflowBytes = 4 << 20
	// frameOverhead is about what a frame takes beside its data, so that empty ones count too.
	frameOverhead = 256
	// stallTime is how long a reader must have taken nothing to count as stalled.
	stallTime = 250 * time.Millisecond

	writeBufferSize = 32 << 10
)

// Receiver queues the frames of a port for a reader, and never makes the sender wait.
type Receiver struct {
	// arrived holds a signal if the queue has grown.
	arrived chan struct{}

	mu    sync.Mutex
	queue []queued
	// held counts the bytes in the queue, and overflow those that were added since it was last not full.
	held, overflow int
	// gaps has, by stream, a Gap in the queue that nothing of its stream follows, and that can therefore still grow.
	gaps map[string]*Gap
	// taken is when the reader last took a frame, and dropping is set if data has been dropped since.
	taken    time.Time
	dropping bool
	// pausedAt is zero unless the Receiver is paused.
	pausedAt time.Time
	ended    bool
}

type queued struct {
	Frame
	size int
}

// NewReceiver returns an empty one.
func NewReceiver() *Receiver {
	return &Receiver{arrived: make(chan struct{}, 1), gaps: map[string]*Gap{}}
}

// Add queues a frame, or drops its data if the queue is full. Nothing follows a final Note.
func (r *Receiver) Add(f Frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case f.Note != nil:
		r.push(f, len(f.Note.Text))
	case !r.pausedAt.IsZero():
	case f.SRI != nil:
		encoded, _ := f.encode() // Only its size is wanted. Send meets any error again.
		delete(r.gaps, f.SRI.StreamID)
		r.push(f, len(encoded))
	default:
		r.addPacket(f)
	}
	if r.overflow > overflowBytes {
		r.push(Frame{Note: &Note{Text: "the reader has fallen too far behind the port's changes of SRI", Final: true}}, 0)
	}
}

func (r *Receiver) addPacket(f Frame) {
	p := f.Packet
	if r.held >= QueueBytes {
		r.drop(f)
		if !p.EOS {
			return
		}
		f.Packet = &Packet{EOS: true, StreamID: p.StreamID}
	}
	delete(r.gaps, p.StreamID)
	r.push(f, len(f.Packet.Data)+len(p.StreamID))
}

func (r *Receiver) drop(f Frame) {
	id := f.Packet.StreamID
	if len(f.Packet.Data) == 0 || r.ended {
		return
	}
	if r.gaps[id] == nil {
		r.gaps[id] = &Gap{StreamID: id}
		r.push(Frame{Type: f.Type, Gap: r.gaps[id]}, len(id))
	}
	r.gaps[id].Bytes += uint64(len(f.Packet.Data))
	r.dropping = true
}

func (r *Receiver) push(f Frame, size int) {
	if r.ended {
		return
	}
	size += frameOverhead
	if r.held < QueueBytes {
		r.overflow = 0
	} else {
		r.overflow += size
	}
	r.queue, r.held, r.ended = append(r.queue, queued{f, size}), r.held+size, f.Note != nil && f.Note.Final
	select {
	case r.arrived <- struct{}{}:
	default:
	}
}

// Ended reports whether a final Note has been queued.
func (r *Receiver) Ended() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ended
}

// PauseIfStalled reports whether it has paused, as it does if data is being dropped and the reader takes nothing.
// It then ignores the port, which ends all its streams when it is disconnected.
func (r *Receiver) PauseIfStalled() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.pausedAt.IsZero() || !r.dropping || time.Since(r.taken) < stallTime {
		return false
	}
	r.pausedAt = time.Now()
	return true
}

// ResumeIfRead reports whether a pause has ended, as it does once the reader has taken half of the queue.
func (r *Receiver) ResumeIfRead() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pausedAt.IsZero() || r.held > QueueBytes/2 {
		return false
	}
	r.push(Frame{Gap: &Gap{Paused: time.Since(r.pausedAt)}}, 0)
	r.pausedAt = time.Time{}
	return true
}

// Send writes the frames as they come, until a write fails or ctx ends. It returns nil after a final Note.
func (r *Receiver) Send(ctx context.Context, w io.Writer) error {
	buffered := bufio.NewWriterSize(w, writeBufferSize)
	for {
		select {
		case <-r.arrived:
		case <-ctx.Done():
			return ctx.Err()
		}
		for f, found := r.next(); found; f, found = r.next() {
			encoded, err := f.encode()
			if err != nil {
				return err
			}
			_, _ = buffered.Write(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))))
			if _, err := buffered.Write(encoded); err != nil {
				return err
			}
			if f.Note != nil && f.Note.Final {
				return buffered.Flush()
			}
		}
		if err := buffered.Flush(); err != nil {
			return err
		}
	}
}

// next takes the oldest frame from the queue.
func (r *Receiver) next() (f Frame, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) == 0 {
		return Frame{}, false
	}
	oldest := r.queue[0]
	r.queue[0], r.queue, r.held = queued{}, r.queue[1:], r.held-oldest.size
	r.taken, r.dropping = time.Now(), false
	if gap := oldest.Gap; gap != nil && r.gaps[gap.StreamID] == gap {
		delete(r.gaps, gap.StreamID)
	}
	return oldest.Frame, true
}
