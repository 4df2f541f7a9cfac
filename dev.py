"""Set up ``.venv`` with the pinned versions, and run one task in it. It needs only Python 3.11 or later.

python dev.py demo     draw a tray of parts and scan it
python dev.py test     run the tests; further arguments go to pytest
python dev.py lint     run ruff, mypy and the import-order check
python dev.py scripts  lint and type-check the pages' JavaScript; needs npm
python dev.py docs     build the manual strictly; into a folder, if one is given
python dev.py lowest   test inputs and commands on the lowest versions that pyproject.toml allows
python dev.py newest   the same on the newest Python and packages; needs micromamba
python dev.py bench    run benchmarks/NAME.py, given NAME and its arguments
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
BIN = ROOT / ".venv" / SCRIPTS
OTHERS = ROOT / ".venvs"


def run(program: str | Path, *arguments: object) -> None:
    """Run a program of ``.venv``, or one that is given by its full path."""
    status = subprocess.run([BIN / program, *map(str, arguments)], cwd=ROOT, check=False).returncode
    if status:
        sys.exit(status)


def find(program: str) -> str:
    return shutil.which(program) or sys.exit(f"this task needs {program} on the PATH")


def uv() -> Path:
    if not any(BIN.glob("uv*")):
        venv.create(BIN.parent, with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    return BIN / "uv"


def pip_install(folder: Path, *arguments: str) -> None:
    run(uv(), "pip", "install", "--quiet", "--python", folder, *arguments)


def install(extras: str) -> None:
    pip_install(BIN.parent, "--compile-bytecode", "-c", "constraints.txt", "-e", f".{extras}")


def test_other_versions(name: str, python: str | Path, resolution: str, arguments: tuple[str, ...]) -> None:
    """Run the tests of inputs and commands in a fresh environment, without the pins."""
    folder = OTHERS / name
    shutil.rmtree(folder, ignore_errors=True)
    run(uv(), "venv", "--quiet", "--python", python, folder)
    pip_install(
        folder, "--resolution", resolution, "--only-binary=:all:", "--no-binary=shapesight", "-e", ".[test]"
    )
    os.environ["NUMBA_CACHE_DIR"] = str(OTHERS / f"{name}-kernels")  # Two versions of Numba cannot share one.
    run(folder / SCRIPTS / "pytest", *(arguments or ["tests/io", "tests/cli"]))


def newest_python() -> Path:
    """Install the newest Python of conda-forge for which every dependency has a wheel."""
    folder = OTHERS / "python"
    shutil.rmtree(folder, ignore_errors=True)
    create = [find("micromamba"), "create", "--quiet", "--yes", "--prefix", folder, "-c", "conda-forge"]
    plan = json.loads(subprocess.check_output([*create, "--dry-run", "--json", "python"]))
    newest = next(each["version"] for each in plan["actions"]["LINK"] if each["name"] == "python")
    for minor in range(int(newest.split(".")[1]), 10, -1):
        resolve = [uv(), "pip", "compile", "pyproject.toml", "--extra=test", "--only-binary=:all:"]
        trial = subprocess.run([*resolve, f"--python-version=3.{minor}"], cwd=ROOT, capture_output=True)
        if trial.returncode == 0:
            break
    print(f"Testing on Python 3.{minor}; conda-forge's newest is {newest}.", flush=True)
    run(*create, f"python=3.{minor}")
    return folder


def main(task: str = "", *arguments: str) -> None:
    if task == "demo":
        install("")
        run("shapesight", "demo", *arguments)
    elif task == "test":
        install("[test]")
        run("pytest", *arguments)
    elif task == "lint":
        install("[test,lint]")
        run("ruff", "check", ".")
        run("ruff", "format", "--check", ".")
        run("mypy")
        run("lint-imports")
    elif task == "scripts":
        run(find("npm"), "install", "--no-package-lock", "--no-audit", "--no-fund")
        run(find("npm"), "run", "check")
    elif task == "docs":
        install("[docs]")
        with tempfile.TemporaryDirectory() as scratch:
            run("mkdocs", "build", "--strict", "--site-dir", arguments[0] if arguments else scratch)
    elif task == "lowest":
        test_other_versions(task, "3.11", "lowest-direct", arguments)
    elif task == "newest":
        test_other_versions(task, newest_python(), "highest", arguments)
    elif task == "bench" and arguments:
        install("[test,bench]")
        run("python", f"benchmarks/{arguments[0]}.py", *arguments[1:])
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
