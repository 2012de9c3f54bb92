package giop

import (
	"bytes"
	"io"
)

// smallMessage is the size up to which memory for a message is taken on its header's word.
const smallMessage = 64 << 10

var errTooLarge = malformed("the message is too large")

// messageReader joins the fragments of the messages on one connection.
type messageReader struct {
	source io.Reader
	// limit is the most bytes in all the messages that are being read, and held is how many they have.
	limit, held int
	// begun holds the messages that lack fragments. Those of GIOP 1.2 may be
	// interleaved, and are known by their request ids. One of GIOP 1.1 has the key "".
	begun map[string]*partialMessage
	// beforeLarge, if set, is called before more than smallMessage bytes are held.
	beforeLarge func() error
}

type partialMessage struct {
	header
	data     []byte
	restarts []int
	size     int // with the headers of its fragments
}

func newMessageReader(source io.Reader, limit int) *messageReader {
	return &messageReader{source: source, limit: limit, begun: map[string]*partialMessage{}}
}

// next returns the next message that is complete.
func (r *messageReader) next() (message, error) {
	for {
		h, frame, err := r.readFrame()
		if err != nil {
			return message{}, err
		}
		m, err := r.join(h, frame)
		if err != nil {
			return message{}, err
		}
		if !h.more {
			r.held -= m.size
			body := newDecoder(m.data, m.littleEndian)
			body.position, body.restarts = headerSize, m.restarts
			return message{m.header, body}, nil
		}
	}
}

// join returns the message that a frame begins or continues.
func (r *messageReader) join(h header, frame []byte) (*partialMessage, error) {
	var id []byte
	if h.minor == 2 {
		id = frame[headerSize:min(headerSize+4, len(frame))]
	}
	m := r.begun[string(id)]
	delete(r.begun, string(id))
	switch {
	case m == nil && h.kind != fragmentMessage:
		m = &partialMessage{header: h, data: frame}
	case m == nil:
		return nil, malformed("a fragment belongs to no message")
	case h.kind == cancelRequestMessage:
		m.header, m.data, m.restarts = h, frame, nil
	case h.kind != fragmentMessage || h.minor != m.minor || h.littleEndian != m.littleEndian:
		return nil, malformed("a message is not followed by its fragment")
	default:
		if h.minor == 1 {
			m.restarts = append(m.restarts, len(m.data))
		}
		m.data = append(m.data, frame[headerSize+len(id):]...)
	}
	m.size += len(frame)
	if h.more {
		r.begun[string(id)] = m
	}
	return m, nil
}

// readFrame returns a message or a fragment with its header, which alignment counts.
func (r *messageReader) readFrame() (header, []byte, error) {
	var raw [headerSize]byte
	_, err := io.ReadFull(r.source, raw[:])
	if err != nil {
		return header{}, nil, err
	}
	if string(raw[:4]) != magic || raw[4] != 1 || raw[5] > newestMinor {
		return header{}, nil, malformed("the peer does not speak GIOP 1.0 to 1.2")
	}
	h := parseHeader(raw[:])
	size := int64(byteOrder(h.littleEndian).Uint32(raw[8:]))
	if int64(r.held)+headerSize+size > int64(r.limit) {
		return header{}, nil, errTooLarge
	}
	r.held += headerSize + int(size)
	if r.held > smallMessage && r.beforeLarge != nil {
		err = r.beforeLarge()
		if err != nil {
			return header{}, nil, err
		}
	}
	if size <= smallMessage {
		frame := append(make([]byte, 0, headerSize+size), raw[:]...)[:headerSize+size]
		_, err = io.ReadFull(r.source, frame[headerSize:])
		return h, frame, err
	}
	frame := bytes.NewBuffer(raw[:]) // It grows as the bytes arrive.
	if r.beforeLarge != nil {
		// Few such messages are read at once, so their memory can be taken ahead, which spares a sender of samples the wait for copies.
		frame.Grow(int(min(size, MaxRequestSize)) + bytes.MinRead)
	}
	_, err = io.CopyN(frame, r.source, size)
	return h, frame.Bytes(), err
}

func parseHeader(raw []byte) header {
	minor, flags := raw[5], raw[6]
	return header{minor: minor, kind: messageType(raw[7]), littleEndian: flags&littleEndianFlag != 0, more: minor > 0 && flags&moreFragmentsFlag != 0}
}
