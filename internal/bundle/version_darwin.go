package bundle

import (
	"io/fs"
	"syscall"
	"time"
)

func versionOf(info fs.FileInfo) version {
	stat := info.Sys().(*syscall.Stat_t)
	return version{uint64(stat.Dev), stat.Ino, info.ModTime(), time.Unix(stat.Ctimespec.Unix())}
}
