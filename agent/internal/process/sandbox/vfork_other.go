//go:build !amd64 && !arm64 && !arm

package sandbox

import "golang.org/x/sys/unix"

// vfork is written only for the processors that are released. On others, Probe finds no walls.
func vfork(*call) int { return -int(unix.ENOSYS) }
