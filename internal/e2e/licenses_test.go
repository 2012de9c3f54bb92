package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// The stand-in licence server is a folder with a file for each of its three seats that is checked out.
const standInLmutil = `#!/bin/sh
cd "$(dirname "$0")"
if [ -e down ]; then
  echo 'Error getting status: Cannot connect to license server system. (-15,570)'
  exit 1
fi
echo "Users of cad:  (Total of 3 licenses issued;  Total of $(ls | grep -c '^seat-') licenses in use)"
`

func TestJobsShareALicenceServerWithOutsiders(t *testing.T) {
	f := newFleet(t, "a")
	server := f.strangers().dir
	put := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(server, name), []byte(content), 0o755))
	}
	remove := func(name string) { require.NoError(t, os.Remove(filepath.Join(server, name))) }
	awaitPool := func(what string, used, free, pending int64) {
		eventually(t, what, func() bool {
			pool := f.status().Licenses[0]
			return pool.Used == used && api.Value(pool.Free, -1) == free && api.Value(pool.Pending, -1) == pending
		})
	}
	put("lmutil", standInLmutil)
	put("lmstat-free", readFile(t, "../../examples/licenses/lmstat-free"))
	put("seat-ann", "")
	put("seat-bob", "")
	put("down", "")

	w := f.workspace()
	configure := func(checkoutTime string) *workspace {
		job := fmt.Sprintf("until [ -e %[1]s/go ]; do sleep 0.1; done; touch %[1]s/seat-$RH_REPLICA_INDEX; exec sleep 3600", server)
		return w.write(node("a", 4), fmt.Sprintf(`resource "rh_license" "cad" {
			name          = "cad"
			total         = 10
			free_command  = ["env", "LMUTIL=%[1]s/lmutil", "%[1]s/lmstat-free", "27000@stand-in", "cad"]
			period        = "2s"
			checkout_time = %q
		}`, server, checkoutTime), waveform("w", "a", components(shell("c", job, "replicas = 3", "licenses = { (rh_license.cad.name) = 1 }"))))
	}
	configure("1h").apply()
	eventually(t, "the failure to show", func() bool { return strings.Contains(f.must("status"), "Cannot connect to license server") })
	assert.Empty(t, f.allProcesses(), "nothing starts on a guess")

	remove("down")
	awaitPool("one job to be granted the free seat", 1, 1, 1)
	w.requireEmptyPlan()
	assert.Contains(t, f.must("status"), "1 free on its server, 1 pending")
	assert.EqualValues(t, 1, f.status().Licenses[0].Used, "a seat that is not checked out yet is not granted again")

	put("go", "")
	awaitPool("its checkout", 1, 0, 1)
	configure("5s").apply()
	awaitPool("the count to include it", 1, 0, 0)

	remove("seat-ann")
	awaitPool("a second job to get the seat that an outsider gave back", 2, 0, 0)
	var counts []int
	f.workspace().write(`data "rh_license" "cad" { name = "cad" }`).output("[for pool in [data.rh_license.cad] : [pool.used, pool.free, pool.total]][0]", &counts)
	assert.Equal(t, []int{2, 0, 10}, counts)
	seats, err := filepath.Glob(filepath.Join(server, "seat-*"))
	require.NoError(t, err)
	assert.Len(t, seats, 3)
}

func TestAFailingLatencyCommandBacksOff(t *testing.T) {
	f := newFleet(t, "a")
	runs := filepath.Join(f.strangers().dir, "runs")
	f.workspace().write(node("a", 1), fmt.Sprintf(`resource "rh_filer" "fs" {
		name            = "fs"
		latency_command = ["sh", "-c", "date +%%s.%%N >>%s; false"]
		period          = "500ms"
	}`, runs)).apply()
	var first, second, third, fourth, fifth float64
	eventually(t, "five runs", func() bool {
		text, _ := os.ReadFile(runs) // It is missing until the first.
		_, err := fmt.Sscan(string(text), &first, &second, &third, &fourth, &fifth)
		return err == nil
	})
	assert.Greater(t, fifth-first, 5.0, "without a back-off they take two seconds")
}
