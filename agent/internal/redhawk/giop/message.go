package giop

import (
	"bytes"
	"io"
)

const (
	magic       = "GIOP"
	headerSize  = 12
	newestMinor = 2

	littleEndianFlag  = 1
	moreFragmentsFlag = 2
)

type messageType byte

const (
	requestMessage messageType = iota
	replyMessage
	cancelRequestMessage
	locateRequestMessage
	locateReplyMessage
	closeConnectionMessage
	errorMessage
	fragmentMessage
)

// The statuses of a reply.
const (
	noException = iota
	userException
	systemException
	locationForward
	permanentForward
)

type header struct {
	minor        byte
	kind         messageType
	littleEndian bool
	more         bool
}

type message struct {
	header
	body *Decoder
}

// readMessage reads a message and its fragments, of at most limit bytes in all.
// Fragments of different requests must not be interleaved.
func readMessage(r io.Reader, limit int) (message, error) {
	data := bytes.NewBuffer(make([]byte, headerSize)) // alignment counts the header
	first, err := readFrame(r, data, &limit)
	if err != nil {
		return message{}, err
	}
	var restarts []int
	for next := first; next.more; {
		var fragment bytes.Buffer
		next, err = readFrame(r, &fragment, &limit)
		if err != nil {
			return message{}, err
		}
		if next.kind != fragmentMessage || next.minor != first.minor || next.littleEndian != first.littleEndian {
			return message{}, malformed("a message is not followed by its fragment")
		}
		if first.minor == 1 {
			restarts = append(restarts, data.Len())
		} else if id := fragment.Next(4); len(id) < 4 || !bytes.HasPrefix(data.Bytes()[headerSize:], id) {
			return message{}, malformed("a fragment belongs to another request")
		}
		data.Write(fragment.Bytes())
	}
	body := newDecoder(data.Bytes(), first.littleEndian)
	body.position, body.restarts = headerSize, restarts
	return message{first, body}, nil
}

// readFrame grows body as the bytes arrive, since the size in the header cannot be trusted.
func readFrame(r io.Reader, body *bytes.Buffer, allowance *int) (header, error) {
	var raw [headerSize]byte
	if _, err := io.ReadFull(r, raw[:]); err != nil {
		return header{}, err
	}
	if string(raw[:4]) != magic || raw[4] != 1 || raw[5] > newestMinor {
		return header{}, malformed("the peer does not speak GIOP 1.0 to 1.2")
	}
	h := header{minor: raw[5], kind: messageType(raw[7]), littleEndian: raw[6]&littleEndianFlag != 0}
	h.more = h.minor > 0 && raw[6]&moreFragmentsFlag != 0
	size := int64(byteOrder(h.littleEndian).Uint32(raw[8:]))
	if headerSize+size > int64(*allowance) {
		return header{}, malformed("the message is too large")
	}
	*allowance -= headerSize + int(size)
	_, err := io.CopyN(body, r, size)
	return h, err
}

// encodeMessage makes a message with no fragments. write may be nil.
func encodeMessage(h header, write func(*Encoder)) ([]byte, error) {
	e := Encoder{littleEndian: h.littleEndian, data: append([]byte(magic), 1, h.minor)}
	e.Bool(h.littleEndian)
	e.number(byte(h.kind))
	e.Ulong(0)
	if write != nil {
		write(&e)
	}
	byteOrder(h.littleEndian).PutUint32(e.data[8:], uint32(len(e.data)-headerSize))
	return e.Bytes()
}

func (d *Decoder) skipServiceContexts() {
	d.Sequence(func() {
		d.Ulong()
		d.octets()
	})
}

// alignBody skips the padding before a GIOP 1.2 body, which an empty one may lack.
func (d *Decoder) alignBody() { d.position = min(d.aligned(8), len(d.data)) }
