// Package testchain is a chain of three programs, source, relay and sink, for tests and benchmarks of
// updates. The sink writes down each numbered record that arrives.
package testchain

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Script is the Python program of every stage. It needs the variable VERSION. With HANGS it never
// listens, and with CRASHES_AFTER it exits with 3 after that many seconds.
//
//go:embed stage.py
var Script string

// Record is one that has reached the sink.
type Record struct {
	// Arrived is by the monotonic clock.
	Arrived time.Duration
	Number  int64
	// Versions are those of the stages that it has passed, as in "2/1/1".
	Versions string
}

// Read returns the records in the sink's working directory, oldest first.
func Read(workDir string) ([]Record, error) {
	text, err := os.ReadFile(filepath.Join(workDir, "records"))
	if err != nil {
		return nil, err
	}
	var records []Record
	for line := range strings.Lines(string(text)) {
		if !strings.HasSuffix(line, "\n") {
			break // It is still being written.
		}
		var r Record
		if _, err := fmt.Sscan(line, &r.Arrived, &r.Number, &r.Versions); err != nil {
			return nil, fmt.Errorf("record %q: %w", line, err)
		}
		records = append(records, r)
	}
	return records, nil
}

// LongestSilence returns the longest time between two of the records.
func LongestSilence(records []Record) (longest time.Duration) {
	for i := 1; i < len(records); i++ {
		longest = max(longest, records[i].Arrived-records[i-1].Arrived)
	}
	return longest
}
