// Command record writes float32 audio at 48 kHz to 16-bit mono WAV files.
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
	"terraform-provider-rh/examples/fm-receiver/internal/wav"
)

func main() {
	in := flag.String("in", "", "`HOST:PORT` to listen on for audio")
	file := flag.String("file", "audio.wav", "`FILE` to record to; numbered if it exists")
	flag.Parse()
	if err := run(*in, *file); err != nil {
		log.Fatal(err)
	}
	log.Print("stopped")
}

func run(in, file string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if in == "" || file == "" || flag.NArg() > 0 {
		return errors.New("usage: record --in HOST:PORT [--file FILE.wav]")
	}
	// Listen first, so that restarts against a busy port leave no empty files.
	listener, err := net.Listen("tcp", in)
	if err != nil {
		return err
	}
	recorder, err := wav.NewRecorder(file, dsp.AudioRate)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	err = stream.Receive(ctx, listener, recorder.Write)
	return errors.Join(err, recorder.Close())
}
