package testcomponent

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var builtSoapy = sync.OnceValues(func() (string, error) {
	return build("g++ -std=c++17 -O0 -w -s -shared -fPIC -o component soapy.cc -lSoapySDR")
})

// Radios are those of a SoapySDR module. Each is a file named DRIVER-SERIAL, and is in use while that is locked with flock.
//
// The driver "dongle" receives from 24 MHz to 1.766 GHz, or with the serial "hf" up to 260 MHz at three rates.
// "wideband" has two receivers and a transmitter from 1 MHz to 6 GHz. Like real drivers, both open a radio to
// list it, and "wideband" does not list one that is in use.
type Radios struct {
	t testing.TB
	// Env makes SoapySDR load the module. Its TEST_RADIOS is the folder of the files.
	Env map[string]string
	dir string
}

// NewRadios plugs in some, such as "dongle-1", for any user. It skips the test without SoapySDR.
func NewRadios(t testing.TB, names ...string) *Radios {
	t.Helper()
	_, err := exec.LookPath("SoapySDRUtil")
	if err != nil {
		t.Skip("the test radios need the packages soapysdr-tools, libsoapysdr-dev and g++")
	}
	built, err := builtSoapy()
	require.NoError(t, err)
	module, err := os.ReadFile(built)
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "radios") //nolint:usetesting // Only its owner can enter t.TempDir().
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))

	r := &Radios{t: t, dir: dir, Env: map[string]string{"SOAPY_SDR_PLUGIN_PATH": dir, "TEST_RADIOS": dir}}
	r.write("module.so", module)
	r.write("journal", nil)
	for _, name := range names {
		r.Plug(name)
	}
	return r
}

func (r *Radios) write(name string, content []byte) {
	require.NoError(r.t, os.WriteFile(r.Path(name), content, 0o644))
	require.NoError(r.t, os.Chmod(r.Path(name), 0o666))
}

// Path returns the file of a radio.
func (r *Radios) Path(name string) string { return filepath.Join(r.dir, name) }

// Plug attaches a radio.
func (r *Radios) Plug(name string) { r.write(name, nil) }

// Unplug takes a radio away.
func (r *Radios) Unplug(name string) { require.NoError(r.t, os.Remove(r.Path(name))) }

// Journal returns a line for each time that the module has opened a radio, or tried to: "list NAME" for a search and
// "open NAME" otherwise, with " busy" after it if the radio was in use.
func (r *Radios) Journal() []string {
	journal, err := os.ReadFile(r.Path("journal"))
	require.NoError(r.t, err)
	return strings.FieldsFunc(string(journal), func(c rune) bool { return c == '\n' })
}
