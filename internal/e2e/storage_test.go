package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testetcd"
)

// withSmallDisk gives an agent, yet to be started, a disk of 16 MiB.
func (a *agent) withSmallDisk() *agent {
	if os.Geteuid() != 0 {
		a.t.Skip("mounting a small disk needs root")
	}
	require.NoError(a.t, os.Mkdir(a.dir, 0o755))
	require.NoError(a.t, syscall.Mount("tmpfs", a.dir, "tmpfs", 0, "size=16m,mode=755"))
	return a
}

// edit fills the source "app" with a file that differs for each number.
func (w *workspace) edit(number, mebibytes int) *workspace {
	w.file("app/blob", strings.Repeat(fmt.Sprintf("%8d", number), mebibytes<<17))
	return w
}

func shipping(name, on string) string {
	return waveform(name, on, components(idle("c", `source = "app"`)))
}

func (f *fleet) awaitStorageEvent(node string, state api.StorageState) {
	f.t.Helper()
	eventually(f.t, "an event of the storage", func() bool {
		return slices.ContainsFunc(f.events(api.EventStorageState), func(e api.Event) bool { return e.Node == node && e.StorageState == state })
	})
}

func TestEditsDoNotFillASmallDisk(t *testing.T) {
	f := newFleet(t)
	f.prepare("a").withSmallDisk().start()
	f.prepare("b").withSmallDisk().start()
	w := f.workspace().write(node("a", 4), node("b", 4), shipping("near", "a"), shipping("far", "b"))
	for number := range 6 {
		w.edit(number, 3).apply()
	}
	before := f.pids()
	assert.Contains(t, w.edit(6, 13).fails("apply", "-auto-approve"), "has no room for 13.0 MiB more of shipped files")

	// Something else takes all of b's disk but what is kept for its records.
	fill := func(name string) {
		ballast := filepath.Join(f.agents[name].dir, "ballast")
		require.ErrorIs(t, os.WriteFile(ballast, make([]byte, 16<<20), 0o600), syscall.ENOSPC)
		info, err := os.Stat(ballast)
		require.NoError(t, err)
		require.NoError(t, os.Truncate(ballast, info.Size()-1<<20))
	}
	fill("b")
	f.awaitStorageEvent("b", api.StorageFull)
	assert.Regexp(t, `STORAGE OF[^$]*\nb +disk is full`, f.must("status"))
	assert.Contains(t, w.edit(7, 12).fails("apply", "-auto-approve"), "has no room")
	assert.Equal(t, before, f.pids())

	fill("a")
	f.awaitStorageEvent("", api.StorageFull)
	assert.Equal(t, api.StorageFull, f.status().Storage.State)
	w.destroy()
	assert.Empty(t, f.allProcesses())
}

func TestTheDomainCopesWithAFullEtcd(t *testing.T) {
	f := newFleet(t)
	etcd := testetcd.Start(t, testetcd.Options{Members: 1, Flags: []string{fmt.Sprint("--quota-backend-bytes=", 16<<20)}})
	a, b := f.holder("a", etcd), f.holder("b", etcd)
	a.start()
	b.start()
	w := f.workspace().write(node("a", 4), node("b", 4), shipping("near", "a"), shipping("far", "b"))
	for number := range 4 {
		w.edit(number, 2).apply()
	}

	// The elected leader carries on under the alarm.
	empty := etcd.Fill()
	w.must("destroy", "-auto-approve", "-target=rh_waveform.near")
	assert.Contains(t, w.edit(4, 2).fails("apply", "-auto-approve"), "NOSPACE alarm")
	f.awaitStorageEvent("", api.StorageFull)

	// So do agents that start under it, although neither can be elected.
	before := f.pids()
	a.stop(syscall.SIGTERM)
	b.stop(syscall.SIGTERM)
	b.start()
	f.awaitContact("b")
	a.start()
	eventually(t, "b to give way", func() bool { return strings.Contains(b.log(), "comes earlier by name") })
	f.awaitContact("a", "b")
	status := f.status()
	assert.True(t, status.Storage.Alarm)
	assert.Len(t, status.Waveforms, 1)
	assert.Equal(t, before, f.pids())
	w.destroy()
	assert.Empty(t, f.allProcesses())

	// Once the other user's keys are gone, the domain ends the alarm.
	empty()
	eventually(t, "the alarm to end", func() bool {
		output, err := f.run("status", "--json")
		return err == nil && !strings.Contains(output, "alarm")
	})
	f.awaitContact("a", "b")
	assert.Empty(t, f.status().Waveforms)
	w.apply()
}
