// Command source stands in for a radio: it sends an FM-modulated tone as
// complex float32 IQ, in real time. RH_PROP_TONE_HZ sets the tone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"terraform-provider-rh/examples/fm-receiver/internal/dsp"
	"terraform-provider-rh/examples/fm-receiver/internal/stream"
)

const (
	defaultToneHz   = 1000
	blocksPerSecond = 50
	noiseLevel      = 0.03 // on each of I and Q: 27 dB below the carrier in all
)

func main() {
	out := flag.String("out", "", "`HOST:PORT` to send IQ to")
	flag.Parse()
	if err := run(*out); err != nil {
		log.Fatal(err)
	}
	log.Print("stopped")
}

func run(out string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if out == "" || flag.NArg() > 0 {
		return errors.New("usage: source --out HOST:PORT")
	}
	toneHz, err := parseTone(os.Getenv("RH_PROP_TONE_HZ"))
	if err != nil {
		return err
	}
	sender, err := stream.NewSender[complex64](out)
	if err != nil {
		return err
	}
	defer sender.Close()

	log.Printf("modulating a %g Hz tone at %d samples/s", toneHz, dsp.IQRate)
	modulator := dsp.ToneModulator{ToneHz: toneHz, Level: 0.5}
	iq := make([]complex64, dsp.IQRate/blocksPerSecond)
	ticker := time.NewTicker(time.Second / blocksPerSecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			modulator.Fill(iq)
			addNoise(iq)
			sender.Send(ctx, iq)
		}
	}
}

func parseTone(value string) (float64, error) {
	if value == "" {
		return defaultToneHz, nil
	}
	hz, err := strconv.ParseFloat(value, 64)
	if err == nil && hz >= dsp.MinAudioHz && hz <= dsp.MaxAudioHz {
		return hz, nil
	}
	return 0, fmt.Errorf("RH_PROP_TONE_HZ is %q: want a number from %d to %d", value, dsp.MinAudioHz, dsp.MaxAudioHz)
}

func addNoise(iq []complex64) {
	for i := range iq {
		iq[i] += noiseLevel * complex64(complex(rand.NormFloat64(), rand.NormFloat64()))
	}
}
