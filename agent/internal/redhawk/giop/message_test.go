package giop

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

// Replies of a long 7 and a double 1, which lies in a second fragment.
var fragmented = map[string]string{
	"1.1 aligns anew": `47494f50 01010201 00000010 00000000 00000002 00000000 00000007
		47494f50 01010007 0000000c eeeeeeee 3ff0000000000000`,
	"1.2 little-endian": `47494f50 01020301 14000000 02000000 00000000 00000000 07000000 eeeeeeee
		47494f50 01020107 0c000000 02000000 000000000000f03f`,
}

func TestFragments(t *testing.T) {
	for name, data := range fragmented {
		reply, err := newMessageReader(bytes.NewReader(unhex(data)), MaxReplySize).next()
		if err == nil {
			_, err = readReply(reply)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if long, double := reply.body.Long(), reply.body.value(&TypeCode{Kind: Double}); long != 7 || double != 1.0 {
			t.Errorf("%s: got %v and %v", name, long, double)
		}
	}
}

func TestBadMessages(t *testing.T) {
	const first = "47494f50 01020201 00000004 00000002"
	for name, data := range map[string]string{
		"another protocol":  "48545450 2f312e31 20343030",
		"a later version":   "47494f50 01030001 00000000",
		"4 GiB":             "47494f50 01020001 ffffffff",
		"endless fragments": first + strings.Repeat("47494f50 01020207 00000004 00000002", MaxRequestSize/headerSize),
		"another's":         first + "47494f50 01020007 00000004 00000003",
		"no fragment":       first + first,
	} {
		if _, err := newMessageReader(bytes.NewReader(unhex(data)), MaxRequestSize).next(); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzMessage(f *testing.F) {
	for minor := range byte(newestMinor + 1) {
		data, _ := encodeRequest(Endpoint{Minor: minor, Key: []byte("key")}, "op", func(e *Encoder) { e.Any(sample()) })
		f.Add(data)
	}
	for _, data := range fragmented {
		f.Add(unhex(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := newMessageReader(bytes.NewReader(data), MaxRequestSize).next()
		if err != nil {
			if !errors.Is(err, ErrMalformed) && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Error(err)
			}
			return
		}
		if m.kind == replyMessage {
			_, _ = readReply(m)
		} else {
			_, _ = readRequest(m)
		}
		m.body.Any()
		if m.body.remaining() < 0 || len(m.body.data) > min(len(data), MaxRequestSize) {
			t.Errorf("read %d bytes of %d, from %d", m.body.position, len(m.body.data), len(data))
		}
	})
}
