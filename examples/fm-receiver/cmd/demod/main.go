// Command demod turns FM, as complex float32 IQ at 240 kS/s, into float32
// audio at 48 kHz.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"

	"terraform-provider-rh/examples/fm-receiver/internal/dsp"
	"terraform-provider-rh/examples/fm-receiver/internal/stream"
)

func main() {
	in := flag.String("in", "", "`HOST:PORT` to listen on for IQ")
	out := flag.String("out", "", "`HOST:PORT` to send audio to")
	flag.Parse()
	if err := run(*in, *out); err != nil {
		log.Fatal(err)
	}
	log.Print("stopped")
}

func run(in, out string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if in == "" || out == "" || flag.NArg() > 0 {
		return errors.New("usage: demod --in HOST:PORT --out HOST:PORT")
	}
	sender, err := stream.NewSender[float32](out)
	if err != nil {
		return err
	}
	defer sender.Close()
	listener, err := net.Listen("tcp", in)
	if err != nil {
		return err
	}

	demodulator := dsp.NewDemodulator()
	var audio []float32
	return stream.Receive(ctx, listener, func(iq []complex64) error {
		audio = demodulator.Append(audio[:0], iq)
		sender.Send(ctx, audio)
		return nil
	})
}
