"""Sets the process up for several threads that compute, one loop that must stay quick, and 1 GB of memory."""

import ctypes
import gc
import os
import platform
import sys

ENVIRONMENT = {
    # The worker threads fill the cores already; a team of threads under each would only fight over them.
    "OMP_NUM_THREADS": "1",
    "NUMPY_MADVISE_HUGEPAGE": "0",  # Huge pages would keep the gaps in the heap in memory.
}
M_ARENA_MAX = -8
SWITCH_SECONDS = 0.0005
COLLECT_AFTER = 50_000  # allocations


def before_loading() -> None:
    """Sets what must be set before numpy and torch are imported, and before any thread starts."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if platform.libc_ver()[0] == "glibc":  # It would give each thread a heap, with a high-water mark of its own.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def release_memory() -> None:
    """Hands back the gaps in the heap, which glibc otherwise keeps for good."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def after_loading() -> None:
    # After every system call, the loop may wait this long for a busy thread to hand the interpreter back.
    sys.setswitchinterval(SWITCH_SECONDS)
    # A full collection would walk all of torch's objects, with every thread stopped, several times a second.
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER)
