package bundle

import (
	"io/fs"
	"syscall"
	"time"
)

func versionOf(info fs.FileInfo) version {
	stat := info.Sys().(*syscall.Stat_t)
	return version{stat.Dev, stat.Ino, info.ModTime(), time.Unix(stat.Ctim.Unix())}
}
