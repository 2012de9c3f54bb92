//go:build linux

// Command slowfs mounts a folder as a filer that slows down under load, until
// it is interrupted.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"terraform-provider-rh/internal/slowfs"
)

func main() {
	log.SetFlags(0)
	var options slowfs.Options
	flag.DurationVar(&options.Base, "base", time.Millisecond, "the latency of an operation with no load")
	flag.DurationVar(&options.Slope, "slope", time.Millisecond, "the latency that each writer adds")
	control := flag.String("control", "", "a `FILE` outside the mount that holds a number of outside writers, or \"hang\"")
	flag.Parse()
	if flag.NArg() != 2 || options.Base < 0 || options.Slope < 0 {
		log.Fatal("usage: slowfs [--base 1ms] [--slope 1ms] [--control FILE] BACKING_DIR MOUNT_POINT")
	}
	if err := serve(flag.Arg(0), flag.Arg(1), *control, options); err != nil {
		log.Fatal(err)
	}
}

func serve(backing, mountPoint, control string, options slowfs.Options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	fs, err := slowfs.Mount(backing, mountPoint, options)
	if err != nil {
		return err
	}
	log.Printf("mounted %s", mountPoint)
	for last := ""; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		text, _ := os.ReadFile(control) // no file means no outside load
		if order := strings.TrimSpace(string(text)); order != last {
			obey(fs, order)
			last = order
		}
	}
	return fs.Unmount()
}

func obey(fs *slowfs.FS, order string) {
	writers, err := strconv.ParseUint(order, 10, 16)
	if err != nil && order != "" && order != "hang" {
		log.Printf("ignoring %.40q: the control file takes a number of writers, or \"hang\"", order)
		return
	}
	fs.SetOutsideLoad(int(writers))
	fs.SetHung(order == "hang")
}
