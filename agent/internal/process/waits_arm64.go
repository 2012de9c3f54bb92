package process

import "golang.org/x/sys/unix"

// These are the calls on files that not all processors have.
var (
	archCallsOnFolderAndPath = []int{unix.SYS_FSTATAT, unix.SYS_RENAMEAT}
	archCallsOnPath          []int
)
