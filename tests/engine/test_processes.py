import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from scanning import cluttered, save, save_batch

from shapesight.core.errors import ShapesightError
from shapesight.core.pool import workers
from shapesight.engine import processes
from shapesight.pipelines.scan.run import scan_files

EAGER = "import shapesight.cli.app as a, shapesight.engine.processes as p; p.ITEMS_EACH = 2; a.main()"


def test_processes_give_the_rows_that_threads_do(tmp_path, monkeypatch):
    save_batch(tmp_path / "in", 8)
    (tmp_path / "in/empty.png").touch()
    scan_files(tmp_path / "in", tmp_path / "threads", report=False, workers=2)
    monkeypatch.setattr(processes, "ITEMS_EACH", 2)
    scan_files(tmp_path / "in", tmp_path / "processes", report=False, workers=2)
    for name in "objects.csv", "images.csv":
        assert (tmp_path / "processes" / name).read_bytes() == (tmp_path / "threads" / name).read_bytes()


def test_a_worker_that_dies_is_explained():
    here = os.getpid()
    with workers(2), pytest.raises(ShapesightError, match="a worker was killed"):
        list(processes.process_map(lambda _: os.getpid() == here or os._exit(1), range(1000)))


@pytest.mark.parametrize(("stop", "status"), [(os.kill, -signal.SIGKILL), (os.killpg, 130)])
def test_a_stopped_run_leaves_no_table_and_no_worker_and_resumes(tmp_path, stop, status):
    """A kill reaches the command alone, and Ctrl-C all the processes of its group."""
    paths = save_batch(tmp_path / "in", 60)
    with subprocess.Popen(
        [sys.executable, "-c", EAGER, "scan", tmp_path / "in", "-o", tmp_path / "out", "--workers", "2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and len(list(tmp_path.glob("out/.shapesight/scan/*/pages"))) < 5:
            time.sleep(0.002)
        children = psutil.Process(process.pid).children()
        stop(process.pid, signal.SIGKILL if status < 0 else signal.SIGINT)
        # The workers share the pipe, so it ends only when they all have.
        said = process.communicate(timeout=60)[1]
    assert len(children) >= 2 and process.returncode == status and "Traceback" not in said
    assert [path.name for path in (tmp_path / "out").iterdir()] == [".shapesight"]
    summary = scan_files(tmp_path / "in", tmp_path / "out", report=False, workers=1)
    assert summary.resumed >= 5 and summary.objects == 4 * len(paths)


def test_weights_that_a_worker_misses_make_the_whole_batch_classic(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESIGHT_WEIGHTS", str(tmp_path))
    monkeypatch.setattr(processes, "ITEMS_EACH", 2)
    (tmp_path / "in").mkdir(), (tmp_path / "in/0-empty.png").touch()
    save_batch(tmp_path / "in", 3), save(tmp_path / "in/last.png", cluttered())
    summary = scan_files(tmp_path / "in", tmp_path / "out", report=False, workers=2)
    assert (summary.pictures, len(summary.failures)) == (4, 1)
    assert json.loads((tmp_path / "out/run.json").read_text())["detector"] == "classic"
