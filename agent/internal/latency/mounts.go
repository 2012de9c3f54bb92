package latency

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// The kernel writes these four in octal.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// networkTypes are the file systems, apart from NFS, that machines share. Any kind of FUSE may be one.
var networkTypes = []string{"9p", "afs", "beegfs", "ceph", "cifs", "fuse", "gfs2", "gpfs", "lustre", "ocfs2", "panfs", "smb3", "virtiofs", "wekafs"}

// mountTable lists the node's mounts, each after those that it covers.
type mountTable []*procfs.Mount

func readMounts(proc string) (mountTable, error) {
	root, err := procfs.NewFS(proc)
	if err != nil {
		return nil, err
	}
	self, err := root.Self()
	if err != nil {
		return nil, err
	}
	mounts, err := self.MountStats()
	for _, mount := range mounts {
		mount.Mount = mountEscapes.Replace(mount.Mount)
	}
	return mounts, err
}

// holding finds a path's mount by name alone, since resolving it could hang.
func (t mountTable) holding(path string) procfs.Mount {
	path = filepath.Clean(path) + "/"
	var holder procfs.Mount
	for _, mount := range t {
		if len(mount.Mount) >= len(holder.Mount) && strings.HasPrefix(path, strings.TrimSuffix(mount.Mount, "/")+"/") {
			holder = *mount
		}
	}
	return holder
}

// serverOf names what serves a path, and is empty for a local one. All exports of an NFS
// server have one name, as they load the same machine.
func (t mountTable) serverOf(path string) string {
	mount := t.holding(path)
	kind, _, _ := strings.Cut(mount.Type, ".")
	switch {
	case kind == "nfs" || kind == "nfs4":
		host, _, _ := strings.Cut(mount.Device, ":/")
		return host
	case slices.Contains(networkTypes, kind):
		return mount.Mount
	}
	return ""
}
