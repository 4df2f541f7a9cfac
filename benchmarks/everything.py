"""Time every feature through the library and the command, with peak memory, beside the fastest peer.

Each job runs on a small, a usual and a ten-times input, and prints a row of a Markdown table. The library
and the peer are timed in a process of their own, after a run on the small input. Their counts are checked.
"""

import argparse
import contextlib
import shutil
import sys
import tempfile
import time
from pathlib import Path

from harness import hardware, parser, require, run_command, run_process
from jobs import JOBS


def time_inside(number, who, folder):
    job = JOBS[int(number)]
    action = job.library if who == "library" else job.peer[1]
    shutil.copytree(Path(folder, "../0"), warm := Path(folder, "warm"), ignore=shutil.ignore_patterns("warm"))
    with contextlib.chdir(warm):
        action()
    shutil.rmtree(warm)
    with contextlib.chdir(folder):
        shutil.rmtree("exported", ignore_errors=True)
        start = time.perf_counter()
        count = action()
        Path("result").write_text(f"{time.perf_counter() - start} {count}")


def timed(job, who, expected):
    """The seconds and the peak megabytes of the library or the peer, in the current folder."""
    peak = run_process(sys.executable, __file__, "--inside", JOBS.index(job), who, Path.cwd())[1]
    seconds, count = map(float, Path("result").read_text().split())
    right = abs(count - expected) <= job.tolerance * expected
    require(right, f"{job.name}: the {who} counts {count:g}, not {expected:g}")
    return seconds, peak


def row(job, size):
    expected = job.draw(size)
    ours, peak = timed(job, "library", expected)
    cells = [job.name, f"{size:,} {job.unit}", f"{ours:.3g}", f"{peak:.0f}", "", "", ""]
    if job.command:
        if size == job.sizes[0]:  # Compiles what only the command needs.
            run_command(*job.command.replace(" out", " first").split())
        seconds, peak = run_command(*job.command.split())
        cells[4:6] = f"{seconds:.3g}", f"{peak:.0f}"
    if job.peer:
        cells[6] = f"{timed(job, 'peer', expected)[0] / ours:.1f} x {job.peer[0]}"
    return f"| {' | '.join(cells)} |"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    arguments.add_argument("--sizes", type=int, choices=(1, 2, 3), default=3, help="how many of the sizes")
    arguments.add_argument("--inside", nargs=3, help=argparse.SUPPRESS)
    options = arguments.parse_args()
    if options.inside:
        return time_inside(*options.inside)
    print(f"{hardware()}\n\n| Job | Input | Library, s | MB | Command, s | MB | Library's speed |")
    print("|---|---|---|---|---|---|---|")
    for job in JOBS:
        if not options.words or any(word in job.name for word in options.words):
            with tempfile.TemporaryDirectory() as scratch:
                for index, size in enumerate(job.sizes[: options.sizes]):
                    (folder := Path(scratch, str(index))).mkdir()
                    with contextlib.chdir(folder):
                        print(row(job, size), flush=True)


if __name__ == "__main__":
    main()
