// Command writer is a job for a filer: it writes numbered, checksummed records
// to a new file, syncing each, and exits. With --verify it checks such files.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"
)

func main() {
	log.SetFlags(0)
	records := flag.Int("records", 200, "how many records a file holds")
	pause := flag.Duration("pause", 50*time.Millisecond, "the time between records")
	check := flag.Bool("verify", false, "check the files instead of writing")
	flag.Parse()
	if flag.NArg() == 0 || flag.NArg() > 1 && !*check || *records < 1 {
		log.Fatal("usage: writer [--records N] [--pause 50ms] FILE\n       writer [--records N] --verify FILE...")
	}
	if !*check {
		if err := write(flag.Arg(0), *records, *pause); err != nil {
			log.Fatal(err)
		}
		return
	}
	for _, path := range flag.Args() {
		if err := verify(path, *records); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%d files of %d records are intact\n", flag.NArg(), *records)
}

// record includes the file's name, so that one in the wrong file shows.
func record(path string, number int) string {
	text := fmt.Sprintf("%q %08d", filepath.Base(path), number)
	return fmt.Sprintf("%s %08x\n", text, crc32.ChecksumIEEE([]byte(text)))
}

// write refuses a file that exists, so that a job that ran twice cannot hide it.
func write(path string, records int, pause time.Duration) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	for number := 1; number <= records && err == nil; number++ {
		if _, err = file.WriteString(record(path, number)); err == nil {
			err = file.Sync()
		}
		time.Sleep(pause)
	}
	return errors.Join(err, file.Close())
}

func verify(path string, records int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReader(file)
	for number := 1; number <= records; number++ {
		if line, _ := lines.ReadString('\n'); line != record(path, number) {
			return fmt.Errorf("%s: record %d of %d is missing or damaged", path, number, records)
		}
	}
	if _, err := lines.ReadByte(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: there is more after record %d", path, records)
	}
	return nil
}
