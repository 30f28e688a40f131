"""What a command costs."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

# A child inherits its parent's peak memory, so the command is started by a small process.
_USAGE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def cpu_seconds_and_megabytes(*command: object) -> tuple[float, float]:
    """As the system accounts for a command that starts no workers. Windows has no such account."""
    printed = subprocess.check_output([sys.executable, "-c", _USAGE, *map(str, command)])
    seconds, peak = map(float, printed.split())
    return seconds, peak / 1e6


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
