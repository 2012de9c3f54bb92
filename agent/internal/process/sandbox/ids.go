//go:build !arm

package sandbox

import "golang.org/x/sys/unix"

const sysSetgroups, sysSetgid, sysSetuid = unix.SYS_SETGROUPS, unix.SYS_SETGID, unix.SYS_SETUID
