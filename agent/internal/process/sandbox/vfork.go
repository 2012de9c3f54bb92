//go:build amd64 || arm64 || arm

package sandbox

// vfork makes the first call, which must be a clone with CLONE_VM and CLONE_VFORK, and returns its
// result: a pid, or a negative error number. The child makes the calls that follow. It never returns
// and never touches the stack, which is the parent's. If a call fails, it notes that there and exits.
//
// The wait for the child counts as a system call, so one that hangs on a dead mount holds up nothing else.
func vfork(calls *call) int
