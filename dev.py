"""Set up ``.venv`` with the pinned versions, and run one task in it. It needs only Python 3.11 or later.

python dev.py demo     draw a tray of parts and scan it
python dev.py test     run the tests; further arguments go to pytest
python dev.py lint     run ruff, mypy and the import-order check
python dev.py bench    run benchmarks/NAME.py, given NAME and its arguments
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def run(program: str, *arguments: object) -> None:
    status = subprocess.run([BIN / program, *map(str, arguments)], cwd=ROOT, check=False).returncode
    if status:
        sys.exit(status)


def install(extras: str) -> None:
    if not any(BIN.glob("uv*")):
        venv.create(BIN.parent, with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    run(
        "uv",
        "pip",
        "install",
        "--quiet",
        "--compile-bytecode",
        "--python",
        BIN.parent,
        "-c",
        "constraints.txt",
        "-e",
        f".{extras}",
    )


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
    elif task == "bench" and arguments:
        install("[test,bench]")
        run("python", f"benchmarks/{arguments[0]}.py", *arguments[1:])
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
