package sandbox

import "golang.org/x/sys/unix"

// The calls without the suffix take ids of only 16 bits.
const sysSetgroups, sysSetgid, sysSetuid = unix.SYS_SETGROUPS32, unix.SYS_SETGID32, unix.SYS_SETUID32
