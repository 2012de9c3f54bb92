// with_pid PID UID PROGRAM [ARGUMENT...] starts a program under a pid that is free.
// It takes root and Linux 5.5, and Go has no way to ask for it.
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
  pid_t pid = atoi(argv[1]);
  struct clone_args args = {.exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
  long child = syscall(SYS_clone3, &args, sizeof args);
  if (child == 0 && setuid(atoi(argv[2])) == 0) execvp(argv[3], argv + 3);
  return child <= 0;
}
