package giop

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

// encodeMessage makes a message with no fragments. write may be nil.
func encodeMessage(h header, write func(*Encoder)) ([]byte, error) {
	e := Encoder{littleEndian: h.littleEndian, data: append(append(make([]byte, 0, 256), magic...), 1, h.minor)}
	e.Bool(h.littleEndian)
	e.Octet(byte(h.kind))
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
		d.Octets()
	})
}

// alignBody skips the padding before a GIOP 1.2 body, which an empty one may lack.
func (d *Decoder) alignBody() { d.position = min(d.aligned(8), len(d.data)) }
