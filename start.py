"""Set up all that TrustSkin needs in a fresh clone, then run it or its tests.

python start.py [ARGUMENTS]        the dashboard on the demo, or any `trustskin` command
python start.py test [ARGUMENTS]   every check and pytest; with arguments, pytest alone
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What OpenCV and MediaPipe load on Linux, and the package that has it under apt and under dnf.
LIBRARIES = {
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libGLESv2.so.2": ("libgles2", "libglvnd-gles"),
}
CHECKS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["lint-imports", "--no-cache"],
    ["mypy"],
]
PYTEST_OPTIONS = ["--numprocesses", "2", "--dist", "loadfile", "--no-loadscope-reorder"]
BROWSERS = (
    "chromium-headless-shell",  # it has no window to draw, so it opens a page sooner
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)
FIREFOXES = ("firefox-esr", "firefox")


def main(arguments: list[str]) -> int:
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit(f"TrustSkin needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    install_python_packages("requirements-dev.txt" if testing else "requirements.txt")
    libraries_present = install_libraries()
    if not testing:
        return run(PYTHON, "-m", "trustskin_core", *arguments)
    if not libraries_present or not install_browser():
        return 1
    if any("slow" in each and "not slow" not in each for each in arguments):
        install_firefox()
    os.chdir(ROOT)
    # The tests start hundreds of processes, and each would compile the package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if arguments[1:]:
        return run(PYTHON.with_name("pytest"), *arguments[1:])
    return check_and_test()


def check_and_test() -> int:
    """Run the checks while the tests run, and print their findings last."""
    # Each of pytest's processes has one core, where more threads would only spin.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with ThreadPoolExecutor(1) as thread:
        checks = thread.map(run_check, CHECKS)
        codes = [run(PYTHON.with_name("pytest"), *PYTEST_OPTIONS)]
        for check in checks:
            sys.stdout.buffer.write(check.stdout)
            codes.append(abs(check.returncode))
    return max(codes)


def run_check(check: list[str]) -> subprocess.CompletedProcess[bytes]:
    tool, *options = check
    return subprocess.run(
        [PYTHON.with_name(tool), *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def run(*command: str | Path) -> int:
    process = subprocess.Popen(command)
    while True:
        try:
            return abs(process.wait())
        except KeyboardInterrupt:  # the child had the same Ctrl-C, and is winding down
            continue


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def install_python_packages(requirements: str) -> None:
    sources = [ROOT / name for name in ("pyproject.toml", "requirements.txt", requirements)]
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    stamp = VENV / f"{requirements}.installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    if not PYTHON.exists():
        if find_spec("ensurepip") is None and not install_system([("python3-venv", "python3-pip")]):
            sys.exit(1)
        if run(sys.executable, "-m", "venv", VENV):
            sys.exit(f"Could not make a virtual environment in {VENV}.")
    say(f"Installing Python packages into {VENV}. The first time takes a few minutes.")
    say("pip then shows nothing while it unpacks about 3 GB.")
    install = [str(PYTHON), "-m", "pip", "install", "-r", str(sources[-1]), "-e", str(ROOT)]
    if subprocess.call(install, stdout=sys.stderr):
        sys.exit("pip could not install the packages; its message is above.")
    stamp.write_text(wanted)


def install_libraries() -> bool:
    """Only measuring needs them, so the dashboard opens even where they cannot be installed."""
    if sys.platform != "linux":
        return True
    missing = []
    for library, packages in LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(packages)
    return not missing or install_system(missing)


def install_browser() -> bool:
    if os.environ.get("TRUSTSKIN_BROWSER") or any(map(shutil.which, BROWSERS)):
        return True
    if _packages_browsers() and install_system([("chromium-headless-shell", "chromium")]):
        return True
    with_libraries = ["--with-deps"] if sys.platform == "linux" and _as_root() is not None else []
    if run(PYTHON, "-m", "playwright", "install", *with_libraries, "chromium") == 0:
        return True
    say("The tests need Chromium or Chrome. Install one, or name it in TRUSTSKIN_BROWSER.")
    return False


def install_firefox() -> None:
    """A few slow tests need it, and are skipped without it."""
    if _packages_browsers() and not any(map(shutil.which, FIREFOXES)):
        install_system([("firefox-esr", "firefox")])


def install_system(packages: list[tuple[str, str]]) -> bool:
    """Install them if that needs no password. Otherwise print the line that does it."""
    by_apt, by_dnf = (list(names) for names in zip(*packages, strict=True))
    if shutil.which("apt-get"):
        steps = [["apt-get", "update"], ["apt-get", "install", "-y", *by_apt]]
    elif shutil.which("dnf"):
        steps = [["dnf", "install", "-y", *by_dnf]]
    else:
        say(f"Install your system's packages for these Debian ones: {' '.join(by_apt)}")
        return False
    prefix = _as_root()
    if prefix is not None:
        say(f"Running: {' '.join(steps[-1])}")
        quietly = [*prefix, "env", "DEBIAN_FRONTEND=noninteractive"]
        if [subprocess.call([*quietly, *step], stdout=sys.stderr) for step in steps][-1] == 0:
            return True
    line = " && ".join(f"sudo {' '.join(step)}" for step in steps)
    say(f"Some system packages are missing. Install them with:\n  {line}")
    return False


def _as_root() -> list[str] | None:
    """What to put before a command to run it as root, or None if that needs a password."""
    if os.geteuid() == 0:
        return []
    if (
        shutil.which("sudo")
        and subprocess.call(["sudo", "-n", "true"], stderr=subprocess.DEVNULL) == 0
    ):
        return ["sudo", "-n"]
    return None


def _packages_browsers() -> bool:
    """Ubuntu's browsers are snaps, which do not run in containers."""
    release = Path("/etc/os-release")
    return sys.platform == "linux" and not (release.exists() and "Ubuntu" in release.read_text())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
