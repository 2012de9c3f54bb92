package vmtest

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

const (
	// nfsMount holds the folder probe, and the file data of dataBlocks blocks.
	nfsMount   = "/mnt/filer"
	blockSize  = 4096
	dataBlocks = 10_240
	// nfsThreads is how many requests the server works on at once.
	nfsThreads = 4
)

// nfsServer is the guest's kernel, which serves a disk of its own to itself.
type nfsServer struct {
	*guest
	// disk is the name of the device that delays the reads of loop.
	loop, disk string
}

// startNFS mounts the server at nfsMount until the test ends. The client caches all that it may.
func (g *guest) startNFS(version string) nfsServer {
	g.sh("modprobe --all loop dm-delay; cp /opt/filer.ext4 /dev/shm; mkdir -p /srv/filer %s", nfsMount)
	loop := g.sh("losetup --find --show /dev/shm/filer.ext4")
	// An earlier test's disk lasts until udev has finished reading it, so each has a name of its own.
	s := nfsServer{g, loop, "slow-" + path.Base(loop)}
	g.Cleanup(func() {
		g.sh("systemctl stop nfs-server; umount /srv/filer; dmsetup remove --noudevsync --deferred %s; losetup --detach %s; rm /dev/shm/filer.ext4", s.disk, loop)
	})
	g.sh("dmsetup create --noudevsync %s --table '%s'; dmsetup mknodes", s.disk, s.diskTable(0))
	g.sh("mount -o noatime /dev/mapper/%s /srv/filer; mkdir -m 777 /srv/filer/probe", s.disk)
	g.sh("dd if=/dev/zero of=/srv/filer/data bs=1M count=%d conv=fsync", dataBlocks*blockSize>>20)
	g.sh("systemctl start nfs-server; rpc.nfsd %d; exportfs -o rw,no_subtree_check,fsid=7 127.0.0.1:/srv/filer", nfsThreads)
	g.sh("mount -t nfs -o vers=%s,proto=tcp,nolock,nocto,actimeo=3600 127.0.0.1:/srv/filer %s", version, nfsMount)
	g.Cleanup(func() {
		g.await(func(c *assert.CollectT) {
			output, err := g.try("umount %s", nfsMount) // The last probe may still be at work.
			assert.NoError(c, err, output)
		})
	})
	return s
}

func (s nfsServer) diskTable(readDelay time.Duration) string {
	return fmt.Sprintf("0 %s delay %[2]s 0 %d %[2]s 0 0", s.sh("blockdev --getsz %s", s.loop), s.loop, readDelay.Milliseconds())
}

// slowDiskReads delays the disk's reads and not its writes, and takes data out of the server's cache.
func (s nfsServer) slowDiskReads(delay time.Duration) {
	s.sh("dmsetup reload %s --table '%s'; dmsetup resume --noudevsync %[1]s", s.disk, s.diskTable(delay))
	// Without read-ahead, each block that a client reads is one read of the disk.
	s.sh("blockdev --setra 0 /dev/mapper/%s; dd if=/srv/filer/data iflag=nocache count=0", s.disk)
}

// impairLink applies a netem rule to the packets that a u32 filter matches, until mend is called or the test ends.
func (s nfsServer) impairLink(rule, match string) (mend func()) {
	mend = func() { _, _ = s.try("tc qdisc delete dev lo root") } // It is an error if that is done already.
	s.Cleanup(mend)
	s.sh("tc qdisc add dev lo root handle 1: prio bands 2 priomap 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0")
	s.sh("tc qdisc add dev lo parent 1:2 netem %s; tc filter add dev lo parent 1: protocol ip u32 %s flowid 1:2", rule, match)
	return mend
}

// nfsFiler returns a filer that is named after its source. Its limits are far above the emulation's noise.
func nfsFiler(source string) api.FilerSpec {
	return api.FilerSpec{Name: source, Source: &source, Path: new(nfsMount + "/probe"), Limits: []float64{200, 400, 600}, Period: new("4s")}
}

// putFiler creates or updates a filer, which is destroyed when the test ends.
func (g *guest) putFiler(spec api.FilerSpec) {
	g.Helper()
	g.Cleanup(func() { assert.NoError(g, g.apply(api.Proposal{Kind: api.KindFiler, Name: spec.Name})) })
	require.NoError(g, g.apply(api.Proposal{Kind: api.KindFiler, Name: spec.Name, Spec: api.Spec{Filer: &spec}}))
}

func (g *guest) filerStatus(t require.TestingT, name string) api.FilerStatus {
	status, err := g.client.Status(context.Background())
	require.NoError(t, err)
	i := slices.IndexFunc(status.Filers, func(f api.FilerStatus) bool { return f.Name == name })
	require.GreaterOrEqual(t, i, 0, "there is no filer %s", name)
	return status.Filers[i]
}

// awaitFiler waits for a filer to be in that state, with that problem or none.
func (g *guest) awaitFiler(name string, state api.FilerState, problem string) (status api.FilerStatus) {
	g.Helper()
	g.await(func(c *assert.CollectT) {
		status = g.filerStatus(c, name)
		assert.Equal(c, state, status.State, "at %v ms", api.Value(status.LatencyMS, 0))
		assert.Equal(c, problem, status.Problem)
	})
	return status
}

// jobOn returns a shell script that is a job of that filer.
func jobOn(filer, text string) api.Component {
	job := script(text)
	job.Filers, job.Restart = []string{filer}, new(api.RestartNever)
	return job
}

// readData is a script that reads the data block by block, past the client's cache.
const readData = "exec dd if=" + nfsMount + "/data of=/dev/null bs=4k iflag=direct"
