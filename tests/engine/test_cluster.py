import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tifffile
from distributed import Client, LocalCluster
from scanning import blocks, cluttered, photo, run, save, save_batch

from shapesight.core.errors import ShapesightError
from shapesight.engine import cluster
from shapesight.engine.progress import Progress
from shapesight.io import guards
from shapesight.pipelines.scan.run import scan, scan_files


def start_scheduler():
    """In this process, on a free port of the loopback interface, with no worker yet."""
    return LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        protocol="tcp://",
        processes=False,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A client, and its two worker processes. They start in another folder than the run."""
    with start_scheduler() as scheduler, Client(scheduler, set_as_default=False) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += [
            "--host=127.0.0.1",
            "--dashboard-address=127.0.0.1:0",
            "--no-dashboard",
            "--no-nanny",
            "--nthreads=1",
        ]
        elsewhere = tmp_path_factory.mktemp("workers")
        workers = [subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


class Interfering(Progress):
    """Does something once, when the third file is done."""

    def __init__(self, action):
        super().__init__()
        self.action, self.done = action, 0

    def advance(self, amount=1):
        self.done += 1
        if self.done == 3:
            self.action()


def test_a_worker_may_die_in_mid_run(running, tmp_path, monkeypatch):
    client, workers = running
    monkeypatch.chdir(tmp_path)
    save_batch(tmp_path / "in", 24)
    (tmp_path / "in/empty.png").touch()
    scan_files("in", "here", report=False)
    batch = Interfering(workers[0].kill)
    scan_files("in", "there", report=False, scheduler=client.scheduler.address, progress=batch)
    assert len(client.nthreads()) == 1 and len(batch.failures) == 1
    for name in "objects.csv", "images.csv":
        assert (tmp_path / "there" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()


def test_the_networks_give_the_same_rows_on_a_cluster(running, tmp_path):
    paths = [save(tmp_path / f"{seed}.png", cluttered(seed)) for seed in range(2)]
    here, there = (scan(paths, scheduler=scheduler).to_pandas() for scheduler in (None, running[0]))
    assert len(here) >= 4
    pd.testing.assert_frame_equal(here, there)


def test_a_large_picture_is_shared_out_in_tiles(running, tmp_path, monkeypatch):
    client, _ = running
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(guards, "WINDOWED_BYTES", 1000)
    image = photo(np.tile(blocks((20, 20, 50, 40), (90, 70, 140, 100)), (6, 7)))
    tifffile.imwrite("scene.tif", image, tile=(256, 256))
    expected = scan("scene.tif").to_pandas()
    scan_files("scene.tif", "here", report=False)
    scan_files("scene.tif", "there", report=False, scheduler=client, tile=512)
    assert len(expected) == 84
    assert (tmp_path / "there/objects.csv").read_bytes() == (tmp_path / "here/objects.csv").read_bytes()
    found = scan(image, scheduler=client, tile=512).to_pandas()
    pd.testing.assert_frame_equal(found.drop(columns="image"), expected.drop(columns="image"))


def test_a_lost_connection_keeps_the_finished_pictures(running, tmp_path):
    save_batch(tmp_path / "in", 24)
    own = Client(running[0].scheduler.address, set_as_default=False)
    with pytest.raises(ShapesightError, match=r"connection .* was lost"):
        scan_files(tmp_path / "in", tmp_path / "out", scheduler=own, progress=Interfering(own.close))
    assert scan_files(tmp_path / "in", tmp_path / "out", report=False).resumed >= 3


def test_a_cluster_without_workers_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "IDLE_SECONDS", 0.1)
    with start_scheduler() as scheduler, pytest.raises(ShapesightError, match="no worker"):
        scan(save_batch(tmp_path, 2), scheduler=scheduler.scheduler_address)


def test_an_unreachable_scheduler_is_named_and_costs_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    save_batch(tmp_path / "in", 2)
    command = "scan", tmp_path / "in", "-o", tmp_path / "out", "--no-report"
    run(*command)
    with socket.socket() as closed:  # Bound but not listening: the port is ours, and refuses.
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert f"{address}: no Dask scheduler answers" in run(*command, "--scheduler", address, status=1)
    assert "2 files unchanged" in run(*command)
