package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testcomponent"
)

// corpusRoot copies REDHAWK's own test profiles, which $RH_CORPUS leads to, and
// puts the stand-in wherever they name code.
func corpusRoot(t *testing.T) string {
	corpus := os.Getenv("RH_CORPUS")
	if corpus == "" || os.Getenv("TF_ACC") == "" {
		t.Skip("an acceptance test that needs RH_CORPUS")
	}
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, os.DirFS(filepath.Join(corpus, "sdr"))))
	standIn := filepath.Join(root, "stand-in")
	require.NoError(t, os.WriteFile(standIn, []byte(readFile(t, testcomponent.Build(t))), 0o755))

	require.NoError(t, filepath.WalkDir(root, func(spd string, _ fs.DirEntry, err error) error {
		if !strings.HasSuffix(spd, ".spd.xml") {
			return err
		}
		for _, code := range regexp.MustCompile(`(?s)<code[ >].*?</code>`).FindAllString(readFile(t, spd), -1) {
			// The entry point comes first, as the code may be the folder that holds it.
			for _, pattern := range []string{`<entrypoint>\s*([^<\s]+)`, `<localfile\s+name="([^"]+)"`} {
				if match := regexp.MustCompile(pattern).FindStringSubmatch(code); match != nil {
					file := filepath.Join(filepath.Dir(spd), match[1])
					if path.IsAbs(match[1]) {
						file = filepath.Join(root, "dom", match[1])
					}
					_ = os.MkdirAll(filepath.Dir(file), 0o755)
					_ = os.Link(standIn, file) // several profiles may name one file
				}
			}
		}
		return nil
	}))
	return root
}

type placementCase struct {
	ID              string
	DCDs, SADs      []string
	Expect          string
	ExpectHere      string               `json:"expect_here"`
	CPUCores        float64              `json:"cpu_cores"`
	CPUReservations []map[string]float64 `json:"cpu_reservations"`
	GPPProperties   map[string]float64   `json:"gpp_properties"`
	Subscribed      *float64             `json:"expect_subscribed"`
	Maximum         *float64             `json:"expect_maximum"`
}

// config sizes each node at the case's maximum, with cpu_idle off, so that the
// test machine's own load decides nothing.
func (c placementCase) config() []string {
	idle := cmp.Or(c.GPPProperties["thresholds.cpu_idle"], 10)
	var blocks, names []string
	for i, dcd := range c.DCDs {
		names = append(names, fmt.Sprint("n", i))
		attributes := []string{fmt.Sprintf("dcd_file = %q", dcd), `processor_name = "x86_64"`}
		if forecast, set := c.GPPProperties["reserved_capacity_per_component"]; set {
			attributes = append(attributes, fmt.Sprint("reserved_capacity_per_component = ", forecast))
		}
		blocks = append(blocks, node(names[i], cmp.Or(c.CPUCores, 8)*(100-idle)/100, attributes...))
	}
	for i, sad := range c.SADs {
		attributes := []string{fmt.Sprintf("sad_file = %q", sad), "started = false"}
		if i < len(c.CPUReservations) {
			reservations, _ := json.Marshal(c.CPUReservations[i])
			attributes = append(attributes, "cpu_reservations = "+string(reservations))
		}
		blocks = append(blocks, waveform(fmt.Sprint("w", i), strings.Join(names, " "), attributes...))
	}
	return blocks
}

func TestCorpusPlacements(t *testing.T) {
	root := corpusRoot(t)
	f := newFleet(t, "n0", "n1", "n2")
	var cases []placementCase
	require.NoError(t, json.Unmarshal([]byte(readFile(t, filepath.Join(os.Getenv("RH_CORPUS"), "placement.json"))), &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		w := f.workspace()
		w.env = append(w.env, "SDRROOT="+root)
		output, err := w.write(c.config()...).try("plan")
		if cmp.Or(c.ExpectHere, c.Expect) == "refused" {
			assert.Error(t, err, c.ID)
			assert.Regexp(t, `Error: (Cannot place waveform|Invalid cpu_reservations|Invalid sad_file .*devicerequires)`, output, c.ID)
			continue
		}
		if assert.NoError(t, err, "%s: %s", c.ID, output) && c.Subscribed != nil {
			w.apply()
			usage := f.status().Nodes[0].Utilization
			assert.InDelta(t, *c.Subscribed, usage.Subscribed, 0.01**c.Subscribed, c.ID)
			assert.InDelta(t, api.Value(c.Maximum, usage.Maximum), usage.Maximum, 0, c.ID)
			w.write(c.config()[:len(c.DCDs)]...).apply()
			assert.Zero(t, f.status().Nodes[0].Utilization.Subscribed, c.ID)
			w.destroy()
		}
	}
}

func TestCorpusDemosPlan(t *testing.T) {
	root := corpusRoot(t)
	w := newFleet(t, "a").workspace()
	w.env = append(w.env, "SDRROOT="+root)
	demos, err := filepath.Glob(filepath.Join(root, "dom/waveforms/rh/*/*.sad.xml"))
	require.NoError(t, err)
	require.Len(t, demos, 6)
	for _, demo := range demos {
		config := []string{node("a", 8, `processor_name = "x86_64"`), waveform("w", "a", fmt.Sprintf("sad_file = %q", strings.TrimPrefix(demo, root+"/dom")))}
		// Those that use a radio say how to do without it.
		if output, err := w.write(config...).try("plan"); err != nil {
			skip := regexp.MustCompile(`skip = \["[^"]+"\]`).FindString(output)
			require.NotEmpty(t, skip, output)
			config[1] = strings.Replace(config[1], "sad_file", skip+"\nsad_file", 1)
		}
		planned, _ := w.write(config...).save()
		assert.NotEmpty(t, planned.placements(), demo)
	}
}
