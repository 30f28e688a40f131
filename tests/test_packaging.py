"""What is installed: the pins, the wheel, and the commands run from outside the checkout."""

import ast
import json
import os
import shutil
import site
import subprocess
import sys
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"

PLOT, FACE = ".js-plotly-plot .main-svg", "figure img"
HEAVY = ["tensorflow", "keras", "mediapipe", "cv2"]
BLOCK_HEAVY_LIBRARIES = f"import sys; sys.modules.update(dict.fromkeys({HEAVY}))"
# What shows that each page is full.
PAGES = (
    dict.fromkeys(["", "skin_tone", "explanations", "review", "left_out", "face"], FACE)
    | dict.fromkeys(["fairness", "thresholds", "models", "mitigation", "tour", "report"], PLOT)
    | {"tune": ".tuner dd", "rules": ".headline", "data": "input[type=text]"}
    | {"rate": ".rater .swatches button", "measurement": PLOT}
)


def run(*command, cwd):
    finished = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.mark.parametrize(
    ("system", "machine", "mediapipe"),
    [
        ("linux", "x86_64", "1.5.0"),
        ("linux", "aarch64", "1.5.0"),
        ("darwin", "arm64", "0.10.33"),
        ("win32", "AMD64", "0.10.33"),
        ("darwin", "x86_64", None),
    ],
)
def test_requirements_pin_every_dependency_within_its_range(system, machine, mediapipe):
    def wanted(lines):
        here = {"sys_platform": system, "platform_machine": machine}
        needs = [Requirement(line) for line in lines if line[0] != "#"]
        return {each.name: each for each in needs if not each.marker or each.marker.evaluate(here)}

    ranges = wanted(PROJECT["dependencies"])
    pins = wanted((ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines())
    assert pins.keys() == ranges.keys()
    versions = {}
    for name, pin in pins.items():
        (exact,) = pin.specifier
        assert exact.operator == "==" and exact.version in ranges[name].specifier
        versions[name] = exact.version
    assert versions.get("mediapipe") == mediapipe


def test_every_package_that_we_import_is_declared():
    imported = set()
    for file in (
        ROOT / "app.py",
        *ROOT.glob("pages/**/*.py"),
        *ROOT.glob("trustskin_core/**/*.py"),
    ):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {each.name.partition(".")[0] for each in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, "pages", "trustskin_core"}
    lines = sum(PROJECT["optional-dependencies"].values(), PROJECT["dependencies"])
    # `distributed` is declared as the extra of dask that has its name.
    declared = {name for each in map(Requirement, lines) for name in (each.name, *each.extras)}
    providers = packages_distributions()
    for module in imported:
        assert declared & set(map(canonicalize_name, providers[module])), module


@pytest.mark.slow
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize(
    ("system", "is_complete"),
    [
        ("x86_64-manylinux_2_28", True),
        ("aarch64-manylinux_2_28", True),
        ("aarch64-apple-darwin", True),
        ("x86_64-pc-windows-msvc", True),
        # Intel Macs have no TensorFlow or PyTorch, and so cannot run the tests.
        ("x86_64-apple-darwin", False),
    ],
)
def test_the_pins_resolve_to_wheels_on_every_promised_system(
    python, system, is_complete, monkeypatch
):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
    pins = "requirements-dev.txt" if is_complete else "requirements.txt"
    command = [sys.executable, "-m", "uv", "pip", "compile", pins, "pyproject.toml"]
    command += ["--python", sys.executable, "--python-version", python, "--python-platform", system]
    resolved = run(*command, "--only-binary", ":all:", "--system-certs", cwd=ROOT)
    assert ("\ntensorflow==" in resolved and "\nmediapipe==" in resolved) == is_complete


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.iterdir())


def test_the_wheel_carries_the_dashboard_and_the_demo_inside_the_package(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"trustskin_core", "trustskin"}
    bundled = {name.removeprefix("trustskin_core/bundled/") for name in names}
    sources = [
        ROOT / "app.py",
        ROOT / ".streamlit" / "config.toml",
        *(ROOT / "pages").rglob("*.py"),
    ]
    sources += [file for file in (ROOT / "data" / "demo").rglob("[!.]*") if file.is_file()]
    assert {file.relative_to(ROOT).as_posix() for file in sources} <= bundled
    assert wheel.stat().st_size < 25e6


@pytest.mark.slow
def test_installed_from_the_wheel_a_cold_link_to_every_page_of_the_demo_is_full(
    wheel, tmp_path, serve, page
):
    """It borrows our dependencies, less the heavy ones. The slow test below installs them all."""
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / SCRIPTS / "python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        tmp_path / "env",
        "install",
        "--no-deps",
        "--no-index",
        wheel,
        cwd=tmp_path,
    )
    packages = Path(
        run(
            python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))", cwd=tmp_path
        ).strip()
    )
    (packages / "borrowed.pth").write_text(
        "\n".join([*site.getsitepackages(), BLOCK_HEAVY_LIBRARIES])
    )
    # SciPy would trip over a None in sys.modules for this one.
    (packages / "torch.py").write_text("raise ImportError")
    assert str(packages) in run(
        python, "-c", "import trustskin_core as ts; print(ts.__file__)", cwd=tmp_path
    )
    audit = json.loads(run(python.with_name("trustskin"), "audit", "demo", "--json", cwd=tmp_path))
    assert audit["overall"]["n"] >= 1200

    url = serve(python=str(python), cwd=tmp_path)
    main = page.get_by_test_id("stMain")
    for name, content in PAGES.items():
        page.goto(f"{url}/{name}")
        expect(main.locator(content).first).to_be_visible()
        expect(page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )
        expect(main).to_contain_text("These faces are rendered")
        assert (
            main.locator("[data-testid=stAlertContentError], [data-testid=stException]").count()
            == 0
        )
    assert {name or "start" for name in PAGES} - {"mitigation"} == {
        file.stem for file in (ROOT / "pages").glob("*.py")
    }


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_main_job_works_in_a_fresh_environment(origin, wheel, shared, tmp_path, serve, page):
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env" / SCRIPTS / "python"
    source = wheel if origin == "wheel" else f"git+{ROOT.as_uri()}"
    run(python, "-m", "pip", "install", "--no-compile", source, cwd=tmp_path)
    photos = shared / "london"
    for command in (
        ["measure", photos, "-o", "london", "--labels", photos / "labels.csv"],
        ["train", "london", "-o", "mobilenet.keras", "--backbone", "mobilenet-0.25"],
        ["predict", "london", "--model", "mobilenet.keras"],
        ["explain", "london"],
        ["audit", "london"],
    ):
        printed = run(python.with_name("trustskin"), *command, cwd=tmp_path)
    assert "204 of 204" in printed
    page.goto(serve(tmp_path / "london", python=str(python), cwd=tmp_path) + "/explanations")
    expect(page.locator(FACE).first).to_be_visible()
    page.close()
    shutil.rmtree(tmp_path / "env" / "lib", ignore_errors=True)
