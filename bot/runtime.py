"""Sets the interpreter and torch up for a process in which several threads compute while one loop must stay quick."""

import gc
import os
import sys

from core.inference import Models

KEPT_KERNELS = "32"
SWITCH_SECONDS = 0.0005
COLLECT_AFTER = 50_000  # allocations


def warm_up(models: Models) -> None:
    # oneDNN keeps a kernel for each of the last 1,024 shapes, which comes to 350 MB and saves no measurable time.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, KEPT_KERNELS)
    # The worker threads fill the cores already; a team of threads under each would only fight over them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    models.warm_up()
    # After every system call, the loop may wait this long for a busy thread to hand the interpreter back.
    sys.setswitchinterval(SWITCH_SECONDS)
    # A full collection would walk torch's million objects, with every thread stopped, several times a second.
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER)
