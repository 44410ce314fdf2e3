/* For LD_PRELOAD: holds every sync of the process while the file named by STALL_FILE exists. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int stalled(long call, int descriptor) {
  const char *file = getenv("STALL_FILE");
  while (file != NULL && access(file, F_OK) == 0) {
    usleep(10000);
  }
  return (int)syscall(call, descriptor);
}

int fsync(int descriptor) { return stalled(SYS_fsync, descriptor); }

int fdatasync(int descriptor) { return stalled(SYS_fdatasync, descriptor); }
