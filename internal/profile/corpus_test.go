package profile_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/profile"
)

// corpus reads an index of REDHAWK's own test profiles, and returns their SDRROOT.
func corpus(t *testing.T, index string, entries any) string {
	t.Helper()
	folder := os.Getenv("RH_CORPUS")
	if folder == "" {
		t.Skip("RH_CORPUS is not set")
	}
	content, err := os.ReadFile(filepath.Join(folder, index))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, entries))
	require.NotEmpty(t, entries)
	return filepath.Join(folder, "sdr")
}

func TestCorpusWaveforms(t *testing.T) {
	var entries []struct {
		Path, Name   string
		Components   []string
		Collocations []struct {
			ID, Name string
			Members  []string
			CPUCores *float64
		}
		Connections int
		Controller  string                       `json:"assembly_controller"`
		SPDs        map[string]string            `json:"component_spds"`
		Requires    map[string]map[string]string `json:"device_requires"`
		Loads       bool
		Faults      []string `json:"reason_kinds"`
	}
	sdrroot := corpus(t, "waveforms.json", &entries)
	for _, want := range entries {
		t.Run(want.Path, func(t *testing.T) {
			w, err := profile.ReadSAD(sdrroot, want.Path)
			if !want.Loads && !slices.Equal(want.Faults, []string{"schema"}) {
				var refusal *profile.Error
				require.ErrorAs(t, err, &refusal)
				assert.FileExists(t, refusal.File)
				assert.Positive(t, refusal.Line)
				assert.NotEmpty(t, refusal.Cause)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, []string{want.Path, want.Name, want.Controller}, []string{w.Path, w.Name, w.Controller})
			var ids []string
			for _, c := range w.Components {
				ids = append(ids, c.ID)
				assert.Equal(t, want.SPDs[c.ID], c.SPD)
				assert.Equal(t, want.Requires[c.ID], c.DeviceRequires)
			}
			assert.Equal(t, want.Components, ids)
			var collocations []profile.Collocation
			for _, c := range want.Collocations {
				collocations = append(collocations, profile.Collocation{ID: c.ID, Name: c.Name, Members: c.Members, Cores: c.CPUCores})
			}
			assert.Equal(t, collocations, w.Collocations)
			assert.Len(t, w.Connections, want.Connections)
		})
	}
}

func TestCorpusNodes(t *testing.T) {
	var cases []struct{ DCDs []string }
	sdrroot := corpus(t, "placement.json", &cases)
	for _, c := range cases {
		for _, file := range c.DCDs {
			n, err := profile.ReadDCD(sdrroot, file)
			require.NoError(t, err)
			assert.NotEmpty(t, n.Device, file)
		}
	}
}
