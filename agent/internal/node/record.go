package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

const recordFormat = 1

// record is what a later agent needs to take over an instance.
type record struct {
	Format int `json:"format"`
	api.Assignment
	Ending bool               `json:"ending,omitempty"`
	Status api.InstanceStatus `json:"status"`

	// Launched is written before each launch and cleared when nothing of that
	// launch is left. Process follows it, and holds for the boot named by Boot.
	Launched  bool             `json:"launched,omitempty"`
	Process   process.Identity `json:"process,omitzero"`
	Boot      string           `json:"boot,omitempty"`
	LogOffset int64            `json:"log_offset,omitempty"`
}

func recordPath(dir, id string) string { return filepath.Join(dir, id+".json") }

func (r record) write(dir string) error {
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(recordPath(dir, r.ID), encoded, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	// The rename must outlast a power cut, or a one-shot job could run twice.
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// readRecords fails on a record that it cannot read: to skip one could start
// its component a second time.
func readRecords(dir string) ([]record, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var records []record
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		var r record
		path := filepath.Join(dir, entry.Name())
		encoded, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(encoded, &r)
		}
		if err == nil && r.Format != recordFormat {
			err = fmt.Errorf("it has format %d, and this rh-agent reads format %d", r.Format, recordFormat)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the instance record %s: %w", path, err)
		}
		records = append(records, r)
	}
	return records, nil
}
