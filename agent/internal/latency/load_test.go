package latency

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/process"
)

func TestWaitsCountForTheirFilerAlone(t *testing.T) {
	mounts := mountTable{
		{Device: "/dev/sda1", Mount: "/", Type: "ext4"},
		{Device: "one:/vol/a", Mount: "/mnt/a", Type: "nfs4"},
		{Device: "one:/vol/b", Mount: "/mnt/b", Type: "nfs"},
		{Device: "tmpfs", Mount: "/mnt/a/scratch", Type: "tmpfs"},
		{Device: "[fd00::2]:/vol", Mount: "/mnt/c", Type: "nfs4"},
		{Device: "volume", Mount: "/mnt/d", Type: "fuse.glusterfs"},
	}
	paths := map[string]string{"one": "/mnt/a/probe", "two": "/mnt/c/probe", "linked": "/link"}
	const threads = 1 / loadWeight
	for path, want := range map[string]filerLoads{
		"/mnt/a/job/out":     {"one": 1, "linked": 1, "*": 1},
		"/mnt/b/out":         {"one": 1, "linked": 1, "*": 1},
		"/mnt/c/out":         {"two": 1, "linked": 1, "*": 1},
		"/mnt/d/out":         {"linked": 1, "*": 1},
		"/mnt/a/scratch/out": {},
		"/mnt/ab":            {},
		"/var/tmp/out":       {},
	} {
		assert.Equal(t, want, filerLoads{}.with([]process.FileWait{{Path: path, Threads: threads}}, mounts, paths), path)
	}

	closing := []process.FileWait{{Closing: true, Threads: threads}}
	assert.Empty(t, filerLoads{}.with(closing, mounts, paths), "a job that has never used a filer")
	assert.Equal(t, filerLoads{"two": 1}, filerLoads{"two": 0}.with(closing, mounts, paths))
	assert.Equal(t, filerLoads{"two": 1 - loadWeight}, filerLoads{"two": 1}.with(nil, mounts, paths))
}
