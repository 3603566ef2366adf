"""What the speed benchmarks share."""

import ctypes
import os
import platform
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image

from bot.diagnosis.decoder_process import KEEP_HEAP
from tests.support.pictures import HEALTHY, encoded, picture
from tests.support.running import LEAFWISE

MALLOC_OPTIONS = {"MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_MMAP_THRESHOLD_": -3}  # from malloc.h


def keep_heap():
    """As in the service's decoder process. Without it, all that runs here is slower."""
    if platform.libc_ver()[0] == "glibc":
        for name, option in MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, int(KEEP_HEAP[name]))


def grainy(size, seed=0):
    """Grain makes a file as slow to decode as a camera's."""
    grain = np.random.default_rng(seed).integers(0, 16, (size[1], size[0], 1), dtype=np.uint8)
    return encoded(Image.fromarray(np.asarray(picture(HEALTHY, size=size)) + grain), quality=90)


def medians(works, repeats):
    """In milliseconds. They take turns, so a busy moment falls on all alike."""
    times = {name: [] for name in works}
    for _ in range(repeats + 1):
        for name, work in works.items():
            time.sleep(0.05)  # for the last one's threads to stop spinning
            start = time.perf_counter()
            work()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def command(home, *words):
    """The seconds and the peak megabytes of a `leafwise` command."""
    start, environment = time.perf_counter(), os.environ | {"LEAFWISE_HOME": str(home)}
    # A child inherits its parent's peak, so a small process stands between them.
    script = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    line = [LEAFWISE[0], "-S", "-c", script, *LEAFWISE, *words]
    kilobytes = int(subprocess.check_output(line, env=environment))
    return time.perf_counter() - start, kilobytes / 1000


def hardware():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next((x.partition(": ")[2] for x in lines if "model name" in x), platform.machine())
    instructions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    return f"{len(os.sched_getaffinity(0))} cores of {name} ({', '.join(instructions[-1:])})"
