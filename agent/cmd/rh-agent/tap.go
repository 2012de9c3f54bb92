package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/sigmf"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func tapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tap WAVEFORM COMPONENT.PORT",
		Short: "Record the samples of a BulkIO output port as SigMF",
		Long: `It records until Ctrl-C, a limit, or the end of the port's streams. Each stream gets a recording of
its own. What this machine cannot take in time is dropped, and marked as a gap. For an rh_device,
WAVEFORM is its name, and a lone COMPONENT is called device.`,
		Args: cobra.ExactArgs(2), ValidArgsFunction: completing(waveformNames, componentNames),
	}
	tap, options := api.Tap{Form: api.TapSamples}, sigmf.Options{Program: "rh-agent " + version}
	var duration period
	flags := cmd.Flags()
	file := flags.StringP("output", "o", "", "write `FILE`.sigmf-data and FILE.sigmf-meta, or for - the bare samples to standard output (default: the port's name and the time)")
	flags.BoolVar(&options.Overwrite, "force", false, "replace a recording that has that name")
	flags.Int64VarP(&options.Samples, "samples", "n", 0, "stop after `N` samples of each stream")
	flags.Var(&duration, "duration", "stop after this long, as in 10s")
	flags.StringVar(&options.Stream, "stream", "", "record only the stream with this `ID`")
	flags.BoolVarP(&options.Follow, "follow", "f", false, "wait for more streams when all have ended")
	flags.StringVar(&tap.Allocation, "allocation", "", "on a FRONTEND device, the tuner that has the allocation with this `ID`")
	cobra.CheckErr(cmd.MarkFlagFilename("output"))
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		tap.Component, tap.Port, _ = strings.Cut(args[1], ".")
		switch {
		case tap.Port == "":
			return misuse(cmd, fmt.Errorf("%q lacks a port, as in SigGen_1.dataFloat_out", args[1]))
		case flags.Changed("samples") && options.Samples <= 0, flags.Changed("duration") && duration == 0:
			return misuse(cmd, errors.New("--samples and --duration must be more than 0"))
		case *file == "-" && *out.json:
			return misuse(cmd, errors.New("the samples and the JSON cannot both go to standard output"))
		}
		options.Description = fmt.Sprintf("Port %s of %s in %s", tap.Port, tap.Component, args[0])
		options.Say = func(format string, arguments ...any) {
			cmd.PrintErrln("rh-agent:", api.Printable(fmt.Sprintf(format, arguments...)))
		}
		if *file == "" {
			*file = strings.ReplaceAll(args[0]+"-"+args[1], "/", "_") + time.Now().UTC().Format("-20060102T150405Z")
		}
		if err := chooseDestination(&options, *file); err != nil {
			return err
		}
		made, err := record(cmd.Context(), c, args[0], tap, options, time.Duration(duration))
		if *out.json && len(made) > 0 {
			return errors.Join(err, printJSON(cmd.OutOrStdout(), made))
		}
		for _, recording := range made {
			options.Say("%s", summarizeRecording(recording))
		}
		return err
	})
}

func chooseDestination(options *sigmf.Options, file string) error {
	if file == "-" {
		if _, err := unix.IoctlGetWinsize(unix.Stdout, unix.TIOCGWINSZ); err == nil {
			return errors.New("standard output is a terminal; send the samples to a pipe or a file")
		}
		// There are no files to complete, and a write to a full pipe would not notice the signal.
		signal.Reset(os.Interrupt, syscall.SIGTERM)
		options.Raw = os.Stdout
		return nil
	}
	options.Name = sigmf.BaseName(file)
	err := sigmf.CheckFree(options.Name)
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case options.Overwrite:
		return nil
	}
	return fmt.Errorf("%w. Choose another name, or replace it with --force", err)
}

// record returns the recordings that it has made, even if it fails.
func record(ctx context.Context, c *client.Client, waveform string, tap api.Tap, options sigmf.Options, duration time.Duration) ([]sigmf.Summary, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stream, err := c.Tap(ctx, waveform, tap)
	if err != nil {
		return nil, err
	}
	if duration > 0 {
		defer time.AfterFunc(duration, stop).Stop()
	}
	options.Say("connected to %s.%s; Ctrl-C ends the recording", tap.Component, tap.Port)
	recorder := sigmf.NewRecorder(options)
	err = recorder.Record(stream)
	if errors.Is(err, sigmf.ErrBroken) && ctx.Err() != nil {
		err = nil
	}
	stop()
	made, closing := recorder.Close()
	err = errors.Join(err, closing)
	if err == nil && len(made) == 0 {
		err = errors.New("no samples came, so nothing was recorded. See with rh-agent status whether the component is started, and with rh-agent flows whether it gets data")
	}
	return made, err
}

func summarizeRecording(s sigmf.Summary) string {
	text := fmt.Sprintf("wrote %d samples of stream %q", s.Samples, s.Stream)
	if s.Name != "" {
		text += " to " + s.Name + sigmf.DataExtension
	}
	switch {
	case s.Gaps == 0:
		return text + ", and dropped none"
	case s.Estimated:
		return fmt.Sprintf("%s, and dropped about %d (gaps: %d)", text, s.Dropped, s.Gaps)
	}
	return fmt.Sprintf("%s, and dropped %d (gaps: %d)", text, s.Dropped, s.Gaps)
}
