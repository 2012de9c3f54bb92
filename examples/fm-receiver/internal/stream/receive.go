package stream

import (
	"context"
	"encoding/binary"
	"log"
	"net"
	"time"
)

const maxBlock = 8192 // samples

// Receive accepts one peer after another and passes their samples to handle,
// which must not keep the slice. It returns nil when ctx ends, or else the
// first error from the listener or from handle. It closes the listener.
func Receive[S Sample](ctx context.Context, listener net.Listener, handle func([]S) error) error {
	defer func() { _ = listener.Close() }()
	defer closeOnCancel(ctx, listener)()
	log.Printf("listening on %s", listener.Addr())
	for {
		conn, err := listener.Accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
		if err := receiveFrom(ctx, conn, handle); err != nil {
			return err
		}
	}
}

// receiveFrom reads until the peer goes, which is routine and not an error.
func receiveFrom[S Sample](ctx context.Context, conn net.Conn, handle func([]S) error) error {
	defer func() { _ = conn.Close() }()
	defer closeOnCancel(ctx, conn)()
	log.Printf("receiving from %s", conn.RemoteAddr())

	samples := make([]S, maxBlock)
	size := binary.Size(samples[0])
	buffer := make([]byte, maxBlock*size)
	for filled := 0; ; {
		_ = conn.SetReadDeadline(time.Now().Add(stallTimeout)) // if this fails, so does Read
		n, err := conn.Read(buffer[filled:])
		if err != nil {
			if ctx.Err() == nil {
				log.Printf("lost input %s: %v", conn.RemoteAddr(), err)
			}
			return nil
		}
		filled += n
		block := samples[:filled/size]
		used, err := binary.Decode(buffer, binary.LittleEndian, block)
		if err != nil {
			return err
		}
		// TCP may split a sample: keep its first bytes for the next read.
		filled = copy(buffer, buffer[used:filled])
		if err := handle(block); err != nil {
			return err
		}
	}
}
