"""Loaded by every Python that a fault test starts. It notes each photo read, and causes faults.

READS is the file for those notes. Opening the photo CRASH_ON or HANG_ON does that to the process.
With KILL_AT_STEP=N, the process gets SIGKILL just before its Nth step with a draft file.
"""

import os
import signal
import sys
import time

steps = 0


def watch(event, arguments):
    global steps
    if event not in ("open", "os.rename", "os.remove", "os.rmdir"):
        return
    path = str(arguments[0])
    if event == "open" and path.endswith(".jpg"):
        if "READS" in os.environ:
            with open(os.environ["READS"], "a") as reads:
                reads.write("/".join(path.split("/")[-2:]) + "\n")
        if os.path.basename(path) == os.environ.get("CRASH_ON"):
            os.kill(os.getpid(), signal.SIGSEGV)
        if os.path.basename(path) == os.environ.get("HANG_ON"):
            time.sleep(3600)
    elif ".draft" in path:
        steps += 1
        if str(steps) == os.environ.get("KILL_AT_STEP"):
            os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(watch)
