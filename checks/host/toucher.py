"""Touches mounted volumes, in a process of its own that may never come back. touch.py starts it.

It reads queues of paths from stdin. To stdout it writes "N" before it touches the path numbered N,
and afterwards "N ERRNO", or "N 0" and the figures of a Room. It imports little, since an idle agent
starts it again and again.
"""

import _thread
import ctypes
import marshal
import os
import sys

MAX_THREADS = 32

AT_FDCWD = -100
NO_FOLLOW_NO_AUTOMOUNT_FORCE_SYNC = 0x100 | 0x800 | 0x2000
STATX_TYPE_AND_MODE = 0x3
PR_SET_PDEATHSIG, SIGKILL = 1, 9
ENOSYS, EPERM, EIO = 38, 1, 5


def touch(libc: ctypes.CDLL, path: bytes) -> "list[int]":
    """A plain stat can come from the cache, and on CephFS statfs asks only the monitors. So do both."""
    if hasattr(libc, "statx"):
        flags, buffer = NO_FOLLOW_NO_AUTOMOUNT_FORCE_SYNC, ctypes.create_string_buffer(256)
        failed = libc.statx(AT_FDCWD, path, flags, STATX_TYPE_AND_MODE, buffer)
        if failed and ctypes.get_errno() not in (ENOSYS, EPERM):  # an old kernel or system call filter
            return [ctypes.get_errno()]
    try:
        entry, room = os.lstat(path), os.statvfs(path)
    except OSError as error:
        return [error.errno or 0]
    # An ext4 that has shut down still answers those.
    is_disk = os.major(entry.st_dev) != 0
    if is_disk and libc.lgetxattr(path, b"user.volready", None, 0) < 0 and ctypes.get_errno() == EIO:
        return [EIO]
    return [0, room.f_blocks * room.f_frsize, room.f_bavail * room.f_frsize, room.f_files, room.f_favail]


def work(libc: ctypes.CDLL, lanes: "list[list[tuple[int, bytes]]]", finished: _thread.LockType) -> None:
    """Several lanes share one server's queue, so that a stuck mount holds up only its own lane."""
    try:
        while True:
            queue = lanes.pop()
            try:
                while True:
                    number, path = queue.pop()
                    os.write(1, b"%d\n" % number)
                    os.write(1, b" ".join(b"%d" % each for each in (number, *touch(libc, path))) + b"\n")
            except IndexError:
                pass
    except (IndexError, OSError):
        pass
    finally:
        finished.release()


def main(seconds: int) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(SIGKILL))
    libc.alarm(seconds)  # holds even if the parent died before the line above
    queues = marshal.loads(sys.stdin.buffer.read())
    # Taken from the end, so every server gets its first lane before any gets a second.
    widest = max(width for width, _ in queues)
    lanes = [queue for turn in reversed(range(widest)) for width, queue in queues if turn < width]
    _thread.stack_size(256 << 10)
    running = []
    for _ in range(min(len(lanes), MAX_THREADS)):
        finished = _thread.allocate_lock()
        finished.acquire()
        try:
            _thread.start_new_thread(work, (libc, lanes, finished))
        except RuntimeError:  # a limit on tasks: go on with those that there are
            break
        running.append(finished)
    for finished in running:
        finished.acquire()


if __name__ == "__main__":
    main(int(sys.argv[1]))
    os._exit(0)
