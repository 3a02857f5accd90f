"""Letting a process use its freed memory again, where the system would have to clear it first."""

import ctypes
import platform

# M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, at the highest values that glibc would choose by itself.
GLIBC_THRESHOLDS = {-1: 64 << 20, -3: 32 << 20}


def keep_freed_memory() -> None:
    """This lasts for the whole process, so call it only in one of landlang's own."""
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        for option, size in GLIBC_THRESHOLDS.items():
            ctypes.CDLL(None).mallopt(option, size)
