// Command tone checks that a recording ends in a clean tone of the expected
// frequency. It judges only the last second, so on a growing file it tells
// what the receiver hears now.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"terraform-provider-rh/examples/fm-receiver/internal/dsp"
	"terraform-provider-rh/examples/fm-receiver/internal/wav"
)

const (
	toleranceHz = 1
	cleanShare  = 0.95
)

func main() {
	log.SetFlags(0)
	expect := flag.Float64("expect", 1000, "the tone to expect, in `HZ`")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: tone [--expect HZ] FILE.wav")
	}
	if err := check(os.Stdout, flag.Arg(0), *expect); err != nil {
		log.Fatal(err)
	}
}

// check prints what it measures, then returns an error unless that is expectHz.
func check(out io.Writer, path string, expectHz float64) error {
	tail, err := wav.ReadTail(path, 1)
	if err != nil {
		return err
	}
	if tail.TotalSeconds < 1 {
		return fmt.Errorf("too short: %d of the %d samples in one second", len(tail.Audio), tail.Rate)
	}
	tone, ok := dsp.DominantTone(tail.Audio, tail.Rate)
	if !ok {
		return errors.New("the last second is silent")
	}
	_, err = fmt.Fprintf(out, "%.1f Hz tone, %.1f %% of the power, %.1f s\n", tone.Hz, 100*tone.Share, tail.TotalSeconds)
	switch {
	case err != nil:
		return err
	case tone.Share < cleanShare:
		return fmt.Errorf("not clean: want at least %g %% of the power", 100*cleanShare)
	case math.Abs(tone.Hz-expectHz) <= toleranceHz:
		return nil
	default:
		return fmt.Errorf("wrong tone: want %g ± %d Hz", expectHz, toleranceHz)
	}
}
