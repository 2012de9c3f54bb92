package giop

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Java's ORBs write big-endian, and a reply that is passed on must keep its order.
func TestAReplyIsPassedOnInItsOwnByteOrder(t *testing.T) {
	server := NewServer(nil, func(Unserved) {})
	defer server.Close()
	at, err := server.Listen("127.0.0.1", 0)
	require.NoError(t, err)
	replies := map[string]*Reply{
		"result": {Body: unhex("00000007"), BigEndian: true},
		"user":   {Body: unhex("00000002 5800eeee 00000007"), BigEndian: true, Raised: true},
		"system": {SystemException: "BAD_PARAM"},
	}
	callee := at.Add("key", &Object{Types: []string{"IDL:T:1.0"}, Serve: func(operation string, _ *Decoder, _ *Encoder) error { return replies[operation] }})

	for operation := range replies {
		reply, err := Forward(t.Context(), callee, operation, nil)
		require.NoError(t, err)
		results, err := reply.Results()
		if raised, ok := errors.AsType[*UserException](err); ok {
			assert.Equal(t, "X", raised.ID)
			results = raised.Members
		}
		if operation == "system" {
			assert.Equal(t, &SystemException{Name: "BAD_PARAM"}, err)
		} else {
			assert.Equal(t, int32(7), results.Long(), operation)
		}
	}
}

func TestNumbersAreReadAcrossFragmentsAndMadeLittleEndian(t *testing.T) {
	// A big-endian GIOP 1.1 reply with two doubles. The second fragment has padding of its own.
	reply, err := newMessageReader(bytes.NewReader(unhex(`47494f50 01010201 0000001c 00000000 00000002 00000000 00000002 eeeeeeee 3ff0000000000000
		47494f50 01010007 0000000c eeeeeeee 4000000000000000`)), MaxReplySize).next()
	require.NoError(t, err)
	_, err = readReply(reply)
	require.NoError(t, err)
	assert.Equal(t, unhex("000000000000f03f 0000000000000040"), reply.body.Numbers(8))
	require.NoError(t, reply.body.Err())

	short := NewDecoder(unhex("03000000 01000000"))
	short.Numbers(4)
	assert.ErrorIs(t, short.Err(), ErrMalformed)
}
