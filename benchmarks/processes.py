"""What a command costs."""

import subprocess
import time
from contextlib import suppress

import psutil


def seconds_and_megabytes(*command: object) -> tuple[float, float]:
    """The memory is the largest sum, seen 20 times a second, over the process and its workers."""
    start, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    with psutil.Popen([*map(str, command)], stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"{command} failed.")
    return time.perf_counter() - start, peak / 1e6
