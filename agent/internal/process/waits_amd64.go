package process

import "golang.org/x/sys/unix"

// These are the calls on files that not all processors have.
var (
	archCallsOnFolderAndPath = []int{unix.SYS_NEWFSTATAT, unix.SYS_RENAMEAT}
	archCallsOnPath          = []int{
		unix.SYS_OPEN, unix.SYS_CREAT, unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS, unix.SYS_READLINK,
		unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_UNLINK, unix.SYS_RENAME, unix.SYS_LINK, unix.SYS_CHMOD,
	}
)
