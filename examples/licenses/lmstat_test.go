// Package licenses_test runs lmstat-free against samples of lmstat's output.
package licenses_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	banner = `lmutil - Copyright (c) 1989-2019 Flexera. All Rights Reserved.
Flexible License Manager status on Mon 3/2/2026 09:15

`
	serverUp = banner + `License server status: 27000@lic
    License file(s) on lic: /opt/flexlm/site.lic:

       lic: license server UP (MASTER) v11.16.4

Vendor daemon status (on lic):

     acmed: UP v11.16.4
Feature usage info:

`
	busy = serverUp + `Users of solver_pro:  (Total of 50 licenses issued;  Total of 3 licenses in use)

	3 RESERVATIONs for GROUP batch (lic/27000)

Users of solver:  (Total of 10 licenses issued;  Total of 7 licenses in use)

  "solver" v4.0, vendor: acmed, expiry: 31-dec-2030
  floating license

    ann desk1 /dev/pts/0 (v4.0) (lic/27000 101), start Mon 3/2 8:01
    bob desk2 /dev/tty (v4.0) (lic/27000 202), start Mon 3/2 8:30, 3 licenses
	2 RESERVATIONs for GROUP batch (lic/27000)
	1 RESERVATION for USER carol (lic/27000)

`
)

func users(counts string) string { return serverUp + "Users of solver:  (" + counts + ")\n\n" }

// lmstatFree runs the script with an lmutil that prints the sample.
func lmstatFree(t *testing.T, sample string, more ...string) (string, error) {
	lmutil := filepath.Join(t.TempDir(), "lmutil")
	script := "#!/bin/sh\n[ \"$*\" = 'lmstat -c 27000@lic -f solver' ] && printf %s \"$SAMPLE\"\n"
	require.NoError(t, os.WriteFile(lmutil, []byte(script), 0o755))
	command := exec.CommandContext(t.Context(), "./lmstat-free", append([]string{"27000@lic", "solver"}, more...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "LMUTIL=" + lmutil, "SAMPLE=" + sample}
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func TestFreeSeatsAreCounted(t *testing.T) {
	for name, test := range map[string]struct{ sample, ours, want string }{
		"reservations are in use": {busy, "", "3"},
		"our reservations":        {busy, "GROUP batch", "5"},
		"our one reservation":     {busy, "USER carol", "4"},
		"one issued":              {users("Total of 1 license issued;  Total of 0 licenses in use"), "", "1"},
		"one in use":              {users("Total of 12 licenses issued;  Total of 1 license in use"), "", "11"},
		"none free":               {users("Total of 1 license issued;  Total of 1 license in use"), "", "0"},
		"an overdraft":            {users("Total of 9 licenses issued;  Total of 10 licenses in use"), "", "0"},
		"uncounted":               {users("Uncounted, node-locked"), "", "1000000"},
		"two servers":             {busy + users("Total of 4 licenses issued;  Total of 0 licenses in use"), "", "7"},
	} {
		printed, err := lmstatFree(t, test.sample, test.ours)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, printed, name)
	}
}

func TestWithoutACountItFailsAndSaysWhy(t *testing.T) {
	for want, sample := range map[string]string{
		"unsupported by licensed server": users("Error: 10 licenses, unsupported by licensed server"),
		"No such feature exists":         serverUp + "Users of solver: Cannot get users of solver: No such feature exists. (-5,222)\n",
		"Cannot connect":                 banner + "Error getting status: Cannot connect to license server system. (-15,570:115 \"Operation now in progress\")\n",
		"is down or not responding":      banner + "lmgrd is not running: License server machine is down or not responding. (-96,7:2 \"No such file or directory\")\n",
		"lmstat has no count":            serverUp,
	} {
		printed, err := lmstatFree(t, sample)
		require.Error(t, err, want)
		assert.Contains(t, printed, want)
	}
}
