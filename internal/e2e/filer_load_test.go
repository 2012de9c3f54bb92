package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/slowfs"
)

func TestTheJobThatLoadsAFilerIsSuspendedAndNotTheBusiest(t *testing.T) {
	f := newFleet(t, "a")
	local, mount := f.strangers().dir, filepath.Join(f.dir, "mnt")
	require.NoError(t, os.Mkdir(mount, 0o755))
	fs, err := slowfs.Mount(local, mount, slowfs.Options{Base: 20 * time.Millisecond, Read: 500 * time.Millisecond, Cached: true})
	if err != nil {
		t.Skip("cannot mount FUSE here:", err)
	}
	t.Cleanup(func() { assert.NoError(t, fs.Unmount()) })
	sink, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer sink.Close()
	go func() {
		if sender, err := sink.Accept(); err == nil {
			_, _ = io.Copy(io.Discard, sender)
			_ = sender.Close()
		}
	}()

	// All have one working_dir and a file open on the filer, and the two that leave it alone write far more often.
	job := func(name, output, pause string) string {
		script := fmt.Sprintf("exec 3>>%s/%s 4<><(:) >%s; while echo x; do read -u 4 -t %s; done", mount, name, output, pause)
		return fmt.Sprintf(`%s = { command = ["bash", "-c", %q], working_dir = %q, filers = [rh_filer.fs.name] }`, name, script, local)
	}
	jobs := waveform("w", "a", components(
		job("disk", local+"/disk.out", "0.002"),
		job("socket", fmt.Sprint("/dev/tcp/127.0.0.1/", sink.Addr().(*net.TCPAddr).Port), "0.002"),
		job("writer", mount+"/writer.out", "0.005")))
	filer := func(attributes string) string {
		return fmt.Sprintf("resource \"rh_filer\" \"fs\" {\nname = \"fs\"\npath = %q\nlimits = [100, 200, 400]\nperiod = \"1s\"\n%s\n}", mount, attributes)
	}
	w := f.workspace()
	w.write(node("a", 4), filer("min_jobs = 3"), jobs).apply()
	f.awaitFiler("slow reads alone to count", func(s api.FilerStatus) bool { return s.State == api.FilerPreemption })
	eventually(t, "the writer to have worked for some samples", func() bool {
		written, err := os.Stat(local + "/writer.out")
		return err == nil && written.Size() > 400
	})
	w.write(node("a", 4), filer("min_jobs = 2\npreempt = true"), jobs).apply()
	eventually(t, "a suspension", func() bool { return len(f.events(api.EventPreempted)) > 0 })
	assert.Equal(t, "writer", f.events(api.EventPreempted)[0].Component)

	fs.SetHung(true)
	f.awaitFiler("the hang to show", func(s api.FilerStatus) bool { return s.Problem == "stalled: its mount does not answer on a" })
	fs.SetHung(false)
	f.awaitFiler("the hang to be over", func(s api.FilerStatus) bool { return s.Problem == "" })
}
