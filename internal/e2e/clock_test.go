package e2e

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

// Linux has one wall clock for all processes. So an agent gets its own by being built
// with a package time that adds the seconds in a file, which it maps.
const skewSource = `
var skew = func() *int64 {
	path, _ := syscall.Getenv("RH_TEST_CLOCK")
	file, _ := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	mapped, err := syscall.Mmap(file, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return new(int64)
	}
	return (*int64)(unsafe.Pointer(&mapped[0]))
}()
`

func skewedAgentPath() string { return filepath.Join(binDir, "skewed", "rh-agent") }

var buildSkewedAgent = sync.OnceValue(func() error {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	// The go command replaces no file in a toolchain that it has downloaded, but by another path.
	dir, goRoot := filepath.Dir(skewedAgentPath()), filepath.Join(binDir, "goroot")
	if err := errors.Join(os.Mkdir(dir, 0o755), os.Symlink(strings.TrimSpace(string(root)), goRoot)); err != nil {
		return err
	}
	original := filepath.Join(goRoot, "src", "time", "time.go")
	source, err := os.ReadFile(original)
	const reading = "sec, nsec, mono := runtimeNow()"
	if err != nil || !strings.Contains(string(source), reading) {
		return errors.Join(errors.New("cannot find where time.Now reads the clock"), err)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{
		original: filepath.Join(dir, "time.go"), filepath.Join(goRoot, "src", "time", "skew.go"): filepath.Join(dir, "skew.go"),
	}})
	for name, content := range map[string]string{
		"time.go":      strings.Replace(string(source), reading, reading+"; sec += *skew", 1),
		"skew.go":      "package time\nimport (\"syscall\"; \"unsafe\")" + skewSource,
		"overlay.json": string(overlay),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	// Nearly every package imports time and is compiled again, which is quicker without inlining.
	cmd := exec.Command(filepath.Join(goRoot, "bin", "go"), "build", "-trimpath", "-gcflags=all=-l -dwarf=false",
		"-overlay", filepath.Join(dir, "overlay.json"), "-o", dir+"/", "./agent/cmd/rh-agent")
	cmd.Dir, cmd.Env, cmd.Stderr = "../..", append(os.Environ(), "CGO_ENABLED=0", "GOROOT="+goRoot), os.Stderr
	return cmd.Run()
})

// withClock gives an agent that is yet to be started a clock of its own.
func (a *agent) withClock() *agent {
	require.NoError(a.t, buildSkewedAgent())
	var err error
	a.clock, err = os.Create(a.dir + ".clock")
	require.NoError(a.t, err)
	a.t.Cleanup(func() { _ = a.clock.Close() })
	a.skew(0)
	return a
}

func (a *agent) useClock() {
	i := slices.Index(a.cmd.Args, filepath.Join(binDir, "rh-agent"))
	a.cmd.Args[i] = skewedAgentPath()
	if i == 0 {
		a.cmd.Path = skewedAgentPath()
	}
	a.cmd.Env = append(a.cmd.Env, "RH_TEST_CLOCK="+a.clock.Name())
}

// skew sets the agent's clock that far from the true time, at once.
func (a *agent) skew(by time.Duration) {
	_, err := a.clock.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(by/time.Second)), 0)
	require.NoError(a.t, err)
}
